"""Two runs, A and B, task by task."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..common.errors import SceneCheckError
from ..common.text import some
from ..task.tiers import UNKNOWN
from .breakdown import ALL_TIERS, Run, Tier, in_order, tier_names
from .figures import plural, points, span
from .results import Result
from .statistics import (
    FEW_FAMILIES,
    FEWEST_FAMILIES,
    SMALL_SAMPLE,
    Estimate,
    bootstrap_mean,
    by_family,
)

FEWEST_CHANGED = 6
"""Between equal agents, five families all change the same way one time in 16: over 5%."""
CHANGES = ONLY_B, ONLY_A, OTHER_FAILURE, SAME_FAILURE, BOTH_PASS = (
    "Passes only in B",
    "Passes only in A",
    "Fails in both, in different ways",
    "Fails in both, in the same way",
    "Passes in both",
)


@dataclass(frozen=True)
class Pair:
    a: Result
    b: Result

    @property
    def tier(self) -> str:
        return self.b.tier if self.a.tier == UNKNOWN else self.a.tier

    @property
    def change(self) -> str:
        if self.a.outcome == self.b.outcome:
            return BOTH_PASS if self.a.passed else SAME_FAILURE
        return ONLY_A if self.a.passed else ONLY_B if self.b.passed else OTHER_FAILURE


class PairedTier:
    def __init__(self, name: str, pairs: Sequence[Pair]) -> None:
        self.name = name
        self.pairs = pairs
        self.a = Tier(name, [pair.a for pair in pairs])
        self.b = Tier(name, [pair.b for pair in pairs])
        self.changes = {kind: [p for p in pairs if p.change == kind] for kind in CHANGES}
        self.families = by_family(
            [pair.b.passed - pair.a.passed for pair in pairs],
            [pair.a.family or pair.b.family for pair in pairs],
        )

    @cached_property
    def difference(self) -> Estimate:
        """B's pass rate less A's."""
        estimate = bootstrap_mean(self.families)
        # Families that all agree resample to one value, which is no sign of certainty.
        spread = estimate.interval and estimate.interval[0] < estimate.interval[1]
        return estimate if spread else Estimate(estimate.value, None)

    @property
    def verdict(self) -> str:
        value = self.difference.value
        low, high = self.difference.interval or (value, value)
        if low <= 0 <= high or self._changed_families < FEWEST_CHANGED:
            return "No clear difference"
        return "B passes more" if value > 0 else "A passes more"

    @property
    def conclusion(self) -> str:
        if not self.pairs:
            return "This tier is not covered: the runs share no task in it."
        difference = self.difference
        interval = f" (95% interval {span(difference, points)})" if difference.interval else ""
        found = (
            f"{self.verdict}: B − A is {points(difference.value)} points{interval}, observed on "
            f"this task set. Of {plural(len(self.pairs), 'task')} in "
            f"{plural(len(self.families), 'family', 'families')}, "
            f"{len(self.changes[ONLY_B]):,} passed only in B "
            f"and {len(self.changes[ONLY_A]):,} only in A."
        )
        return " ".join([found, *self._cautions()])

    @property
    def _changed_families(self) -> int:
        return sum(sum(family) != 0 for family in self.families)

    def _cautions(self) -> Iterator[str]:
        if self.a.small:
            yield f"This is a small sample, under {SMALL_SAMPLE} tasks."
        if len(self.families) < FEWEST_FAMILIES:
            yield f"An interval needs at least {FEWEST_FAMILIES} families."
            return
        if not self.difference.interval:
            yield "Every family differs by the same amount, so resampling gives no interval."
        elif len(self.families) < FEW_FAMILIES:
            yield f"With under {FEW_FAMILIES} families, the interval may be too narrow."
        if 0 < (changed := self._changed_families) < FEWEST_CHANGED:
            yield f"Only {plural(changed, 'family', 'families')} changed: too few to tell."


class Comparison:
    def __init__(self, a: Run, b: Run) -> None:
        self.a, self.b = a, b
        self.runs = {"A": a, "B": b}
        in_a, in_b = ({task.id: task for task in run.tasks} for run in (a, b))
        shared = [Pair(task, in_b[task.id]) for task in a.tasks if task.id in in_b]
        pairs = [pair for pair in shared if pair.a.prompt == pair.b.prompt]
        if not pairs:
            raise SceneCheckError(
                f"{a.folder} and {b.folder} have no task with the same id and prompt to compare"
            )
        left_out = {
            "Only in A": [task for task in a.tasks if task.id not in in_b],
            "Only in B": [task for task in b.tasks if task.id not in in_a],
            "Same id, another prompt": [p.a for p in shared if p.a.prompt != p.b.prompt],
        }
        self.left_out = {why: tasks for why, tasks in left_out.items() if tasks}
        self.total = PairedTier(ALL_TIERS, pairs)
        self.tiers = [
            PairedTier(name, [pair for pair in pairs if pair.tier == name])
            for name in tier_names(pair.tier for pair in pairs)
        ]
        self.failure_types = in_order([*self.total.a.failures, *self.total.b.failures])

    @property
    def names(self) -> list[str]:
        """The ends of the two paths, long enough to differ."""
        paths = self.a.folder.parts, self.b.folder.parts
        depths = range(1, max(map(len, paths)) + 1)
        depth = next((n for n in depths if paths[0][-n:] != paths[1][-n:]), 1)
        return ["/".join(parts[-depth:]) for parts in paths]

    @property
    def notices(self) -> list[str]:
        return list(self._notices())

    def _notices(self) -> Iterator[str]:
        a, b, pairs = self.a, self.b, self.total.pairs
        if a.task_set_hash != b.task_set_hash:
            yield (
                f"The task sets differ: A ran {a.task_set} ({a.task_set_hash[:8]}) and B ran "
                f"{b.task_set} ({b.task_set_hash[:8]}). Tasks are paired by id and prompt."
            )
        if edited := [pair.a.id for pair in pairs if pair.a.definition != pair.b.definition]:
            yield f"Edited between the runs, so perhaps not equally hard: {some(edited)}."
        if self.left_out:
            counts = ", ".join(
                f"{len(tasks):,} ({why[0].lower()}{why[1:]})"
                for why, tasks in self.left_out.items()
            )
            yield f"Tasks without a partner are in no figure here: {counts}."
        if a.thresholds != b.thresholds:
            yield "The runs used different tier thresholds."
        if a.versions != b.versions:
            yield "The runs were scored by different versions, which may judge a scene differently."
        if moved := sum(pair.a.tier != pair.b.tier for pair in pairs):
            yield (
                f"The runs disagree on the tier of {plural(moved, 'task')}. "
                "A's tier is used, or B's where A's is unknown."
            )
        if alone := sum(not (pair.a.family or pair.b.family) for pair in pairs):
            yield (
                f"No family is given for {plural(alone, 'task')}, so each counts as its own. "
                "If they are variants of one another, the intervals are too narrow."
            )
