from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from ..common.text import Length, Text, point
from ..geometry import boxes
from ..geometry.arrays import Array
from ..report.finding import Marks
from ..task.bodies import Body
from ..task.model import Entry
from .base.axes import as_cost, filled, position_excess
from .base.check import Check, EachBody, Fault
from .base.inspection import Inspection
from .base.places import distances_to_nearest, location_for


def misses(inspection: Inspection, entries: Sequence[Entry], bodies: Sequence[Body]) -> Array:
    origins = np.array([inspection.origin(body) for body in bodies]).T.copy()
    rows = (
        distances_to_nearest(inspection, entry, bodies) - entry.tolerance.location
        if entry.locations
        else position_excess(entry.location, origins, entry.tolerance.location)
        for entry in entries
    )
    return np.fromiter(map(as_cost, rows), np.dtype((float, (len(bodies),))), len(entries))


def judge(inspection: Inspection, entry: Entry, body: Body) -> Iterator[Fault]:
    origin, location = inspection.origin(body), location_for(inspection, entry, body)
    if not np.isfinite(origin).all():
        return  # `degenerate` reports it
    if position_excess(location, origin, entry.tolerance.location) <= 0:
        return
    target = filled(location, origin)
    text = Text(
        "{name} is at {actual}, {distance} from {expected}",
        name=body.name,
        actual=point(origin),
        distance=Length(float(np.linalg.norm(target - origin))),
        expected=point(location or ()),
    )
    marks = partial(_marks, inspection.box(body), origin, target)
    yield Fault(body, text, expected=location, actual=origin.tolist(), unit="length", marks=marks)


def _marks(box: Array, origin: Array, target: Array) -> Marks:
    ghost = boxes.outline(box + target - origin)
    return Marks(points=origin[None], wanted_lines=np.concatenate([ghost, [[origin, target]]]))


CHECK = Check(
    id="location",
    title="Wrong Location",
    failure_type="misplaced",
    severity="error",
    finds=Text("The origin, in world space, is further from the entry's location than allowed."),
    why=Text("The task says where the object belongs."),
    fix=Text("Move it there. If the shape is already in place, its origin is what to move."),
    run=EachBody(lambda entry: entry.locations or entry.location, judge, misses),
)
