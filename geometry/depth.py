"""How far one surface reaches inside another solid."""

import numpy as np

from . import boxes, triangles
from .arrays import Array, cross, dot, run_starts, scramble, unit
from .forest import Forest

_SAMPLES = 24
_CLIMBS = 7
_STRIDE_SHRINKS = 0.5
_SHORTEST_STRIDE = 0.12
_PROGRESS = 1.02
_BEARINGS = np.radians([0, 75, -75])


class Depths:
    """For each job, the deepest point found so far of piece `x`'s surface in piece `y`'s solid.

    The second half of the jobs mirrors the first. Every depth belongs to a real point,
    so none is ever overstated.
    """

    def __init__(self, forest: Forest, x: Array, y: Array, solid: Array) -> None:
        self.forest, self.x, self.y = forest, x, y
        self.solid = solid
        """Whether `y` has an inside, for this job."""
        self.shared = boxes.shared(forest.boxes[x], forest.boxes[y])
        self._reach = boxes.grown(forest.boxes[y], 4 * forest.rounding[y]).transpose(1, 2, 0).copy()
        self.depth = np.zeros(len(x))
        self.point, self.way_out = np.zeros((2, 3, len(x)))
        self.leaf, self.exit_leaf = np.zeros((2, len(x)), np.intp)

    def probe(self, job: Array, points: Array, leaves: Array) -> None:
        """Try these points, which lie on those leaves."""
        # No point lies deeper in a solid than in the solid's box.
        low, high = self._reach.take(job, axis=2)
        deepest = np.minimum(points - low, high - points).min(axis=0)
        asked = np.flatnonzero(self.solid[job] & (deepest >= self.depth[job]))
        inside = asked[self.forest.encloses(self.y[job[asked]], points[:, asked])]
        job, points, leaves = job[inside], points[:, inside], leaves[inside]
        nearest, exits = self.forest.nearest(self.y[job], points, beyond=self.depth[job])
        way_out = nearest - points
        depth = np.nan_to_num(np.sqrt(dot(way_out, way_out)))
        # Ties go by place, so that no result depends on which pairs were searched together.
        tie = scramble(points) + leaves
        order = np.lexsort((tie, -depth, job))
        won = order[run_starts(job[order])]
        known, known_tie = (
            self.depth[job[won]],
            scramble(self.point[:, job[won]]) + self.leaf[job[won]],
        )
        won = won[(depth[won] > known) | ((depth[won] == known) & (tie[won] < known_tie))]
        at = job[won]
        self.depth[at], self.leaf[at], self.exit_leaf[at] = depth[won], leaves[won], exits[won]
        self.point[:, at], self.way_out[:, at] = points[:, won], way_out[:, won]

    def sample(self, jobs: Array) -> None:
        """Try a few points spread over the shared box. That finds most deep overlaps."""
        jobs = jobs[self.solid[jobs]]
        at, leaves = self.forest.sample(self.x[jobs], self.shared[jobs], _SAMPLES)
        centres = self.shared[jobs].mean(axis=1).T[:, at]
        self.probe(jobs[at], triangles.closest_points(self.forest.corners(leaves), centres), leaves)

    def trade(self) -> None:
        """One side's way out ends on the other's surface, often near its deepest point too."""
        jobs = np.flatnonzero(self.depth)
        other = (jobs + len(self.x) // 2) % len(self.x)
        self.probe(other, (self.point + self.way_out)[:, jobs], self.exit_leaf[jobs])

    def climb(self, jobs: Array) -> None:
        """Walk over `x`'s surface away from `y`'s, in ever shorter strides."""
        stride = np.minimum(boxes.diagonals(self.shared[jobs]) / 4, 2 * self.depth[jobs])
        for _ in range(_CLIMBS):
            # Near the top, a stride gains far less depth than its length.
            worth = stride > _SHORTEST_STRIDE * self.depth[jobs]
            if not worth.any():
                return
            jobs, stride = jobs[worth], stride[worth]
            job = np.tile(jobs, len(_BEARINGS))
            corners = self.forest.corners(self.leaf[jobs])
            normal = triangles.normals(corners)
            # On a level stretch no way is uphill, so an edge of the triangle gives the bearing.
            uphill = 1e-4 * unit(corners[1] - corners[0]) - unit(self.way_out[:, jobs])
            ahead = unit(uphill - normal * dot(uphill, normal))
            aside = cross(normal, ahead)
            steps = [ahead * np.cos(bearing) + aside * np.sin(bearing) for bearing in _BEARINGS]
            tried = np.concatenate([self.point[:, jobs] + stride * step for step in steps], axis=1)
            before = self.depth[jobs]
            self.probe(job, *self.forest.nearest(self.x[job], tried))
            stride = stride * np.where(self.depth[jobs] > _PROGRESS * before, 1, _STRIDE_SHRINKS)
