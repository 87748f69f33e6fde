"""Gaps between sets of parts, measured on their surfaces. Many questions are answered together."""

from collections.abc import Sequence

import numpy as np

from ..geometry import boxes, proximity, transforms
from ..geometry.arrays import NOTHING, Array, marked, norm, owners, places_in_runs
from ..geometry.penetration import APART, examine
from ..geometry.proximity import Gaps
from .surfaces import Surfaces

_NEAREST_FIRST = 4
_FEW_PAIRS = 1024

PartSets = Sequence[tuple[Array, Array]]
"""For each question, the parts of one side and the parts of the other."""


def _pairs(surfaces: Surfaces, sets: PartSets, margins: Array) -> tuple[Array, Array, Array]:
    """Question and both parts, where the first's box, widened by the margins, meets the other's."""
    part_boxes, usable = surfaces.measures.part_boxes, surfaces.triangle_counts > 0
    found = []
    for (a, b), margin in zip(sets, margins, strict=True):
        if len(a) * len(b) <= _FEW_PAIRS:
            found.append((a.repeat(len(b)), b[None].repeat(len(a), axis=0).ravel()))
        else:
            i, j = boxes.meeting(part_boxes[a] + margin, part_boxes[b])
            found.append((a[i], b[j]))
    question = owners(np.array([len(a) for a, _ in found], np.intp))
    a, b = np.concatenate([(NOTHING, NOTHING), *found], axis=1)
    meet = boxes.reach(part_boxes[a] + margins[question], part_boxes[b]).min(axis=1) >= 0
    keep = meet & usable[a] & usable[b]
    return question[keep], a[keep], b[keep]


def _nearest_first(question: Array, least: Array) -> list[Array]:
    """Two rounds of pairs, so that what the first finds can rule out most of the second."""
    order = np.lexsort((least, question))
    early = places_in_runs(question[order])[0] < _NEAREST_FIRST
    return [order[early], order[~early]]


def shortest(surfaces: Surfaces, sets: PartSets) -> Gaps:
    part_boxes = surfaces.measures.part_boxes
    limits = np.array([_furthest_possible(part_boxes[a], part_boxes[b]) for a, b in sets])
    question, a, b = _pairs(surfaces, sets, boxes.grown(np.zeros((2, 3)), limits))
    least, gaps = boxes.gaps(part_boxes[a], part_boxes[b]), Gaps.unknown(len(sets))
    for pairs in _nearest_first(question, least):
        pairs = pairs[least[pairs] < gaps.length[question[pairs]]]
        asked = question[pairs]
        settings = limits[asked], np.zeros(len(pairs))
        gaps.offer_each(asked, surfaces.ask(proximity.shortest_gaps, a[pairs], b[pairs], *settings))
    return gaps


def _furthest_possible(a: Array, b: Array) -> float:
    """Two near parts' boxes together bound the gap between the sets."""
    one = a[np.argmin(boxes.gaps(a, boxes.union(b)))]
    other = b[np.argmin(boxes.gaps(b, one))]
    return float(boxes.diagonals(boxes.union(np.array([one, other]))))


def from_points(surfaces: Surfaces, points: Array, sets: Sequence[Array]) -> Gaps:
    """From each point (a row) to its set of parts."""
    part_boxes, gaps = surfaces.measures.part_boxes, Gaps.unknown(len(sets))
    near = []
    for point, parts in zip(points, sets, strict=True):
        spot = np.array([[point, point]])
        near.append(
            parts[
                boxes.gaps(part_boxes[parts], spot) <= _furthest_possible(spot, part_boxes[parts])
            ]
        )
    question, parts = (
        owners(np.array(list(map(len, near)), np.intp)),
        np.concatenate([NOTHING, *near]),
    )
    for at, forest, pieces, _ in surfaces.in_batches(parts, parts):
        start = points[question[at]].T
        end, _ = forest.nearest(pieces, start)
        gaps.offer(question[at], norm(end - start), np.array([start, end]))
    return gaps


def drops(surfaces: Surfaces, sets: PartSets, sunk: Array, within: Array) -> Gaps:
    """How far each first set can fall before the second carries it. See `proximity.drops`."""
    return landings(surfaces, sets, sunk, within)[0]


def landings(surfaces: Surfaces, sets: PartSets, sunk: Array, within: Array) -> tuple[Gaps, Array]:
    """As `drops`, with the part that ends each finite fall."""
    landing = np.zeros(len(sets), np.intp)
    part_boxes = surfaces.measures.part_boxes
    margins = np.zeros((len(sets), 2, 3))
    margins[:, 0, 2], margins[:, 1, 2] = -np.minimum(within, 1e12), sunk
    question, a, b = _pairs(surfaces, sets, margins)
    least, gaps = part_boxes[a, 0, 2] - part_boxes[b, 1, 2], Gaps.unknown(len(sets))
    for pairs in _nearest_first(question, least):
        pairs = pairs[least[pairs] < gaps.length[question[pairs]]]
        asked = question[pairs]
        settings = sunk[asked], np.minimum(within, gaps.length)[asked]
        found = surfaces.ask(proximity.drops, a[pairs], b[pairs], *settings)
        gaps.offer_each(asked, found)
        won = np.array([length for length, _ in found]) == gaps.length[asked]
        landing[asked[won]] = b[pairs[won]]
    gaps.length[gaps.length > within] = np.inf
    return gaps, landing


def penetrating(surfaces: Surfaces, sets: PartSets, tolerance: Array) -> Array:
    question, a, b = _pairs(surfaces, sets, np.zeros((len(sets), 2, 3)))
    solid = np.zeros(len(a), bool)
    verdicts = surfaces.ask(examine, a, b, tolerance[question], solid, solid)
    return marked(len(sets), question[np.array([v is not APART for v in verdicts], bool)])


def walls_around(surfaces: Surfaces, points: Array, sets: Sequence[Array]) -> Array:
    """For each point, axis and way along it: whether a line that way meets the set's surface."""
    question = owners(np.array(list(map(len, sets)), np.intp))
    parts = np.concatenate([NOTHING, *sets])
    walls = np.zeros((len(sets), 3, 2), bool)
    for at, forest, pieces, _ in surfaces.in_batches(parts, parts):
        for axis in range(3):
            for hit, _, _, distance in forest.hits(pieces, points[question[at]].T, axis):
                walls[question[at[hit]], axis, (distance > 0).astype(np.intp)] = True
    return walls


def triangles_across(surfaces: Surfaces, parts: Array, height: float) -> Array:
    """The corners of the parts' triangles that reach this height."""
    low, high = surfaces.measures.part_boxes[parts, :, 2].T
    parts, found = parts[(low <= height) & (height <= high)], [np.empty((3, 3, 0))]
    for _, forest, pieces, _ in surfaces.in_batches(parts, parts):
        level = forest.boxes[pieces]
        level[:, :, 2] = height
        found.append(forest.corners(forest.sample(pieces, level, forest.leaves)[1]))
    return np.concatenate(found, axis=2)


def lowest_point(surfaces: Surfaces, parts: Array) -> Array:
    part = parts[np.argmin(surfaces.measures.part_boxes[parts, 0, 2])]
    matrix, points = surfaces.snapshot.parts.matrix[part], surfaces.snapshot.mesh_of(part).positions
    return transforms.apply(matrix, points[np.argmin(points @ matrix[2, :3])])
