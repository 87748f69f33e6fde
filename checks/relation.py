from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from ..common.text import Text
from ..geometry import boxes
from ..geometry.arrays import Array
from ..task.bodies import LOST, Body
from ..task.model import Entry, Relation
from .base.check import Check, Fault, MatchCost
from .base.contact import MOST_CONTACT
from .base.inspection import Inspection
from .base.questions import Question
from .base.relations import MEASURES

Wish = tuple[Entry, Body, Relation]


def run(inspection: Inspection) -> Iterator[Fault]:
    wishes = [
        (entry, body, relation)
        for entry, bodies in inspection.match.bodies.items()
        for body in bodies
        for relation in entry.relations
    ]
    yield from filter(None, _unmet(inspection, wishes))


def misses(inspection: Inspection, entries: Sequence[Entry], bodies: Sequence[Body]) -> Array:
    asking = {(entry.relations, entry.tolerance): entry for entry in entries}
    wishes = [
        (e, body, relation) for e in asking.values() for relation in e.relations for body in bodies
    ]
    unmet = np.array([fault is not None for fault in _unmet(inspection, wishes)])
    counts = np.array([len(entry.relations) for entry in asking.values()])
    rows = np.add.reduceat(unmet.reshape(-1, len(bodies)).astype(int), np.cumsum(counts) - counts)
    row_of = dict(zip(asking, rows, strict=True))
    return np.array([row_of[entry.relations, entry.tolerance] for entry in entries])


def _unmet(inspection: Inspection, wishes: Sequence[Wish]) -> list[Fault | None]:
    """Any one target will do. The nearest is tried first, and is the one that a fault names."""

    @cache
    def targets(name: str) -> tuple[list[Body], Array]:
        bodies = inspection.bodies_named(name)
        return bodies, np.array([inspection.box(body) for body in bodies]).reshape(-1, 2, 3)

    faults: list[Fault | None] = [None] * len(wishes)
    nearest: list[tuple[int, Question]] = []
    others: dict[int, list[Body]] = {}
    for i, (entry, body, relation) in enumerate(wishes):
        if inspection.is_reported_missing(relation.target) or _is_lost(inspection, body):
            continue
        bodies, bounds = targets(relation.target)
        gaps = boxes.gaps(bounds, inspection.box(body))
        order = np.argsort(gaps, kind="stable")
        within = max(2, int(np.count_nonzero(gaps <= _reach(entry, relation))))
        found = [bodies[j] for j in order[:within] if not bodies[j].is_same(body)]
        if not found:
            text = Text(
                "There is no {other} for {name} to be placed by",
                name=body.name,
                other=relation.target,
            )
            faults[i] = Fault(body, text, other=relation.target)
        elif not _is_lost(inspection, found[0]):
            nearest.append((i, Question(entry, body, relation, found[0])))
            others[i] = found[1:]
    for i, fault in _answers(inspection, nearest):
        faults[i] = fault
    again = [(i, replace(q, target=other)) for i, q in nearest if faults[i] for other in others[i]]
    for i, fault in _answers(inspection, again):
        if fault is None:
            faults[i] = None
    return faults


def _is_lost(inspection: Inspection, body: Body) -> bool:
    """Its shape went with its library, which `dependency` reports."""
    lost = any(LOST in inspection.cast.kinds[member] for member in body.members)
    return lost and not len(inspection.surface(body))


def _reach(entry: Entry, relation: Relation) -> float:
    """No target whose box is further than this can satisfy the relation."""
    if relation.kind in ("on", "inside"):
        return max(MOST_CONTACT, entry.tolerance.contact or 0, entry.tolerance.location)
    return relation.distance.max


def _answers(
    inspection: Inspection, numbered: list[tuple[int, Question]]
) -> Iterator[tuple[int, Fault | None]]:
    for measure in dict.fromkeys(MEASURES.values()):
        if own := [pair for pair in numbered if MEASURES[pair[1].relation.kind] is measure]:
            numbers, questions = zip(*own, strict=True)
            yield from zip(numbers, measure(inspection, questions), strict=True)


CHECK = Check(
    id="relation",
    title="Out of Place",
    failure_type="misplaced",
    severity="error",
    finds=Text(
        "A body isn't on, inside, above, below, beside or facing the one that its entry names, or "
        "is at the wrong distance or offset from it. Gaps are measured on real surfaces."
    ),
    why=Text("The task says how things are arranged, not only that they exist."),
    fix=Text("Move it by the measured gap."),
    run=run,
    cost=MatchCost(lambda entry: entry.relations or None, misses, needs_match=True),
)
