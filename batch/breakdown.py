"""A run by tier, and what may be concluded from each."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..common.errors import SceneCheckError
from ..common.files import StrPath
from ..task.tiers import TIERS, UNKNOWN
from .figures import percent, plural, span
from .results import PASS, Result, result_of
from .statistics import SMALL_SAMPLE, Estimate, wilson

ALL_TIERS = "All tasks"
FAILURES_NAMED = 3


def tier_names(present: Iterable[str]) -> list[str]:
    """The three tiers always, and `unknown` if a task is in it."""
    return [*TIERS, *sorted(set(present) - set(TIERS))]


def in_order(failure_types: Iterable[str]) -> list[str]:
    return sorted(set(failure_types))


class Tier:
    def __init__(self, name: str, tasks: Sequence[Result]) -> None:
        self.name = name
        self.tasks = tasks
        self.small = 0 < len(tasks) < SMALL_SAMPLE
        self.passes = [task for task in tasks if task.passed]
        self.failed = len(tasks) - len(self.passes)
        self.score = f"{len(self.passes):,} of {len(tasks):,}"
        counts = Counter(task.outcome for task in tasks if not task.passed)
        self.failures = {
            kind: [task for task in tasks if task.outcome == kind]
            for kind in sorted(in_order(counts), key=lambda kind: -counts[kind])
        }
        """The tasks of each main failure type, the most common first."""
        self.most_common = [kind for kind in self.failures if counts[kind] == max(counts.values())]

    @property
    def rate(self) -> Estimate:
        return wilson(len(self.passes), len(self.tasks))

    @property
    def groups(self) -> list[tuple[str, list[Result]]]:
        return [*self.failures.items(), *([(PASS, self.passes)] if self.passes else [])]

    @property
    def evidence(self) -> list[Result]:
        """A task for each failure that the conclusion names."""
        return [tasks[0] for tasks in self.failures.values()][:FAILURES_NAMED]

    def main_failures(self) -> str:
        if not self.failed:
            return "No task failed."
        named = [f"{kind} ({len(tasks):,})" for kind, tasks in self.failures.items()]
        if rest := [len(tasks) for tasks in self.failures.values()][FAILURES_NAMED:]:
            tied = ", as common" if len(self.most_common) > FAILURES_NAMED else ""
            named[FAILURES_NAMED:] = [f"{plural(len(rest), 'other type')}{tied} ({sum(rest):,})"]
        listed = " and ".join(filter(None, [", ".join(named[:-1]), named[-1]]))
        return f"{plural(self.failed, 'task')} failed, on {listed}."


class Run:
    def __init__(self, folder: Path, about: Mapping[str, Any], tasks: Sequence[Result]) -> None:
        self.folder = folder
        self.name = folder.name
        self.tasks = tasks
        self.task_set = str(about["task_set"])
        self.task_set_hash = str(about["task_set_sha256"])
        self.tier_filter = about["tier_filter"]
        self.thresholds = _thresholds(about["thresholds"])
        self.total = Tier(ALL_TIERS, tasks)
        self.tiers = [
            Tier(name, [task for task in tasks if task.tier == name])
            for name in tier_names(task.tier for task in tasks)
        ]
        self.failure_types = in_order(self.total.failures)
        versions = ", ".join(f"{name} {version}" for name, version in about["versions"].items())
        self.facts = [
            ("Task set", f"{self.task_set}, SHA-256 {self.task_set_hash}"),
            ("Outputs", about["outputs"]),
            ("Tiers run", self.tier_filter or "all"),
            ("Thresholds", self.thresholds),
            ("Versions", versions),
        ]
        self.notices = []
        if self.tier_filter:
            self.notices.append(f"Only the tasks of tier {self.tier_filter} were run.")
        elif len(tasks) < about["task_count"]:
            self.notices.append(
                f"This run is unfinished: it has {len(tasks):,} of {about['task_count']:,} tasks."
            )

    @property
    def headline(self) -> str:
        return _passed(self.total) if self.tasks else "No task was run."

    def conclusion(self, tier: Tier) -> str:
        if not tier.tasks:
            return f"This tier is not covered: the run has no task of {self.task_set} in it."
        sentences = [_passed(tier), tier.main_failures()]
        if tier.small:
            sentences.append(f"This is a small sample, under {SMALL_SAMPLE} tasks.")
        return " ".join(sentences)

    def basis(self, tier: Tier) -> str:
        """What a conclusion rests on."""
        thresholds = f"Thresholds: {self.thresholds}."
        if not tier.tasks:
            return thresholds
        return f"Task set: {self.task_set}. {_tier_sources(tier)} {thresholds}"


def load_run(folder: StrPath) -> Run:
    folder = Path(folder).resolve()
    try:
        about = json.loads((folder / "run.json").read_bytes())
        rows = map(json.loads, (folder / "runs.jsonl").read_bytes().splitlines())
        return Run(folder, about, [result_of(n, row, folder) for n, row in enumerate(rows, 1)])
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else error
        raise SceneCheckError(
            f"The records in {folder} aren't as scenecheck suite writes them: {fault}"
        ) from None


def _passed(tier: Tier) -> str:
    return (
        f"{len(tier.passes):,} of {plural(len(tier.tasks), 'task')} passed: "
        f"{percent(tier.rate.value)} (95% interval {span(tier.rate)}), observed on this task set."
    )


def _tier_sources(tier: Tier) -> str:
    if tier.name == UNKNOWN:
        return "Neither the task list nor a scene gave a tier; these tasks count in every total."
    listed = sum(task.tier_source == "task" for task in tier.tasks)
    measured = len(tier.tasks) - listed
    if not measured:
        return "Tiers came from the task list."
    if not listed:
        return "Tiers came from the scenes, so they depend on what the agent built."
    return (
        f"Tiers came from the task list for {plural(listed, 'task')}, "
        f"and from the scenes for {measured:,}."
    )


def _thresholds(thresholds: Mapping[str, Any]) -> str:
    limits = [
        f"{key.upper()} up to "
        + ", ".join(plural(thresholds[key][f"{n}s"], n) for n in ("object", "material", "light"))
        for key in ("l1", "l2")
    ]
    lifted = ", or if a parent is named" if thresholds["parent_lifts_to_l3"] else ""
    return "; ".join([*limits, f"L3 above that{lifted}"])
