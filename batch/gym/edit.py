"""The loop: brainstorm, edit, render, verify. Tasks keep in step, so workers get many scripts."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from ...common.errors import SceneCheckError
from ...common.files import write_bytes
from ...common.store import digest, make_folder
from ...task.loading import read_text
from ..figures import plural
from .chat import Chat
from .edit_prompts import ROUNDS, brainstorm_prompt, edit_prompt
from .edit_replies import NoFit, read_changes, read_replacements, replaced
from .judges import Contest, Entrant, Judge, ModelJudge, labelled_views
from .model import START, Instance
from .parallel import in_parallel
from .studio import Shot, Studio, Take
from .tournament import Played

SCRIPTS_FOLDER = "scripts"
_CALLS_FOR_A_DRAFT = 2
Item = TypeVar("Item")


@dataclass(frozen=True)
class Plan:
    depth: int
    breadth: int
    k: int
    shown_views: int
    seed: int
    cache_pairs: bool
    parallel: int


@dataclass
class Draft:
    """One try at a better script."""

    name: str
    text: str
    changes: list[dict[str, str]] = field(default_factory=list)
    """Each has `change`, `outcome` and `detail`."""
    outcome: str = "no_changes"
    """Or `unchanged`, `duplicate`, `ran`, or a shot's failure."""
    detail: str = ""
    script: Path | None = None


@dataclass
class Round:
    kind: str
    entrants: list[Entrant]
    """The current script, then the drafts that ran."""
    drafts: list[Draft] = field(default_factory=list)
    played: Played = Played(0, ())


@dataclass
class Search:
    """How far one task has come. `current` is always a script that ran and was chosen."""

    instance: Instance
    blend: Path
    goal: Shot
    current: Entrant
    text: str
    calls_left: float = float("inf")
    out_of_budget: bool = False
    rounds: list[Round] = field(default_factory=list)

    def contest(self) -> Contest:
        name, entrants = self.instance.id, tuple(self.rounds[-1].entrants)
        return Contest(name, f"{name}/round{len(self.rounds)}", self.blend, self.goal, entrants)


class Loop:
    def __init__(self, studio: Studio, chat: Chat, judge: Judge, plan: Plan, out: Path) -> None:
        self.studio, self.chat, self.judge, self.plan, self.out = studio, chat, judge, plan, out
        self.searches: list[Search] = []
        self.problems: dict[str, str] = {}
        """Why a task has no search, by its id."""
        self.seconds = dict.fromkeys(("generate", "render", "verify"), 0.0)
        self.renders = self.rounds_done = 0

    def begin(self, instances: Sequence[Instance]) -> None:
        """Renders the goals and the starts, and gives each task an equal share of the budget."""
        least = _CALLS_FOR_A_DRAFT + self._calls_to_verify(2)
        if self.chat.budget and self.chat.budget < least * len(instances):
            raise SceneCheckError(
                f"A budget of {self.chat.budget:,} is too small for"
                f" {plural(len(instances), 'task')}: one judged edit takes {least} calls"
            )
        self.problems = {i.id: i.problem for i in instances if not i.sources}
        sources = {i: i.sources for i in instances if i.sources}
        shots = self._shoot([Take(own.blend, own.goal) for own in sources.values()], "Goals")
        goals = dict(zip(sources, shots, strict=True))
        self.problems |= {
            i.id: f"The goal failed: {g.detail}" for i, g in goals.items() if g.failure
        }
        takes = {
            i: Take(own.blend, own.start, goals[i].views)
            for i, own in sources.items()
            if not goals[i].failure
        }
        starts = self._shoot(list(takes.values()), "Starts")
        for (instance, take), shot in zip(takes.items(), starts, strict=True):
            try:
                if shot.failure:
                    raise SceneCheckError(shot.detail)
                text = read_text(take.script).replace("\r\n", "\n")
            except SceneCheckError as error:
                self.problems[instance.id] = f"The start failed: {error}"
                continue
            start = Entrant(START, take.script, shot)
            self.searches.append(Search(instance, take.blend, goals[instance], start, text))
        if self.chat.budget:
            for search in self.searches:
                search.calls_left = self.chat.budget // len(self.searches)

    def play_round(self) -> None:
        kind = list(ROUNDS)[self.rounds_done % len(ROUNDS)]
        label = f"Round {self.rounds_done + 1} of {self.plan.depth}"
        for search in self.searches:
            search.rounds.append(Round(kind, [search.current]))
        with self._timed("generate"):
            jobs = [partial(self._generate, search) for search in self.searches]
            in_parallel(jobs, self.plan.parallel, f"{label}, edits", self.chat)
        self._render(f"{label}, renders")
        with self._timed("verify"):
            self._verify(f"{label}, tournaments")
        self.rounds_done += 1

    def _generate(self, search: Search) -> None:
        drafts, known = search.rounds[-1].drafts, [search.text]
        for number in range(1, self.plan.breadth + 1):
            # Calls for the tournament are set aside first: an edit that isn't judged is wasted.
            reserve = self._calls_to_verify(len(known) + 1)
            if not self._affords(search, _CALLS_FOR_A_DRAFT + reserve):
                return
            drafts.append(draft := self._draft(search, number, reserve))
            if draft.text not in known:
                known.append(draft.text)
                # The hash keeps a run with other settings from overwriting this script.
                folder = make_folder(self.out / SCRIPTS_FOLDER / search.instance.id)
                draft.script = folder / f"{draft.name}.{digest(draft.text)[:8]}.py"
                write_bytes(draft.script, draft.text.encode())
            elif draft.changes:
                draft.outcome = "unchanged" if draft.text == search.text else "duplicate"

    def _draft(self, search: Search, number: int, reserve: int) -> Draft:
        draft, plan = Draft(f"round{len(search.rounds)}-{number}", search.text), self.plan
        kind, category = search.rounds[-1].kind, search.instance.category
        shots = {"GOAL": search.goal, "CURRENT": search.current.shot}
        question = brainstorm_prompt(category, kind, draft.text, number, plan.breadth)
        parts = [*labelled_views(shots, plan.shown_views), question]
        changes = self._ask(search, "brainstorm", draft.name, parts, read_changes)
        for count, change in enumerate(changes, 1):
            outcome, detail = "out_of_budget", ""
            if self._affords(search, 1 + reserve):
                place, read = f"{draft.name}/change{count}", partial(read_replacements, draft.text)
                parts = [edit_prompt(kind, draft.text, change)]
                replacements = self._ask(search, "edit", place, parts, read)
                try:
                    draft.text = replaced(draft.text, replacements)
                    outcome = "applied" if replacements else "no_replacement"
                except NoFit as error:
                    outcome, detail = "no_fit", str(error)
            draft.changes.append({"change": change, "outcome": outcome, "detail": detail})
        return draft

    def _render(self, label: str) -> None:
        new = [(s, d, d.script) for s in self.searches for d in s.rounds[-1].drafts if d.script]
        shots = self._shoot([Take(s.blend, script, s.goal.views) for s, _, script in new], label)
        for (search, draft, script), shot in zip(new, shots, strict=True):
            draft.outcome, draft.detail = shot.failure or "ran", shot.detail
            if not shot.failure:
                search.rounds[-1].entrants.append(Entrant(draft.name, script, shot))

    def _verify(self, label: str) -> None:
        contests = [(s, s.contest()) for s in self.searches if len(s.rounds[-1].entrants) > 1]
        self.judge.prepare([contest for _, contest in contests])
        jobs = [partial(self._decide, *each) for each in contests]
        in_parallel(jobs, self.plan.parallel, label, self.chat)

    def _decide(self, search: Search, contest: Contest) -> None:
        plan, latest = self.plan, search.rounds[-1]
        latest.played = self.judge.decide(contest, plan.k, plan.seed, plan.cache_pairs, keep=0)
        if isinstance(self.judge, ModelJudge):
            search.calls_left -= len(latest.played.matches)
        search.current = contest.entrants[latest.played.winner]
        texts = {draft.name: draft.text for draft in latest.drafts}
        search.text = texts.get(search.current.name, search.text)

    def _calls_to_verify(self, entrants: int) -> int:
        return self.plan.k * entrants - 1 if isinstance(self.judge, ModelJudge) else 0

    def _affords(self, search: Search, calls: int) -> bool:
        search.out_of_budget |= search.calls_left < calls
        return search.calls_left >= calls

    def _ask(
        self,
        search: Search,
        purpose: str,
        place: str,
        parts: Sequence[str | Path],
        read: Callable[[str], list[Item]],
    ) -> list[Item]:
        search.calls_left -= 1
        place = f"{search.instance.id}/{place}"
        return self.chat.ask(purpose, place, parts, lambda reply: read(reply) or None) or []

    def _shoot(self, takes: Sequence[Take], label: str) -> list[Shot]:
        with self._timed("render"):
            shots = self.studio.shoot(takes, label)
        self.renders += sum(len(shot.images) for shot in shots)
        return shots

    @contextmanager
    def _timed(self, step: str) -> Iterator[None]:
        start = time.monotonic()
        yield
        self.seconds[step] += time.monotonic() - start
