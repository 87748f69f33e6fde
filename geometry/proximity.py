"""Gaps between surfaces: the shortest one, and the one straight down."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from . import boxes, triangles
from .arrays import Array, best, dot, lower_to, norm
from .forest import Forest

_TRIED_FIRST = 4
_PLUMB_LINES = 32
_SLOPE = 0.02
"""A face steeper than this (the height of its normal) carries nothing."""

Gap = tuple[float, Array]
"""Its length, or infinity if none was found, and its two ends."""


@dataclass
class Gaps:
    """For each pair, the least gap found (or infinity), and its two ends."""

    length: Array
    ends: Array
    """Shape (2, 3, n)."""

    @staticmethod
    def unknown(count: int) -> "Gaps":
        return Gaps(np.full(count, np.inf), np.zeros((2, 3, count)))

    def each(self) -> list[Gap]:
        return list(zip(self.length.tolist(), self.ends.transpose(2, 0, 1), strict=True))

    def offer_each(self, pair: Array, found: list[Gap]) -> None:
        if found:
            lengths, ends = zip(*found, strict=True)
            self.offer(pair, np.array(lengths), np.stack(ends, axis=-1))

    def offer(self, pair: Array, length: Array, ends: Array) -> None:
        won = best(pair, -length)
        won = won[length[won] < self.length[pair[won]]]
        self.length[pair[won]], self.ends[..., pair[won]] = length[won], ends[..., won]


def _likeliest_first(pair: Array, least: Array, matters: Callable[[], Array]) -> Iterator[Array]:
    """The few most promising of each pair, then those of the rest that could still be better."""
    first = best(pair, -least, _TRIED_FIRST)
    yield first
    rest = matters()
    rest[first] = False
    yield np.flatnonzero(rest)


def shortest_gaps(forest: Forest, a: Array, b: Array, within: Array, enough: Array) -> list[Gap]:
    """Gaps over `within` aren't looked for, and any gap under `enough` ends a pair's search."""
    gaps, bound = Gaps.unknown(len(a)), within.astype(float)
    slack = forest.rounding[a] + forest.rounding[b]

    def least(i: Array, j: Array) -> Array:
        return norm(np.maximum(forest.gaps(i, j), 0))

    def matters(pair: Array, least: Array) -> Array:
        # Parallel dense surfaces have countless equally short gaps. One of them will do.
        known = gaps.length[pair]
        limit = np.minimum(bound[pair] + slack[pair], known - slack[pair])
        return least <= np.where(known > enough[pair], limit, -1)

    def keep(pair: Array, i: Array, j: Array) -> Array:
        away = forest.xyz[:, forest.landmark[np.atleast_2d(i)]]
        away = away - forest.xyz[:, forest.landmark[np.atleast_2d(j)]]
        lower_to(bound, pair, np.sqrt(dot(away, away).min(axis=0)))
        return matters(pair, least(i, j))

    for pair, i, j in forest.pairs(a, b, keep):
        (floor,) = least(i, j)
        for at in _likeliest_first(pair, floor, lambda: matters(pair, floor)):  # noqa: B023
            ends = triangles.nearest_between(forest.corners(i[at]), forest.corners(j[at]))
            gaps.offer(pair[at], norm(ends[0] - ends[1]), np.array(ends))
    return gaps.each()


def touches(forest: Forest, a: Array, b: Array, tolerance: Array) -> list[bool]:
    limit = tolerance + forest.rounding[a] + forest.rounding[b]
    found = shortest_gaps(forest, a, b, limit, limit)
    return [gap <= most for (gap, _), most in zip(found, limit.tolist(), strict=True)]


def drops(forest: Forest, upper: Array, lower: Array, sunk: Array, within: Array) -> list[Gap]:
    """How far each upper piece can fall before the lower one carries it.

    A surface up to `sunk` above the piece's underside still counts, as a negative gap.
    """
    gaps = Gaps.unknown(len(upper))
    slack = forest.rounding[upper] + forest.rounding[lower]
    bound = np.minimum(within, _plumbed(forest, upper, lower, sunk))
    low, high = forest.low, forest.high

    def matters(pair: Array, least: Array) -> Array:
        known = gaps.length[pair]
        limit = np.minimum(bound[pair] + slack[pair], known - slack[pair])
        return least <= limit

    def keep(pair: Array, i: Array, j: Array) -> Array:
        in_line = forest.gaps(i, j)[:2].max(axis=0) <= 0
        not_above = high[2].take(i) - low[2].take(j) >= -(sunk + slack)[pair]
        return in_line & not_above & matters(pair, low[2].take(i) - high[2].take(j))

    for pair, i, j in forest.pairs(upper, lower, keep):
        bearing = _bears(forest, i, -1) & _bears(forest, j, 1)
        pair, i, j = pair[bearing], i[bearing], j[bearing]
        floor = low[2, i] - high[2, j]
        for at in _likeliest_first(pair, floor, lambda: matters(pair, floor)):  # noqa: B023
            points, heights = triangles.drops(forest.corners(i[at]), forest.corners(j[at]))
            heights = np.where(heights >= -(sunk + slack)[pair[at]], heights, np.inf)
            which, each = heights.argmin(axis=0), np.arange(len(at))
            top, height = points[which, :, each].T, heights[which, each]
            foot = top - np.array([[0], [0], [1]]) * np.where(np.isfinite(height), height, 0)
            gaps.offer(pair[at], height, np.array([top, foot]))
    return gaps.each()


def _bears(forest: Forest, leaves: Array, way: int) -> Array:
    """Whether a face looks that way along Z. An open surface looks both ways."""
    height = triangles.normals(forest.corners(leaves))[2]
    return np.where(forest.solid[leaves], way * height, np.abs(height)) > _SLOPE


def _plumbed(forest: Forest, upper: Array, lower: Array, sunk: Array) -> Array:
    """A first bound on the drop, from a few lines let down from the upper piece."""
    column = boxes.shared(forest.boxes[upper], forest.boxes[lower])
    column[:, :, 2] = forest.boxes[upper, :, 2]
    pair, leaves = forest.sample(upper, column, _PLUMB_LINES)
    down = _bears(forest, leaves, -1)
    pair, points = pair[down], forest.corners(leaves[down]).mean(axis=0)
    bound = np.full(len(upper), np.inf)
    for at, leaf, _, distance in forest.hits(lower[pair], points, 2):
        carries = (distance <= sunk[pair[at]]) & _bears(forest, leaf, 1)
        lower_to(bound, pair[at[carries]], -distance[carries])
    return bound
