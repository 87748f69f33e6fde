"""Who decides a match: a vision model, the checks, a coin, or the oracle."""

import math
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from statistics import fmean

from ...common.errors import SceneCheckError
from ...common.store import digest
from ...common.text import some
from ...task.model import Task
from ..resuming import Answer, answers
from .chat import Chat
from .measuring import measure
from .studio import Shot, Studio
from .tournament import LEFT, RIGHT, Played, play

VERIFY = "verify"
"""The purpose under which a model judge's calls are counted."""
_QUESTION = (
    "Two attempts, LEFT and RIGHT, were made to edit a 3D scene so that it looks like the GOAL."
    " Their renders follow, from the same cameras."
)
_DEMAND = (
    "Which attempt looks more like the GOAL, in shape, position, material and light?"
    ' End your reply with the line "Answer: left" or "Answer: right".'
)
_SIDE = r"(left|right)(?: image| attempt| one)?"
_ANSWER = re.compile(
    # An echo of the demand is no answer, nor is "the left one is too dark".
    rf"(?<! or \")(?<!line \")\banswer(?: is)?\W{{1,9}}(?:the |(?:boxed|text)\W\W?){{0,2}}{_SIDE}"
    r"(?:[^\w\n:]{0,9}$|[*_]{0,2}(?:[.;]| [-–—(]|,? (?:because|since|as)\b))",
    re.IGNORECASE | re.MULTILINE,
)
_BARE_SIDE = re.compile(rf"[^\w#]{{0,9}}{_SIDE}[^\w:]{{0,9}}", re.IGNORECASE)


@dataclass(frozen=True)
class Entrant:
    name: str
    script: Path
    shot: Shot
    """It ran."""


@dataclass(frozen=True)
class Contest:
    instance: str
    """The instance's id."""
    place: str
    """Unique in the run, as in `placement7/round2`. It seeds the shuffles."""
    blend: Path
    goal: Shot
    entrants: tuple[Entrant, ...]


class Judge:
    name: str
    description: str
    notice = ""
    """What went wrong in `prepare`, for the user."""

    def prepare(self, contests: Sequence[Contest]) -> None:
        """Call it before `decide`, with many contests at once to keep the workers busy."""

    def compare(self, contest: Contest, left: Entrant, right: Entrant, place: str) -> str | None:
        """LEFT, RIGHT, or None for a tie or no answer."""
        raise NotImplementedError

    def decide(
        self, contest: Contest, k: int, seed: int, cache: bool = False, keep: int | None = None
    ) -> Played:
        """Plays the contest, as `tournament.play` does. A model may raise OutOfBudget."""
        entrants, prefix = contest.entrants, f"{contest.place}/seed{seed}"

        def compare(left: int, right: int, place: str) -> str | None:
            return self.compare(contest, entrants[left], entrants[right], f"{prefix}/{place}")

        return play(len(entrants), k, compare, prefix, cache, keep)


class ModelJudge(Judge):
    name = "model"

    def __init__(self, chat: Chat, shown: int) -> None:
        self._chat, self._shown = chat, shown
        self.description = f"the vision model {chat.model.name}"

    def compare(self, contest: Contest, left: Entrant, right: Entrant, place: str) -> str | None:
        shots = {"GOAL": contest.goal, "LEFT": left.shot, "RIGHT": right.shot}
        parts = [_QUESTION, *labelled_views(shots, self._shown), _DEMAND]
        return self._chat.ask(VERIFY, place, parts, read_verdict)


def labelled_views(shots: Mapping[str, Shot], shown: int) -> list[str | Path]:
    """Parts of a prompt: each shot's label, then its renders without the hidden views."""
    parts: list[str | Path] = []
    for label, shot in shots.items():
        hidden = shot.hidden(shown)
        parts += [f"{label}:", *(path for file, path in shot.images.items() if file not in hidden)]
    return parts


def read_verdict(reply: str) -> str | None:
    """A side that is only mentioned is no verdict: "the left one is too dark"."""
    text = reply.rpartition("</think>")[2].strip()
    if stated := _ANSWER.findall(text):
        return stated[-1].lower()
    lines = [_BARE_SIDE.fullmatch(line) for line in text.splitlines()] or [None]
    # A side on a line of its own may be a heading, unless it is last, or first and alone.
    bare = lines[-1] or (None if any(lines[1:]) else lines[0])
    return bare[1].lower() if bare else None


class RandomJudge(Judge):
    name, description = "random", "a seeded coin"

    def compare(self, contest: Contest, left: Entrant, right: Entrant, place: str) -> str | None:
        return Random(place).choice((LEFT, RIGHT))


class OracleJudge(Judge):
    name, description = "oracle", "the oracle, which measures PL to the goal in all views"

    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        self._losses: dict[tuple[Path, Path], float] = {}

    def prepare(self, contests: Sequence[Contest]) -> None:
        pairs = [(entrant.shot, c.goal) for c in contests for entrant in c.entrants]
        for (shot, goal), found in zip(pairs, measure(self._studio, pairs), strict=True):
            loss = math.inf if "failure" in found else fmean(found["pl"].values())
            self._losses[shot.folder, goal.folder] = loss

    def compare(self, contest: Contest, left: Entrant, right: Entrant, place: str) -> str | None:
        return _lower((self.loss(contest, left),), (self.loss(contest, right),))

    def loss(self, contest: Contest, entrant: Entrant) -> float:
        """Infinite if it could not be measured."""
        return self._losses[entrant.shot.folder, contest.goal.folder]


class ChecksJudge(Judge):
    """Fewer errors win, then fewer warnings."""

    name, description = "checks", "Scene Check's checks, which never see the goal"

    def __init__(self, studio: Studio, tasks: Sequence[Task], instances: Sequence[str]) -> None:
        """An instance gets the task with its id. A lone task that names none serves them all."""
        self._studio = studio
        self._faults: dict[tuple[str, Path], tuple[float, ...]] = {}
        blind = [replace(task, goal=None) for task in tasks or [Task()]]
        by_id = {task.task_id.lower(): task for task in blind}
        if len(blind) == 1 and by_id.keys().isdisjoint(map(str.lower, instances)):
            by_id = dict.fromkeys(map(str.lower, instances), blind[0])
        if lacking := [name for name in instances if name.lower() not in by_id]:
            raise SceneCheckError(f"The task file has no task with the id {some(lacking)}")
        self._tasks = by_id

    def prepare(self, contests: Sequence[Contest]) -> None:
        studio, jobs, keys = self._studio, {}, {}
        for contest in contests:
            task = self._tasks[contest.instance.lower()]
            for entrant in contest.entrants:
                # The shot's folder is named after the scene, the script and the versions.
                key = digest("gym-checks", str(entrant.shot.folder), task.source)
                jobs[key] = contest.blend, entrant.script, task, entrant.shot
                keys[contest.place, entrant.script] = key
        timeout = studio.setup.timeout
        found = answers(studio.workers, studio.store, _check, jobs, "Checks", timeout, True)
        for entry, key in keys.items():
            self._faults[entry] = tuple(found[key].get("faults", [math.inf]))
            if "failure" in found[key]:
                reason = found[key]["detail"]
                self.notice = f"Scripts that the checks could not run lose. In {entry[0]}: {reason}"

    def compare(self, contest: Contest, left: Entrant, right: Entrant, place: str) -> str | None:
        return _lower(*(self._faults[contest.place, side.script] for side in (left, right)))


def _lower(left: tuple[float, ...], right: tuple[float, ...]) -> str | None:
    return None if left == right else LEFT if left < right else RIGHT


def _check(job: tuple[Path, Path, Task, Shot]) -> Answer:
    from ...evaluation import Evaluation
    from ...scene.opening import open_scene
    from .stage import run_edit

    blend, script, task, shot = job
    os.chdir(tempfile.mkdtemp())
    open_scene(blend)
    problem, imported = run_edit(str(script))
    if problem:
        raise SceneCheckError(problem)
    report = Evaluation(task, remember=False).run()
    faults = [report.count("error"), report.count("warning")]
    return {"faults": faults, "files": [*imported, *map(str, shot.images.values())]}
