"""A finding's marks, made ready to draw. World space, in metres."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields

import numpy as np

from ...checks.base.inspection import Inspection
from ...common.text import Length, Text
from ...geometry import boxes
from ...geometry.arrays import Array, components
from ...report.finding import Finding, Marks

MOST_TRACED = 30_000
"""Of lines and triangles. More than this are easy to see without outlines and spots."""
SPECK = 0.02
"""Of its object's diagonal: a fault this small gets a dot."""
BRACKET = 0.2
"""Of each edge of a box."""
_SCATTER = (1.0, 2**0.5 * 1e2, 3**0.5 * 1e4)


@dataclass(frozen=True, slots=True)
class Label:
    at: Array
    text: object
    wanted: bool


@dataclass(frozen=True, eq=False)
class Shapes:
    points: Array
    lines: Array
    triangles: Array
    outlines: Array
    """Thin lines: around the triangles, or around an object that is at fault as a whole."""
    wanted_lines: Array

    def __len__(self) -> int:
        return sum(len(getattr(self, kind.name)) for kind in fields(self))


@dataclass(frozen=True, eq=False)
class Sketch:
    shapes: Shapes
    spots: Array
    """A box around each separate place at fault."""
    arrows: Array
    labels: list[Label]


def merged(many: Sequence[Shapes]) -> Shapes:
    return Shapes(*(np.concatenate([getattr(s, f.name) for s in many]) for f in fields(Shapes)))


def sketch(finding: Finding, inspection: Inspection, objects: list[int]) -> Sketch:
    """`objects` are its targets, as the snapshot numbers them."""
    with np.errstate(all="ignore"):
        given = finding.marks()
        marks = Marks(*(_finite(getattr(given, kind.name)) for kind in fields(Marks)))
        bounds = _finite(inspection.object_boxes[objects])
    points, wanted = marks.points, marks.wanted_lines
    # A wanted line that leaves the marked point shows the way to go.
    arrows = wanted[(wanted[:, 0] == points[0]).all(axis=1)][-1:] if len(points) else wanted[:0]
    outlines, spots = _traced(marks)
    if len(bounds):
        small = boxes.diagonals(spots) < SPECK * boxes.diagonals(bounds).max()
        points = np.concatenate([points, spots[small].mean(axis=1)])
    if len(bounds) and not (len(points) or len(marks.lines) or len(marks.triangles)):
        shapeless = boxes.diagonals(bounds) == 0
        points, outlines = bounds[shapeless, 0], _brackets(bounds[~shapeless])
        spots = bounds
    spots = np.concatenate([spots, np.stack([marks.points] * 2, axis=1)])
    if len(arrows):
        spots = np.sort(arrows, axis=1)
    shapes = Shapes(points, marks.lines, marks.triangles, outlines, wanted)
    return Sketch(shapes, spots, arrows, list(_labels(finding, marks, arrows)))


def _finite(shapes: Array) -> Array:
    return shapes[np.isfinite(shapes).all(axis=tuple(range(1, shapes.ndim)))]


def _brackets(bounds: Array) -> Array:
    edges = np.array([boxes.outline(box) for box in bounds]).reshape(-1, 2, 3)
    both_ways = np.concatenate([edges, edges[:, ::-1]])
    both_ways[:, 1] += (1 - BRACKET) * (both_ways[:, 0] - both_ways[:, 1])
    return both_ways


def _traced(marks: Marks) -> tuple[Array, Array]:
    """The border of the triangles, and a box around each connected piece of the marks."""
    if not 0 < len(marks.lines) + len(marks.triangles) <= MOST_TRACED:
        return marks.lines[:0], marks.lines[:0]
    sides = marks.triangles[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2, 3)
    ends = np.concatenate([sides, marks.lines]).reshape(-1, 3)
    # One number for each place: sorting those is many times quicker than sorting rows.
    _, first, vertex = np.unique(
        (ends * _SCATTER).sum(axis=1), return_index=True, return_inverse=True
    )
    low, high = np.sort(vertex.reshape(-1, 2), axis=1).T
    keys = (low * len(first) + high)[: len(sides)]
    _, side, uses = np.unique(keys, return_index=True, return_counts=True)
    piece, count = components(len(first), low, high)
    spots = boxes.unions(np.stack([ends[first]] * 2, axis=1), piece, count)
    return sides[side[uses == 1]], spots


def _labels(finding: Finding, marks: Marks, arrows: Array) -> Iterator[Label]:
    actual = finding.actual
    measured = isinstance(actual, float | np.floating) and actual > 0
    if len(arrows):
        start, end = arrows[0]
        if finding.check == "parent":
            if finding.other:
                yield Label(end, Text("Parent: {name}", name=finding.other), True)
        elif finding.unit == "angle":
            yield Label(start, f"{actual:.0f}°", False)
        else:
            length = float(actual if measured else np.linalg.norm(end - start))
            yield Label((start + end) / 2, Length(length), True)
    elif finding.check == "dimensions":
        yield from _sizes(marks)
    elif measured and finding.unit == "length" and len(marks.points):
        yield Label(marks.points[0], Length(float(actual)), False)


def _sizes(marks: Marks) -> Iterator[Label]:
    """Both lengths, on the edges of each axis along which the two boxes differ."""
    if not len(marks.lines) == len(marks.wanted_lines) > 0:
        return
    edges = np.stack([marks.lines, marks.wanted_lines])[:, [4, 10, 8]]  # two on top, one upright
    lengths = np.linalg.norm(edges[:, :, 1] - edges[:, :, 0], axis=2)
    for axis in np.flatnonzero(~np.isclose(lengths[0], lengths[1], rtol=0.005)):
        for wanted in 0, 1:
            length = Length(float(lengths[wanted, axis]))
            yield Label(edges[wanted, axis].mean(axis=0), length, bool(wanted))
