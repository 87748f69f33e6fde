"""A check, and the faults that it yields."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...common.text import Phrase, Text
from ...geometry.arrays import Array
from ...report.finding import Domain, Marks, Unit
from ...task.bodies import Body
from ...task.model import Entry
from .inspection import Inspection

Subject = int | Body | Entry
"""An object of the snapshot, a body, or an entry that has none."""


@dataclass(slots=True)
class Fault:
    """A finding before the task has given it a severity. See Finding for the shared fields."""

    on: Subject | None
    """None for the scene as a whole."""
    text: Phrase
    other: Subject | str | None = None
    expected: Any = None
    actual: Any = None
    unit: Unit = ""
    cause: str = ""
    advice: Phrase | None = None
    """Default: the check's `fix`."""
    severity: str | None = None
    """In place of the check's default. The task can still change it."""
    at_most: str = "error"
    """Whatever the task says."""
    failure_type: str | None = None
    also: tuple[int, ...] = ()
    """Further objects to select with it."""
    elements: dict[Domain, Array] = field(default_factory=dict)
    marks: Callable[[], Marks] = Marks


@dataclass(frozen=True)
class MatchCost:
    """How many times each entry would fail a check with each body. Matching takes the fewest."""

    asks: Callable[[Entry], Hashable]
    """What the entry asks for, or None if nothing."""
    failures: Callable[[Inspection, Sequence[Entry], Sequence[Body]], Array]
    needs_match: bool = False
    """It looks at other entries' bodies."""


@dataclass(frozen=True)
class EachBody:
    """A check of what an entry asks of each of its bodies. Matching uses it to choose bodies."""

    asks: Callable[[Entry], Hashable]
    """What the entry asks for, or None if nothing. Equal values must give equal verdicts."""
    judge: Callable[[Inspection, Entry, Body], Iterable[Fault]]
    misses: Callable[[Inspection, Sequence[Entry], Sequence[Body]], Array] | None = None
    """Every entry against every body at once, for values that differ from entry to entry."""
    needs_match: bool = False
    """It looks at other entries' bodies."""

    def __call__(self, inspection: Inspection) -> Iterator[Fault]:
        for entry, bodies in inspection.match.bodies.items():
            if self.asks(entry) is not None:
                for body in bodies:
                    yield from self.judge(inspection, entry, body)

    def failures(
        self, inspection: Inspection, entries: Sequence[Entry], bodies: Sequence[Body]
    ) -> Array:
        if self.misses:
            return self.misses(inspection, entries, bodies)
        rows: dict[Hashable, list[int]] = {}
        for entry in entries:
            if (asked := self.asks(entry)) not in rows:
                rows[asked] = [len(list(self.judge(inspection, entry, body))) for body in bodies]
        return np.array([rows[self.asks(entry)] for entry in entries])


@dataclass(frozen=True)
class Check:
    id: str
    title: str
    failure_type: str
    severity: str
    finds: Text
    why: Text
    fix: Text
    run: Callable[[Inspection], Iterable[Fault]]
    cost: EachBody | MatchCost | None = None
    """What it adds to the cost of a match, where `run` is not itself an EachBody."""
    on_pairs: bool = False
    """A fault counts against the task if either side is listed."""
    on_unlisted: bool = False
    """Its faults are about objects that the task doesn't list, so that doesn't soften them."""

    @property
    def match_cost(self) -> EachBody | MatchCost | None:
        return self.run if isinstance(self.run, EachBody) else self.cost
