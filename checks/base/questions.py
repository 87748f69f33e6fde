"""A relation that is asked of two bodies, and what every measure of one needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...common.text import Phrase
from ...geometry.arrays import Array
from ...geometry.proximity import Gaps
from ...report.finding import Marks
from ...scene import gaps
from ...task.bodies import Body
from ...task.model import Entry, Relation
from .check import Fault
from .contact import contact, own_contact
from .inspection import Inspection

ROUNDING = 1e-5


@dataclass(frozen=True, slots=True)
class Question:
    entry: Entry
    body: Body
    relation: Relation
    target: Body

    @property
    def names(self) -> dict[str, str]:
        return {"name": self.body.name, "other": self.target.name}

    def fault(self, text: Phrase, ends: Array, advice: Phrase, **details: Any) -> Fault:
        marks = partial(Marks, points=ends[:1], wanted_lines=ends[None])
        known: dict[str, Any] = {
            "other": self.target,
            "cause": self.relation.kind,
            "unit": "length",
        }
        return Fault(self.body, text, advice=advice, marks=marks, **{**known, **details})


Answers = list[Fault | None]
Measure = Callable[[Inspection, Sequence[Question]], Answers]


def contact_of(inspection: Inspection, question: Question) -> float:
    task, bodies = inspection.task, (question.body, question.target)
    entries = question.entry, inspection.entry_of(question.target.members[0])
    smaller = min((size for size in map(inspection.diagonal, bodies) if size), default=np.inf)
    return float(
        contact(task, own_contact(task, entries[0]), own_contact(task, entries[1]), smaller)
    )


def part_sets(inspection: Inspection, questions: Sequence[Question]) -> list[tuple[Array, Array]]:
    return [(inspection.surface(q.body), inspection.surface(q.target)) for q in questions]


def shortest_gaps(inspection: Inspection, questions: Sequence[Question]) -> Gaps:
    """A body with no faces, such as a light, is the point at its middle."""
    sets, found = part_sets(inspection, questions), Gaps.unknown(len(questions))
    centres = np.array(
        [[inspection.box(b).mean(axis=0) for b in (q.body, q.target)] for q in questions]
    )
    centres = centres.reshape(-1, 2, 3)
    shaped = np.array([[len(a) > 0, len(b) > 0] for a, b in sets], bool).reshape(-1, 2)
    both, neither = np.flatnonzero(shaped.all(axis=1)), np.flatnonzero(~shaped.any(axis=1))
    measured = gaps.shortest(inspection.surfaces, [sets[i] for i in both])
    found.offer(both, measured.length, measured.ends)
    for side in 0, 1:
        at = np.flatnonzero(~shaped[:, side] & shaped[:, 1 - side])
        measured = gaps.from_points(
            inspection.surfaces, centres[at, side], [sets[i][1 - side] for i in at]
        )
        found.offer(at, measured.length, measured.ends[:: 1 - 2 * side])
    ends = centres[neither].transpose(1, 2, 0)
    found.offer(neither, np.linalg.norm(ends[0] - ends[1], axis=0), ends)
    return found
