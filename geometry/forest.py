"""Trees of boxes over many surfaces, searched for many queries at once.

Blender's BVHTree answers one query per Python call and is slow to build from arrays. Here all
queries descend together, a level at a time, so the cost per query is a few array elements.
"""

from collections.abc import Callable, Iterator

import numpy as np

from . import triangles
from .arrays import (
    BLOCK,
    NOTHING,
    Array,
    blocks,
    dot,
    lower_to,
    marked,
    offsets,
    owners,
    ranges,
    run_starts,
    spread,
)

FAN_OUT = 4
ROUNDING = 3e-7
"""Of a coordinate: what 32-bit boxes and Blender's own transforms may be off by."""
_SIBLINGS = np.arange(FAN_OUT)[:, None]
_FRONTIER = 2**13
_CELLS = 1024
_SPREAD_BITS = np.sum([((np.arange(_CELLS) >> bit) & 1) << (3 * bit) for bit in range(10)], axis=0)
# A line along an axis would often run exactly through a modelled edge.
_NUDGE = np.array([[0.7548776662], [0.5698402910], [0.3247179572]]) * 1e-3

PairTest = Callable[[Array, Array, Array], Array]
"""(query (n), nodes, other nodes) to a mask. The nodes may have shape (FAN_OUT, n)."""


class Forest:
    """One tree for each piece: a run of triangles. The first nodes are the triangles themselves."""

    def __init__(
        self, xyz: Array, verts: Array, counts: Array, solid: Array, anchors: Array = NOTHING
    ) -> None:
        """`verts` is (3, n), piece after piece, none empty. `solid` marks the faces of solids,
        and `anchors` lists a triangle of each shell."""
        self.xyz = xyz
        self.counts = counts
        coarse = self.coarse = xyz.astype(np.float32)
        padded = -(-counts // FAN_OUT) * FAN_OUT
        self.first = offsets(padded)
        self.leaves = int(self.first[-1])
        real = ranges(self.first[:-1], counts)
        self.source = np.repeat(offsets(counts)[:-1].astype(np.int32), padded)
        """Which of the given triangles each leaf is."""
        self.source[real] = _spatial_order(coarse, verts, counts)
        self.verts = verts.take(self.source, axis=1)
        self.solid = solid.take(self.source)
        self.anchors = real[marked(len(solid), anchors)[self.source[real]]]
        solids = np.add.reduceat(solid, offsets(counts)[:-1], dtype=np.intp)
        self.has_solid, self.has_open = solids > 0, solids < counts
        self._grow(coarse, padded)
        self.boxes = np.stack([self.low[:, self.root].T, self.high[:, self.root].T], 1).astype(
            float
        )
        self.rounding = np.abs(self.boxes).max(axis=(1, 2)) * ROUNDING

    def _grow(self, coarse: Array, padded: Array) -> None:
        room = self.leaves + self.leaves // (FAN_OUT - 1) + 2 * FAN_OUT * 16 * len(padded)
        self.low, self.high = np.empty((2, 3, room), np.float32)
        self.child = np.zeros(room, np.int32)
        self.landmark = np.zeros(room, np.int32)
        """A vertex of the surface within each node."""
        self.landmark[: self.leaves] = self.verts[1]
        for span in blocks(self.leaves):
            a, b, c = (coarse.take(corner[span], axis=1) for corner in self.verts)
            np.minimum(np.minimum(a, b), c, out=self.low[:, span])
            np.maximum(np.maximum(a, b), c, out=self.high[:, span])
        self.root = np.empty(len(padded), np.intp)
        pieces, counts, start = np.arange(len(padded)), self.counts, 0
        first = self.first
        while len(pieces):
            end = start + first[-1]
            unused = start + ranges(first[:-1] + counts, np.diff(first) - counts)
            self.low[:, unused], self.high[:, unused] = np.inf, -np.inf
            self.landmark[unused] = self.landmark[unused - (unused - start) % FAN_OUT]
            counts = np.diff(first) // FAN_OUT
            done = counts == 1
            first = offsets(-(-counts[~done] // FAN_OUT) * FAN_OUT)
            # Finished trees put their roots after the next level, in a block of their own.
            begin = np.empty(len(counts), np.intp)
            begin[~done] = end + first[:-1]
            begin[done] = self.root[pieces[done]] = room - 1 - pieces[done]
            parents = ranges(begin, counts)
            self.child[parents] = np.arange(start, end, FAN_OUT)
            self.landmark[parents] = self.landmark[start + FAN_OUT // 2 : end : FAN_OUT]
            for bound, merge in (self.low, np.minimum), (self.high, np.maximum):
                for row in bound:
                    halves = merge(row[start:end:2], row[start + 1 : end : 2])
                    row[parents] = merge(halves[::2], halves[1::2])
            pieces, counts, start = pieces[~done], counts[~done], end

    def corners(self, leaves: Array) -> Array:
        return self.xyz.take(self.verts.take(leaves, axis=1), axis=1).transpose(1, 0, 2)

    def leaves_of(self, piece: int) -> Array:
        return np.arange(self.first[piece], self.first[piece] + self.counts[piece])

    def _descend(
        self, pieces: Array, keep: Callable[[Array, Array], Array], most: int = 0
    ) -> Iterator[tuple[Array, Array]]:
        """The (query, leaf) pairs that `keep` lets through. A query's leaves come together."""
        stack = [(np.arange(len(pieces)), self.root[pieces])]
        while stack:
            query, node = stack.pop()
            if len(query) > _FRONTIER and query[0] != query[-1]:
                starts = run_starts(query)
                half = starts[len(starts) // 2]
                stack += [(query[half:], node[half:]), (query[:half], node[:half])]
                continue
            child = self.child.take(node)
            kept = np.flatnonzero(keep(query, child + _SIBLINGS).T)
            at = kept // FAN_OUT
            query, node = query.take(at), child.take(at) + (kept - at * FAN_OUT)
            if most:
                few = spread(query, most)
                query, node = query[few], node[few]
            leaf = node < self.leaves
            if leaf.all():
                yield query, node
                continue
            if leaf.any():
                yield query[leaf], node[leaf]
                query, node = query[~leaf], node[~leaf]
            stack.append((query, node))

    def nearest(
        self, pieces: Array, points: Array, beyond: Array | None = None
    ) -> tuple[Array, Array]:
        """The closest point of each piece to each point, and the leaf that it lies on.

        A search may give up, with NaN, once the surface is known to be nearer than `beyond`.
        """
        bound = np.full(len(pieces), np.inf, np.float32)
        slack = (4 * self.rounding[pieces]).astype(np.float32)
        coarse = points.astype(np.float32)

        def keep(query: Array, node: Array) -> Array:
            landmark = self.landmark.take(node).astype(np.intp)
            furthest, least = np.zeros((2, *node.shape), np.float32)
            for axis in range(3):
                at = coarse[axis].take(query)
                away = self.coarse[axis].take(landmark) - at
                furthest += away * away
                gap = np.maximum(self.low[axis].take(node) - at, at - self.high[axis].take(node))
                np.maximum(gap, 0, out=gap)
                least += gap * gap
            lower_to(bound, query, np.sqrt(furthest.min(axis=0)))
            reach = bound.take(query) * 1.00001 + slack.take(query)
            if beyond is not None:
                reach[reach < beyond.take(query)] = -1
            return least <= reach * np.abs(reach)

        closest, leaves = np.full_like(points, np.nan), np.zeros(len(pieces), np.intp)
        for query, leaf in self._descend(pieces, keep):
            at = points.take(query, axis=1)
            found = triangles.closest_points(self.corners(leaf), at)
            distance = dot(found - at, found - at)
            starts = run_starts(query)
            least = np.minimum.reduceat(distance, starts) if len(starts) else distance
            won = np.flatnonzero(distance == np.repeat(least, np.diff(starts, append=len(query))))
            closest[:, query[won]], leaves[query[won]] = found[:, won], leaf[won]
        return closest, leaves

    def hits(self, pieces: Array, points: Array, axis: int) -> Iterator[tuple[Array, ...]]:
        """Where the line through each point meets its piece: query, leaf, facing, distance."""
        points = points + _NUDGE * self.rounding[pieces]
        coarse = points.astype(np.float32)
        across = (axis + 1) % 3, (axis + 2) % 3

        def keep(query: Array, node: Array) -> Array:
            met = np.ones(node.shape, bool)
            for other in across:
                at = coarse[other].take(query)
                met &= (self.low[other].take(node) <= at) & (at <= self.high[other].take(node))
            return met

        for query, leaf in self._descend(pieces, keep):
            facing, distance = triangles.pierce(self.corners(leaf), points[:, query], axis)
            hit = np.flatnonzero(facing)
            yield query[hit], leaf[hit], facing[hit], distance[hit]

    def encloses(self, pieces: Array, points: Array) -> Array:
        """Whether each point is in its piece's solid: more faces above it look up than down."""
        box = self.boxes[pieces].T
        asked = np.flatnonzero(((box[:, 0] <= points) & (points <= box[:, 1])).all(axis=0))
        winding = np.zeros(len(pieces), np.intp)
        for query, leaf, facing, distance in self.hits(pieces[asked], points[:, asked], 2):
            if len(query):
                starts = run_starts(query)
                turns = facing * (self.solid[leaf] & (distance > 0))
                winding[asked[query[starts]]] = np.add.reduceat(turns, starts, dtype=np.intp)
        return winding > 0

    def sample(self, pieces: Array, boxes: Array, most: int) -> tuple[Array, Array]:
        """Up to `most` leaves of each piece, spread over those that reach into its box."""
        low, high = boxes.transpose(1, 2, 0).astype(np.float32)

        def keep(query: Array, node: Array) -> Array:
            met = self.low.take(node, axis=1) <= high.take(query, axis=1)[:, None]
            met &= self.high.take(node, axis=1) >= low.take(query, axis=1)[:, None]
            return met.all(axis=0)

        found = [(NOTHING, NOTHING), *self._descend(pieces, keep, most)]
        query, leaf = np.concatenate(found, axis=1)
        return query, leaf

    def gaps(self, a: Array, b: Array) -> Array:
        """Per axis, the space between two nodes' boxes. Negative where they overlap."""
        a, b = np.atleast_2d(a), np.atleast_2d(b)
        low, high = self.low, self.high
        return np.maximum(low.take(a, 1) - high.take(b, 1), low.take(b, 1) - high.take(a, 1))

    def pairs(self, a: Array, b: Array, keep: PairTest) -> Iterator[tuple[Array, Array, Array]]:
        """The (query, leaf of a, leaf of b) that `keep` lets through, a batch at a time."""
        stack = [np.array([np.arange(len(a)), self.root[a], self.root[b]])]
        while stack:
            front = stack.pop()
            if front.shape[1] > _FRONTIER:
                stack += np.array_split(front, -(-front.shape[1] // _FRONTIER), axis=1)[::-1]
                continue
            size_a, size_b = (self._size(nodes) for nodes in front[1:])
            opened = []
            for side, chosen in (1, size_a >= size_b), (2, size_a < size_b):
                own = front.compress(chosen, axis=1)
                child = self.child.take(own[side])
                nodes = (child + _SIBLINGS, own[2]) if side == 1 else (own[1], child + _SIBLINGS)
                kept = np.flatnonzero(keep(own[0], *nodes).T)
                at = kept // FAN_OUT
                own = own.take(at, axis=1)
                own[side] = child.take(at) + (kept - at * FAN_OUT)
                opened.append(own)
            front = np.concatenate(opened, axis=1)
            done = np.maximum(front[1], front[2]) < self.leaves
            if done.any():
                query, leaf_a, leaf_b = front.compress(done, axis=1)
                yield query, leaf_a, leaf_b
            if not done.all():
                stack.append(front.compress(~done, axis=1))

    def _size(self, nodes: Array) -> Array:
        """The larger node of a pair is opened first. A leaf can't be."""
        extent = (self.high.take(nodes, axis=1) - self.low.take(nodes, axis=1)).sum(axis=0)
        return np.where(nodes < self.leaves, -1, extent)

    def close_pairs(self, a: Array, b: Array, reach: Array) -> Iterator[tuple[Array, Array, Array]]:
        """Pairs of leaves whose boxes come within `reach`, in batches worth a round of numpy."""
        limit = (reach + self.rounding[a] + self.rounding[b]).astype(np.float32)
        waiting: list[tuple[Array, Array, Array]] = []
        for found in self.pairs(a, b, lambda q, i, j: self.gaps(i, j).max(axis=0) <= limit[q]):
            waiting.append(found)
            if sum(len(query) for query, _, _ in waiting) >= BLOCK // 4:
                yield tuple(np.concatenate(waiting, axis=1))
                waiting = []
        if waiting:
            yield tuple(np.concatenate(waiting, axis=1))


def _spatial_order(xyz: Array, verts: Array, counts: Array) -> Array:
    """The triangles of each piece along a Z-curve, so that neighbours in the list are near."""
    starts = offsets(counts)
    centres = np.empty((3, starts[-1]), np.float32)
    for span in blocks(starts[-1]):
        centres[:, span] = xyz.take(verts[1, span], axis=1) + xyz.take(verts[2, span], axis=1)
    low = np.minimum.reduceat(centres, starts[:-1], axis=1)
    extent = (np.maximum.reduceat(centres, starts[:-1], axis=1) - low).max(axis=0)
    scale = (_CELLS - 1) / np.maximum(extent, np.float32(1e-30))
    keys = owners(counts)
    for span in blocks(starts[-1]):
        piece = keys[span]
        cells = ((centres[:, span] - low.take(piece, axis=1)) * scale.take(piece)).astype(np.intp)
        x, y, z = _SPREAD_BITS.take(cells, mode="clip")
        keys[span] = piece << 30 | x << 2 | y << 1 | z
    return np.argsort(keys, kind="stable")
