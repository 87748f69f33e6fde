from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from ..common.text import Series, Text
from ..geometry import boxes, transforms
from ..geometry.arrays import Array
from ..report.finding import Marks
from ..task.bodies import Body
from ..task.model import Axes, Entry
from .base.axes import as_cost, wanted
from .base.check import Check, EachBody, Fault
from .base.inspection import Inspection

_ROUNDING = 0.05
"""Degrees that 32-bit matrices can't tell apart."""


def rotations_of(inspection: Inspection, body: Body) -> Array:
    """A mirrored object has four equally good readings."""
    axes = transforms.own_axes(inspection.snapshot.matrices[inspection.anchor(body)])
    signs = transforms.MIRRORS if np.linalg.det(axes) < 0 else np.ones((4, 3))
    left, _, right = np.linalg.svd(axes * signs[:, None])  # takes out any shear
    return left @ right


def nearest_allowed(expected: Axes | None, actual: Array) -> tuple[Array, Array]:
    """The rotation nearest to each actual one that the entry allows, and the angle to it."""
    (given,) = wanted([expected])
    free = np.isnan(given)

    def likeness(angles: Array) -> Array:
        return (transforms.from_euler(angles) * actual[:, None]).sum(axis=(-1, -2))

    first = transforms.to_euler(actual)
    angles = np.where(free, np.stack([first, first * (1, -1, 1) + 180], axis=1), given)
    for axis in np.flatnonzero(free):
        # Along one axis the likeness is a sinusoid, so three samples give its peak.
        step = np.eye(3)[axis]
        here, quarter, half = (likeness(angles + step * turn) for turn in (0, 90, 180))
        angles[..., axis] += np.degrees(np.arctan2(2 * quarter - here - half, here - half))
    traces = likeness(angles)
    nearest = angles[np.arange(len(actual)), traces.argmax(axis=1)]
    off = np.degrees(np.arccos(np.clip((traces.max(axis=1) - 1) / 2, -1, 1)))
    return transforms.from_euler(nearest), off


def misses(inspection: Inspection, entries: Sequence[Entry], bodies: Sequence[Body]) -> Array:
    every = np.concatenate([rotations_of(inspection, body) for body in bodies])
    distinct, which = np.unique(every, axis=0, return_inverse=True)
    angles = {
        expected: nearest_allowed(expected, distinct)[1][which].reshape(-1, 4).min(axis=1)
        for expected in {entry.rotation for entry in entries}
    }
    return as_cost(
        np.array([angles[e.rotation] - e.tolerance.rotation - _ROUNDING for e in entries])
    )


def judge(inspection: Inspection, entry: Entry, body: Body) -> Iterator[Fault]:
    if not np.isfinite(inspection.snapshot.matrices[inspection.anchor(body)]).all():
        return
    rotations = rotations_of(inspection, body)
    allowed, angles = nearest_allowed(entry.rotation, rotations)
    best = int(angles.argmin())
    if angles[best] <= entry.tolerance.rotation + _ROUNDING:
        return
    text = Text(
        "{name} is turned {angle}° away from ({expected})",
        name=body.name,
        angle=f"{angles[best]:.1f}",
        expected=Series([Text("any") if v is None else f"{v:g}°" for v in entry.rotation or ()]),
    )
    yield Fault(
        body,
        text,
        expected=entry.rotation,
        actual=transforms.to_euler(rotations[best]).round(3).tolist(),
        unit="angle",
        marks=partial(_marks, inspection, body, rotations[best], allowed[best]),
    )


def _marks(inspection: Inspection, body: Body, actual: Array, allowed: Array) -> Marks:
    box = inspection.measures.extent(inspection.snapshot.parts_of(body.members), actual)
    if not np.isfinite(box).all():
        return Marks()
    origin = inspection.origin(body)
    own: Array = boxes.outline(box) - origin @ actual
    return Marks(lines=own @ actual.T + origin, wanted_lines=own @ allowed.T + origin)


CHECK = Check(
    id="rotation",
    title="Wrong Rotation",
    failure_type="misplaced",
    severity="error",
    finds=Text(
        "The world rotation differs from the entry's by more than allowed. Angles that give the "
        "same turn, such as 270° and -90°, are equal."
    ),
    why=Text("The task says which way the object is turned."),
    fix=Text("Set its rotation in the Item tab. A parent's rotation adds to it."),
    run=EachBody(lambda entry: entry.rotation, judge, misses),
)
