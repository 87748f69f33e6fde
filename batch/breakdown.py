"""A run by tier, and what may be concluded from each."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..common.errors import SceneCheckError
from ..common.files import StrPath
from ..task.tiers import TIERS, UNKNOWN
from .figures import percent, plural, span
from .privacy import Folders
from .results import PASS, Result, result_of
from .runs import FAILURE_TYPES, read_rows, read_run
from .statistics import SMALL_SAMPLE, Estimate, wilson

ALL_TIERS = "All tasks"
FAILURES_NAMED = 3


def tier_names(present: Iterable[str]) -> list[str]:
    """The three tiers always, and `unknown` if a task is in it."""
    return [*TIERS, *sorted(set(present) - set(TIERS))]


def in_order(failure_types: Iterable[str]) -> list[str]:
    present = set(failure_types)
    return [
        *(kind for kind in FAILURE_TYPES if kind in present),
        *sorted(present - {*FAILURE_TYPES}),
    ]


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
        """A task for each of the most common failures. Types that tie go in or out together."""
        groups = list(self.failures.values())
        cut = max(map(len, groups[FAILURES_NAMED:]), default=0)
        return [tasks[0] for tasks in groups if len(tasks) > cut or len(tasks) == len(groups[0])]

    def main_failures(self) -> str:
        if not self.failed:
            return "No task failed."
        named = [f"{t.outcome} ({len(self.failures[t.outcome]):,})" for t in self.evidence]
        if rest := [len(tasks) for tasks in self.failures.values()][len(named) :]:
            named.append(f"{plural(len(rest), 'rarer type')} ({sum(rest):,})")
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
        self.versions = ", ".join(f"{name} {number}" for name, number in about["versions"].items())
        self.facts = [
            ("Task set", f"{self.task_set}, SHA-256 {self.task_set_hash}"),
            ("Outputs", Path(about["outputs"]).name),
            ("Tiers run", self.tier_filter or "all"),
            ("Thresholds", self.thresholds),
            ("Versions", self.versions),
        ]
        self.notices = []
        if self.tier_filter:
            self.notices.append(f"Only the tasks of tier {self.tier_filter} were run.")
        if len(tasks) < about["task_count"]:
            self.notices.append(
                f"Rows are missing: the run has {len(tasks):,} of {about['task_count']:,} tasks."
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
    folder = Path(os.path.abspath(folder))
    about, rows = read_run(folder), read_rows(folder)
    try:
        shortened = Folders(about["outputs"])
        tasks = [result_of(number, row, folder, shortened) for number, row in enumerate(rows, 1)]
        for task_id, n in Counter(task.id for task in tasks).most_common(1):
            if n > 1:
                raise ValueError(f'task "{task_id}" has {n} rows')
        return Run(folder, about, tasks)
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
