"""Whether two surfaces penetrate by more than a tolerance, and how deep.

A few probes settle deep overlaps. The other pairs get every place tried where the two surfaces
come close, since an overlap that no probe found must start at one, or hold a whole shell.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from . import boxes, triangles
from .arrays import Array, batches, cross, divide, dot, marked, norm, owners, ranges, unit
from .depth import Depths
from .forest import Forest
from .piercing import Crossings, sticking_out

_SMALL_PAIR = 700
"""Triangles. Up to here a full search costs little, and gives the better depth."""
_SAMPLES = 48
_WORTH_CLIMBING = 0.6
_PARALLEL = 0.9999
_ANCHORS_AT_A_TIME = 2**18


class Kind(IntEnum):
    APART = 0
    """Clear of each other, or only touching."""
    SUNK = 1
    THROUGH = 2
    BURIED = 3
    DUPLICATE = 4


@dataclass
class _Verdicts:
    kind: Array
    depth: Array
    point: Array
    inner: Array
    """For a buried pair, the side (0 or 1) that is inside."""


@dataclass(frozen=True, slots=True)
class Verdict:
    kind: Kind
    depth: float
    point: Array
    second_buried: bool


APART = Verdict(Kind.APART, 0, np.zeros(3), False)


def examine(
    forest: Forest, a: Array, b: Array, tolerance: Array, hollow_a: Array, hollow_b: Array
) -> list[Verdict]:
    """A hollow side is one that the other may stand in."""
    found = _Examination(forest, a, b, tolerance, np.array([hollow_a, hollow_b])).run()
    second = ((found.kind == Kind.BURIED) & (found.inner == 1)).tolist()
    rows = zip(found.kind.tolist(), found.depth.tolist(), found.point.T, second, strict=True)
    return [Verdict(Kind(row[0]), *row[1:]) if row[0] else APART for row in rows]


class _Examination:
    """Each pair makes two jobs: `a` in `b` at its own index, and `b` in `a` after all those."""

    def __init__(self, forest: Forest, a: Array, b: Array, tolerance: Array, hollow: Array) -> None:
        self.forest, self.a, self.b, self.count = forest, a, b, len(a)
        self.rounding = forest.rounding[a] + forest.rounding[b]
        self.tolerance = np.maximum(tolerance, 2 * self.rounding)
        x, y = np.append(a, b), np.append(b, a)
        self.depths = Depths(forest, x, y, forest.has_solid[y] & ~hollow[::-1].ravel())
        self.open = forest.has_open[a] | forest.has_open[b] | hollow.any(axis=0)
        self.crossings: list[Crossings] = []
        self.flush = np.zeros(self.count, bool)

    def _jobs(self, pairs: Array) -> Array:
        return np.append(pairs, pairs + self.count)

    def _deepest(self) -> Array:
        return self.depths.depth.reshape(2, -1).max(axis=0)

    def run(self) -> _Verdicts:
        forest, depths = self.forest, self.depths
        duplicate = self._duplicates()
        pairs = np.flatnonzero(~duplicate)
        depths.sample(self._jobs(pairs))
        small = forest.counts[self.a] + forest.counts[self.b] <= _SMALL_PAIR
        self._search(pairs[((self._deepest() <= self.tolerance) | small | self.open)[pairs]])
        depths.trade()
        floor = _WORTH_CLIMBING * np.maximum(self._deepest(), self.tolerance / 2)
        depths.climb(np.flatnonzero(depths.depth > np.tile(floor, 2)))
        deeper = depths.depth.reshape(2, -1).argmax(axis=0)
        job = np.arange(self.count) + deeper * self.count
        kind = np.where((depths.depth[job] > self.tolerance) | self.flush, Kind.SUNK, Kind.APART)
        found = _Verdicts(kind, depths.depth[job], depths.point[:, job], deeper)
        # Where surfaces coincide, no point is deep; what the two share is the thinner one's width.
        for pair in np.flatnonzero(duplicate | (self.flush & (found.depth <= self.tolerance))):
            pieces = (forest.corners(forest.leaves_of(side[pair])) for side in (self.a, self.b))
            found.depth[pair] = min(map(triangles.narrowest, pieces))
            found.point[:, pair] = depths.shared[pair].mean(axis=0)
        self._mark_buried(found)
        self._mark_piercing(found)
        found.kind[duplicate] = Kind.DUPLICATE
        return found

    def _surface_samples(self, jobs: Array) -> tuple[Array, Array, Array]:
        """Points all over `x`, each with its job's place in `jobs` and its distance from `y`."""
        x, y = self.depths.x[jobs], self.depths.y[jobs]
        at, leaves = self.forest.sample(x, self.forest.boxes[x], _SAMPLES)
        corners = self.forest.corners(leaves)
        at, points = np.tile(at, 2), np.concatenate([corners.mean(axis=0), corners[1]], axis=1)
        return at, points, norm(self.forest.nearest(y[at], points)[0] - points)

    def _duplicates(self) -> Array:
        bounds = self.forest.boxes
        offset = np.abs(bounds[self.a] - bounds[self.b]).max(axis=(1, 2))
        pairs = np.flatnonzero(offset <= self.tolerance)
        # Two sheets of paper in a stack lie within the tolerance of each other, too.
        thickness = np.array([self._thickness(piece) for piece in self.a[pairs]])
        limit = np.clip(thickness / 2, 2 * self.rounding[pairs], self.tolerance[pairs])
        at, _, distance = self._surface_samples(self._jobs(pairs))
        at %= max(len(pairs), 1)
        return marked(self.count, pairs[~marked(len(pairs), at[distance > limit[at]])])

    def _thickness(self, piece: int) -> float:
        leaves = self.forest.leaves_of(piece)
        corners = self.forest.corners(leaves[self.forest.solid[leaves]])
        normals = cross(corners[1] - corners[0], corners[2] - corners[0])
        volume = dot(corners[0] - self.forest.boxes[piece, 0, :, None], normals).sum() / 6
        return float(divide(4 * volume, norm(normals).sum()))

    def _search(self, pairs: Array) -> None:
        forest = self.forest
        self._probe_each_shell(self._jobs(pairs))
        for at, *leaves in forest.close_pairs(self.a[pairs], self.b[pairs], self.tolerance[pairs]):
            pair = pairs[at]
            corners = [forest.corners(own) for own in leaves]
            cuts = triangles.cut(corners[0], corners[1], self.rounding[pair])
            seeds = [self._seeds(side, pair, leaves, corners[side], cuts) for side in (0, 1)]
            self.depths.probe(*(np.concatenate(each, axis=-1) for each in zip(*seeds, strict=True)))
            self._probe_flush_faces(pair, leaves, corners, cuts)
            promise = np.minimum(cuts.straddle(0), cuts.straddle(1))
            met = np.flatnonzero(cuts.length > 0)
            solid = forest.solid[leaves] & self.depths.solid.reshape(2, -1)[::-1, pair]
            found = Crossings(pair, cuts.middle, np.array(cuts.normals), solid, promise)
            self.crossings.append(found.take(met).most_promising())

    def _probe_each_shell(self, jobs: Array) -> None:
        forest, jobs = self.forest, jobs[self.depths.solid[jobs]]
        first = np.searchsorted(forest.anchors, forest.first)
        x = self.depths.x[jobs]
        counts = first[x + 1] - first[x]
        for span in batches(counts, _ANCHORS_AT_A_TIME):
            leaves = forest.anchors[ranges(first[x[span]], counts[span])]
            points = forest.corners(leaves).mean(axis=0)
            self.depths.probe(jobs[span][owners(counts[span])], points, leaves)

    def _seeds(
        self, side: int, pair: Array, leaves: list[Array], corners: Array, cuts: triangles.Cuts
    ) -> tuple[Array, Array, Array]:
        """Points of one side's triangles that may lie deep behind the other's."""
        job, leaf, heights = pair + side * self.count, leaves[side], cuts.heights[side]
        tolerance, behind = self.tolerance[pair], -heights.min(axis=0)
        matters = self.depths.solid[job] & self.forest.solid[leaves[1 - side]]
        matters &= (behind > tolerance / 2) & (heights.max(axis=0) >= -2 * tolerance)
        chosen = np.flatnonzero(matters)
        chosen = chosen[np.argsort(leaf[chosen], kind="stable")]
        verts = self.forest.verts[heights[:, chosen].argmin(axis=0), leaf[chosen]]
        _, by_vert = np.unique(job[chosen] * self.forest.xyz.shape[1] + verts, return_index=True)
        _, by_leaf = np.unique(job[chosen] * self.forest.leaves + leaf[chosen], return_index=True)
        at = [chosen[by_vert], chosen[by_leaf]]
        points = [self.forest.xyz[:, verts[by_vert]], corners[..., at[1]].mean(axis=0)]
        # A large triangle may dip into the solid far from its corners and its centre.
        cut = chosen[(cuts.length[chosen] > 0) & (behind[chosen] > tolerance[chosen])]
        own, other = cuts.normals[side][:, cut], cuts.normals[1 - side][:, cut]
        downhill = cross(cross(other, own), own)
        per_depth = divide(unit(downhill), norm(downhill))
        for depth in 1.5 * tolerance[cut], np.minimum(behind[cut], cuts.length[cut]) / 2:
            target = cuts.middle[:, cut] + per_depth * depth
            at.append(cut)
            points.append(triangles.closest_points(corners[..., cut], target))
        every = np.concatenate(at)
        return job[every], np.concatenate(points, axis=1), leaf[every]

    def _probe_flush_faces(
        self, pair: Array, leaves: list[Array], corners: list[Array], cuts: triangles.Cuts
    ) -> None:
        """Solids whose faces coincide and look the same way share the space behind them."""
        forest, solid = self.forest, self.depths.solid.reshape(2, -1).all(axis=0)
        flush = (dot(*cuts.normals) > _PARALLEL) & forest.solid[leaves[0]] & forest.solid[leaves[1]]
        flush &= (self._deepest() <= self.tolerance)[pair]  # a deep pair needs no more proof
        flush &= solid[pair] & (np.abs(cuts.heights[0]).max(axis=0) <= self.tolerance[pair] / 10)
        if not len(at := np.flatnonzero(flush)):
            return
        on_a = triangles.closest_points(corners[0][..., at], corners[1][..., at].mean(axis=0))
        on_b = triangles.closest_points(corners[1][..., at], corners[0][..., at].mean(axis=0))
        pair, normal, step = pair[at], cuts.normals[0][:, at], 0.6 * self.tolerance[pair[at]]
        centre = (on_a + on_b) / 2 - 2 * step * normal
        along = unit(corners[0][1][:, at] - corners[0][0][:, at])
        aside = cross(normal, along)
        left = np.arange(len(at))
        for way in along + aside, along - aside, aside - along, -along - aside, normal:
            for pieces in self.a, self.b:
                points = (centre + step * way)[:, left]
                left = left[forest.encloses(pieces[pair[left]], points)]
        self.flush[pair[left]] = True

    def _mark_buried(self, found: _Verdicts) -> None:
        depths, tolerance = self.depths, np.tile(self.tolerance, 2)
        within = boxes.holds(self.forest.boxes[depths.y], self.forest.boxes[depths.x], tolerance)
        jobs = np.flatnonzero(within & depths.solid & np.tile(found.kind == Kind.SUNK, 2))
        at, points, distance = self._surface_samples(jobs)
        outside = ~self.forest.encloses(depths.y[jobs[at]], points) & (
            distance > tolerance[jobs[at]]
        )
        side, pair = np.divmod(jobs[~marked(len(jobs), at[outside])], self.count)
        found.kind[pair], found.inner[pair] = Kind.BURIED, side

    def _mark_piercing(self, found: _Verdicts) -> None:
        if not self.crossings:
            return
        crossings = Crossings.joined(self.crossings)
        undecided = (found.kind == Kind.APART) | (self.open & (found.kind == Kind.SUNK))
        crossings = crossings.take(np.flatnonzero(undecided[crossings.pair]))
        depth, point = sticking_out(self.forest, self.a, self.b, self.tolerance, crossings)
        through = (depth > self.tolerance) & (depth > 1.05 * found.depth)
        found.kind[through], found.depth[through] = Kind.THROUGH, depth[through]
        found.point[:, through] = point[:, through]


def crossing_lines(forest: Forest, a: Array, b: Array) -> Array:
    """Where the pairs' surfaces cut each other, as rows of two points."""
    lines = [np.empty((0, 2, 3))]
    rounding = forest.rounding[a] + forest.rounding[b]
    for pair, leaf_a, leaf_b in forest.close_pairs(a, b, np.zeros(len(a))):
        cuts = triangles.cut(forest.corners(leaf_a), forest.corners(leaf_b), rounding[pair])
        met = cuts.length > 0
        start = cuts.start[:, met]
        lines.append(np.stack([start.T, (start + cuts.direction[:, met] * cuts.length[met]).T], 1))
    return np.concatenate(lines)
