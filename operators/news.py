"""What was fixed, and what is new, from one evaluation to the next."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .tracking import Tracker

if TYPE_CHECKING:
    from ..report.finding import Finding

Faults = dict[Hashable, "Finding"]


@dataclass(frozen=True)
class News:
    fixed: list[Finding] = field(default_factory=list)
    new: frozenset[Hashable] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.fixed or self.new)


def fault_key(finding: Finding, tracker: Tracker) -> Hashable:
    """The same after a rename, which may also swap the two sides of an overlap."""
    sides = tracker.identity(finding.object), finding.other and tracker.identity(finding.other)
    return finding.check, finding.cause, frozenset(sides) if finding.check == "overlap" else sides


def is_about_scene(finding: Finding) -> bool:
    """As against a word on the goal itself: not compared, unreadable or without limits."""
    return finding.check != "goal" or finding.expected is not None


def faults_of(findings: Iterable[Finding], tracker: Tracker) -> Faults:
    return {
        fault_key(f, tracker): f for f in findings if f.severity != "info" and is_about_scene(f)
    }


def news_between(before: Faults, after: Faults, both_compared: bool) -> News:
    """A distance that only one of the two measured is neither fixed nor new."""
    if not both_compared:
        before, after = (
            {key: f for key, f in faults.items() if f.check != "goal"} for faults in (before, after)
        )
    fixed = [finding for key, finding in before.items() if key not in after]
    return News(fixed, frozenset(after.keys() - before.keys()))
