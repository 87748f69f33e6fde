from collections.abc import Iterator
from functools import partial

import numpy as np

from ..common.text import Length, Phrase, Text
from ..geometry import boxes
from ..geometry.penetration import Kind, crossing_lines
from ..report.finding import Marks
from ..scene.snapshot import Placing
from ..scene.surfaces import Surfaces
from ..task.bodies import Body, Cast
from .base.check import Check, Fault
from .base.inspection import Inspection
from .base.layout import Overlap

ADVICE = {
    Kind.BURIED: Text("Move it out, or delete it. If it belongs there, list it as inside."),
    Kind.DUPLICATE: Text("Delete one of the two, or move it to where it was meant to go."),
}


def run(inspection: Inspection) -> Iterator[Fault]:
    layout, owner = inspection.layout, inspection.snapshot.parts.owner
    for overlap in layout.all_overlaps():
        numbers = layout.bodies_of(overlap)
        one_body = numbers[0] == numbers[1]
        if not one_body and layout.may_overlap(*numbers):
            continue
        parts = overlap.parts
        if overlap.kind != Kind.BURIED and layout.smaller_first(*numbers) != numbers:
            parts, numbers = parts[::-1], numbers[::-1]
        objects = [int(owner[part]) for part in parts]
        bodies = [layout.body(number) for number in numbers]
        if one_body:
            bodies = [Body(inspection.names[obj], obj, (obj,)) for obj in objects]
        related = not inspection.task.entries and _related(inspection.cast, *objects)
        name, other = (_called(inspection, *each) for each in zip(bodies, parts, strict=True))
        yield Fault(
            bodies[0],
            _sentence(overlap, name, other),
            other=bodies[1],
            expected=0,
            actual=overlap.depth,
            unit="length",
            cause=overlap.kind.name.lower(),
            advice=ADVICE.get(overlap.kind),
            severity="warning" if related else None,
            at_most="info" if one_body else "error",
            marks=partial(_marks, inspection.surfaces, overlap),
        )


def _sentence(overlap: Overlap, name: object, other: object) -> Text:
    values = {"name": name, "other": other, "depth": Length(overlap.depth)}
    if overlap.kind == Kind.DUPLICATE:
        return Text("{name} is a duplicate of {other}, in the same place", **values)
    if overlap.kind == Kind.BURIED:
        return Text("{name} is buried in {other}, {depth} deep", **values)
    if overlap.kind == Kind.THROUGH:
        return Text("{name} passes through {other} by {depth}", **values)
    return Text("{name} is sunk {depth} into {other}", **values)


def _called(inspection: Inspection, body: Body, part: int) -> Phrase | str:
    """The body's name, and which piece of it is meant."""
    snapshot = inspection.snapshot
    piece = snapshot.source_of(part).name
    if snapshot.parts.placing[part] == Placing.SCATTERED:
        return Text("{name} (an instance of it)", name=body.name)
    return body.name if piece == body.name else Text("{name} ({part})", name=body.name, part=piece)


def _related(cast: Cast, a: int, b: int) -> bool:
    """One is the other's ancestor or sibling: the parts of one prop."""

    def parent(obj: int) -> int:
        # Importers wrap each mesh in an Empty of its own, which makes siblings into cousins.
        groups = (
            p
            for p in cast.ancestors(obj)
            if len(cast.children[p]) > 1 or "EMPTY" not in cast.kinds[p]
        )
        return next(groups, -1)

    return a in cast.ancestors(b) or b in cast.ancestors(a) or parent(a) == parent(b) >= 0


def _marks(surfaces: Surfaces, overlap: Overlap) -> Marks:
    lines = np.empty((0, 2, 3))
    if overlap.kind in (Kind.SUNK, Kind.THROUGH):
        for _, forest, a, b in surfaces.in_batches(*np.array(overlap.parts)[:, None]):
            lines = crossing_lines(forest, a, b)
        surfaces.release()
    if not len(lines):
        lines = boxes.outline(boxes.shared(*surfaces.measures.part_boxes[list(overlap.parts)]))
    return Marks(points=overlap.point[None], lines=lines)


CHECK = Check(
    id="overlap",
    title="Overlap",
    failure_type="overlap",
    severity="error",
    finds=Text(
        "Two bodies penetrate deeper than the contact tolerance, or one is buried in or duplicates "
        "the other. Touching is fine, and so is standing in a room or a cavity."
    ),
    why=Text("Solid things can't share space: it shows in renders, and physics throws them apart."),
    fix=Text("Move one of them clear. If they are meant to meet, allow that in the task."),
    run=run,
    on_pairs=True,
)
