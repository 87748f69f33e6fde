from collections.abc import Iterator
from functools import partial

import numpy as np

from ..common.text import Length, Text
from ..geometry import boxes
from ..geometry.arrays import Array, marked
from ..report.finding import Marks
from .base.check import Check, Fault
from .base.inspection import Inspection


def run(inspection: Inspection) -> Iterator[Fault]:
    layout = inspection.layout
    a, b = boxes.meeting(layout.boxes)
    reach = boxes.reach(layout.boxes[a], layout.boxes[b]).min(axis=1)
    scatters = marked(len(layout.boxes), layout.body_of_part[layout.scattered])
    chosen = (reach > layout.contact(a, b)) & ~(scatters[a] & scatters[b])
    shapes_judged = inspection.task.checks.get("overlap") != "off"
    for i, j, depth in zip(a[chosen].tolist(), b[chosen].tolist(), reach[chosen], strict=True):
        if shapes_judged and frozenset((i, j)) in layout.overlapping_bodies:
            continue
        if (
            layout.may_overlap(i, j)
            or layout.declared(i, j, "inside")
            or layout.declared(j, i, "inside")
        ):
            continue
        body, other = map(layout.body, layout.smaller_first(i, j))
        text = Text(
            "The boxes of {name} and {other} overlap by {depth}",
            name=body.name,
            other=other.name,
            depth=Length(depth),
        )
        if shapes_judged:
            text = Text("{problem}, but their shapes don't", problem=text)
        marks = partial(_marks, layout.boxes[i], layout.boxes[j])
        yield Fault(body, text, other=other, expected=0, actual=depth, unit="length", marks=marks)


def _marks(a: Array, b: Array) -> Marks:
    return Marks(lines=np.concatenate([boxes.outline(a), boxes.outline(b)]))


CHECK = Check(
    id="bbox_overlap",
    title="Boxes Overlap",
    failure_type="overlap",
    severity="info",
    finds=Text(
        "Two bodies' world boxes overlap, but their shapes don't. With overlap switched off, it "
        "is the plain box test."
    ),
    why=Text("It matters where boxes stand in for shapes, as in simple collision or packing."),
    fix=Text("Move them apart if their boxes must be clear. Otherwise there is nothing to do."),
    run=run,
    on_pairs=True,
)
