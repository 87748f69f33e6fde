from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import permutations

import numpy as np

from ..common.text import Phrase, Text, size
from ..geometry import boxes, transforms
from ..geometry.arrays import Array
from ..report.finding import Marks
from ..task.bodies import Body
from ..task.model import Entry
from .base.axes import as_cost, filled, wanted
from .base.check import Check, EachBody, Fault
from .base.inspection import Inspection

_FLAT = 1e-4
"""Of the largest side: what still counts as no thickness."""
_WORLD = np.eye(3)
_MOST_READINGS = 4


@dataclass(frozen=True)
class Reading:
    box: Array
    axes: Array
    alone: bool
    """Of the matched object, without the rest of its body."""

    @property
    def size(self) -> Array:
        return boxes.sizes(self.box)


def readings(inspection: Inspection, body: Body) -> Iterator[Reading]:
    """The natural ways to measure a body, the plainest first."""
    measures, snapshot = inspection.measures, inspection.snapshot
    shapes = [member for member in body.members if measures.shows[member]]
    groups = [shapes or list(body.members)]
    if len(shapes) > 1 and body.root is not None and body.root in shapes:
        groups.append([body.root])
    for alone, members in enumerate(groups):
        yield Reading(boxes.union(measures.object_boxes[members]), _WORLD, bool(alone))
        axes = transforms.upright_axes(snapshot.matrices[inspection.anchor(body)])
        if not (np.abs(axes - _WORLD) < 1e-7).all():
            yield Reading(measures.extent(snapshot.parts_of(members), axes), axes, bool(alone))


def excess(entry: Entry, sizes: Array) -> Array:
    """By how much the worst axis is out of tolerance, as a share. `sizes` has axes first."""
    (expected,) = wanted([entry.dimensions])
    floor = _FLAT * np.maximum(sizes.max(axis=0), 1e-9)
    worst = np.full(sizes.shape[1:], -1.0)
    for axis in np.flatnonzero(~np.isnan(expected)):
        allowed = np.maximum(expected[axis] * (entry.tolerance.dimensions + 1e-6), floor)
        off = np.abs(sizes[axis] - expected[axis]) - allowed
        worst = np.maximum(worst, off / np.maximum(expected[axis], floor))
    return worst


def misses(inspection: Inspection, entries: Sequence[Entry], bodies: Sequence[Body]) -> Array:
    measured = [[reading.size for reading in readings(inspection, body)] for body in bodies]
    most = max(map(len, measured))
    sizes = np.array([(own * _MOST_READINGS)[:most] for own in measured]).T.copy()
    rows: dict[object, Array] = {}
    for entry in entries:
        if (key := (entry.dimensions, entry.tolerance.dimensions)) not in rows:
            rows[key] = as_cost(excess(entry, sizes).min(axis=0))
    return np.array([rows[entry.dimensions, entry.tolerance.dimensions] for entry in entries])


def judge(inspection: Inspection, entry: Entry, body: Body) -> Iterator[Fault]:
    failed: list[tuple[float, int, Reading]] = []
    for reading in readings(inspection, body):
        if (off := float(excess(entry, reading.size))) <= 0:
            return
        failed.append((round(off, 5), len(failed), reading))
    if _has_no_size_for_another_cause(inspection, body):
        return
    reading = min(failed)[2]
    text = Text(
        "{name} measures {actual} {how}, not {expected}",
        name=body.name,
        actual=size(reading.size),
        how=_how(reading, body),
        expected=size(entry.dimensions or ()),
    )
    cause, advice = "size", None
    if excess(entry, np.array(list(permutations(reading.size))).T).min() <= 0:
        cause, advice = "turned", Text("Turn it by 90°: its size is right, but not its direction.")
        text = Text("{problem}; a quarter turn would fit", problem=text)
    yield Fault(
        body,
        text,
        expected=entry.dimensions,
        actual=reading.size.tolist(),
        unit="length",
        cause=cause,
        advice=advice,
        marks=partial(_marks, entry, reading),
    )


def _has_no_size_for_another_cause(inspection: Inspection, body: Body) -> bool:
    """A missing library, an empty mesh or numbers that aren't finite: each has its own finding."""
    measures, members = inspection.measures, list(body.members)
    if measures.shows[members].any():
        return not measures.measurable[inspection.snapshot.parts_of(members)].any()
    objects = [inspection.snapshot.objects[member] for member in members]
    return any(o.library_missing or (o.type == "MESH" and not o.instanced_types) for o in objects)


def _how(reading: Reading, body: Body) -> Phrase:
    axes = Text("along the world's axes") if reading.axes is _WORLD else Text("along its own axes")
    if reading.alone:
        return Text("without its parts, {axes}", axes=axes)
    return Text("with its parts, {axes}", axes=axes) if len(body.members) > 1 else axes


def _marks(entry: Entry, reading: Reading) -> Marks:
    """The wanted box stands where the body stands."""
    if not np.isfinite(reading.box).all():
        return Marks()
    extent = filled(entry.dimensions, reading.size)
    low = reading.box.mean(axis=0) - extent / 2
    low[2] = reading.box[0, 2]
    ghost = boxes.outline(np.array([low, low + extent])) @ reading.axes.T
    return Marks(lines=boxes.outline(reading.box) @ reading.axes.T, wanted_lines=ghost)


CHECK = Check(
    id="dimensions",
    title="Wrong Size",
    failure_type="wrong_size",
    severity="error",
    finds=Text(
        "No natural reading of the size fits: the object alone or its whole body, along the "
        "world's axes or its own, where the axis nearest to up is the height."
    ),
    why=Text("Things at the wrong size don't fit together, and light and physics go wrong."),
    fix=Text("Set its dimensions in the Item tab, then apply the scale."),
    run=EachBody(lambda entry: entry.dimensions, judge, misses),
)
