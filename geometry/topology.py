"""How faces meet along edges and around vertices."""

from functools import cached_property

import numpy as np

from .arrays import (
    BLOCK,
    NOTHING,
    Array,
    blocks,
    components,
    count_each,
    marked,
    owners,
    renumbered,
    run_of,
    run_starts,
)
from .mesh import Batch

SEAM_WIDTH = 1e-5
"""Open edges this close, as a share of the mesh's diagonal, are one unwelded edge."""
_FEWEST_FACES_AT_A_PINCH = 5
_LONGEST_WALK = 8


class Topology:
    def __init__(self, batch: Batch) -> None:
        self.batch, self.mesh = batch, batch.mesh
        self._pair_corners()

    @cached_property
    def next_corner(self) -> Array:
        starts = self.mesh.face_starts
        following = np.arange(1, starts[-1] + 1, dtype=np.int32)
        following[starts[1:] - 1] = starts[:-1]
        return following

    @cached_property
    def _face_of_corner(self) -> Array:
        return np.repeat(np.arange(self.mesh.face_count, dtype=np.int32), self.batch.face_sizes)

    def face_of(self, corners: Array) -> Array:
        size = self.batch.even_size
        return corners // size if size else self._face_of_corner.take(corners)

    def _side(self, corners: Array) -> Array:
        """Where in `corner_at` a corner belongs: its edge, and the way it runs along it."""
        verts = self.mesh.corner_verts
        downward = verts.take(corners) > verts.take(self.next_corner.take(corners))
        return 2 * self.mesh.corner_edges.take(corners) + downward

    def _pair_corners(self) -> None:
        """Two well-wound neighbours run along their edge in opposite ways, so each has a side."""
        mesh, size = self.mesh, self.batch.even_size
        count = len(mesh.corner_verts)
        self.corner_at = np.full(2 * len(mesh.edges), -1, np.int32)
        for span in blocks(mesh.face_count, BLOCK // 4):
            starts = mesh.face_starts[span.start : span.stop + 1]
            corners = slice(starts[0], starts[-1])
            verts = mesh.corner_verts[corners]
            firsts = slice(0, None, size) if size else starts[:-1] - starts[0]
            lasts = slice(size - 1, None, size) if size else starts[1:] - starts[0] - 1
            downward = np.empty(len(verts), bool)
            np.greater(verts[:-1], verts[1:], out=downward[:-1])
            downward[lasts] = verts[lasts] > verts[firsts]
            sides = (2 * mesh.corner_edges[corners] + downward).astype(np.intp)
            self.corner_at[sides] = np.arange(starts[0], starts[-1], dtype=np.int32)
        filled = self.corner_at >= 0
        self.faces_on_edge = filled[::2].view(np.int8) + filled[1::2].view(np.int8)
        self.miswound_edges = NOTHING
        if np.count_nonzero(filled) < count:
            ousted = np.flatnonzero(~marked(count, self.corner_at[filled]))
            edges = mesh.corner_edges[ousted]
            self.faces_on_edge = self.faces_on_edge + np.bincount(edges, minlength=len(mesh.edges))
            paired = self.faces_on_edge[edges] == 2
            self.corner_at[self._side(ousted[paired]) ^ 1] = ousted[paired]
            self.miswound_edges = edges[paired]
        odd = np.flatnonzero(self.faces_on_edge != 2)
        faces = self.faces_on_edge[odd]
        self.non_manifold_edges = odd
        self.wire_edges, self.open_edges = odd[faces == 0], odd[faces == 1]
        self.shared_edges = odd[faces > 2]

    def corners_on(self, edges: Array | slice) -> Array:
        """Two rows: the corners on each of these edges, which must have exactly two faces."""
        return self.corner_at.reshape(-1, 2)[edges].T

    def sole_corners(self, open_edges: Array) -> Array:
        return np.maximum(self.corner_at[2 * open_edges], self.corner_at[2 * open_edges + 1])

    def loose_verts(self) -> Array:
        used = np.zeros(len(self.mesh.positions), bool)
        for span in blocks(len(self.mesh.edges)):
            used[self.mesh.edges[span].ravel().astype(np.intp)] = True
        return np.flatnonzero(~used)

    def pinched_verts(self) -> Array:
        """Vertices where two fans of faces meet with no edge in common."""
        verts, edges = self.mesh.corner_verts, self.mesh.corner_edges
        valence = count_each(verts, len(self.mesh.positions))
        irregular = np.concatenate([self.non_manifold_edges, self.miswound_edges])
        doubtful = marked(len(valence), self.mesh.edges[irregular].ravel())
        crowded = np.flatnonzero((valence >= _FEWEST_FACES_AT_A_PINCH) & ~doubtful)
        doubtful[self._not_circled(crowded, valence)] = True
        doubtful &= valence > 1
        if not doubtful.any():
            return NOTHING
        # A corner links the ends of the two edges that meet at it; a fan is a chain of such links.
        before = np.flatnonzero(doubtful.take(verts).take(self.next_corner))
        corner = self.next_corner[before]
        vert = verts[corner]
        ends = [2 * e + (self.mesh.edges[e, 1] == vert) for e in (edges[before], edges[corner])]
        known, node = renumbered(2 * len(self.mesh.edges), np.concatenate(ends))
        fan, fans = components(len(known), node[: len(vert)], node[len(vert) :])
        vert_of_fan = np.empty(fans, np.intp)
        vert_of_fan[fan[node[: len(vert)]]] = vert
        return np.flatnonzero(np.bincount(vert_of_fan) > 1)

    def _not_circled(self, verts: Array, valence: Array) -> Array:
        """Those of the vertices that a short walk around doesn't prove to have one fan."""
        if not len(verts):
            return NOTHING
        a_corner = np.empty(len(valence), np.int32)
        a_corner[self.mesh.corner_verts] = np.arange(len(self.next_corner), dtype=np.int32)
        unproven = []
        for span in blocks(len(verts)):
            start = corner = a_corner[verts[span]]
            faces = valence[verts[span]]
            returns, on_time = np.zeros(len(start), np.int8), np.zeros(len(start), bool)
            for step in range(1, min(_LONGEST_WALK, faces.max()) + 1):
                corner = self.next_corner.take(self.corner_at.take(self._side(corner) ^ 1))
                back = corner == start
                on_time |= back & (faces == step) & (returns == 0)
                returns += back
            unproven.append(verts[span][~on_time])
        return np.concatenate(unproven)

    def faces_repeating_a_vertex(self, suspects: Array) -> Array:
        corners = self.mesh.corners_of(suspects)
        face = suspects[owners(self.batch.face_sizes[suspects])]
        stride = len(self.mesh.positions)
        keys = np.sort(face * stride + self.mesh.corner_verts[corners])
        return np.unique(keys[1:][keys[1:] == keys[:-1]] // max(stride, 1))


class Borders:
    """Open edges, told apart: a seam has a twin lying on it, and a hole's rim has none."""

    def __init__(self, topology: Topology) -> None:
        edges, batch = topology.open_edges, topology.batch
        self.seam_edges = self.rim_edges = self.rim_faces = NOTHING
        self.twin_faces = NOTHING, NOTHING
        self.twins_miswound = np.empty(0, bool)
        self.holes_per_mesh = np.zeros(batch.count, np.intp)
        if not len(edges):
            return
        corners = topology.sole_corners(edges)
        ends = batch.mesh.corner_verts[np.concatenate([corners, topology.next_corner[corners]])]
        place, places = _welded(batch, ends)
        start, end = place[: len(edges)], place[len(edges) :]
        keys = np.minimum(start, end) * places + np.maximum(start, end)
        order = np.argsort(keys, kind="stable")
        first = run_starts(keys[order])
        sizes = np.diff(first, append=len(order))
        rim = marked(len(edges), order[first[sizes == 1]]) & (start != end)
        faces = topology.face_of(corners)
        self.seam_edges, self.rim_edges, self.rim_faces = edges[~rim], edges[rim], faces[rim]
        a, b = order[first[sizes == 2]], order[first[sizes == 2] + 1]
        a, b = a[start[a] != end[a]], b[start[a] != end[a]]
        self.twin_faces, self.twins_miswound = (faces[a], faces[b]), start[a] == start[b]
        # Where more than two borders lie together, no pairing is sure: those faces stay open.
        crowded = order[np.repeat(sizes > 2, sizes)]
        self.rim_faces = np.append(self.rim_faces, faces[crowded[start[crowded] != end[crowded]]])
        hole, _ = components(places, start[rim], end[rim])
        one_edge_each = self.rim_edges[np.unique(hole[start[rim]], return_index=True)[1]]
        self.holes_per_mesh += np.bincount(
            run_of(batch.first_edge, one_edge_each), minlength=batch.count
        )


def _welded(batch: Batch, verts: Array) -> tuple[Array, int]:
    """A number for each vertex, equal for those of one mesh that lie together."""
    verts, each = renumbered(len(batch.mesh.positions), verts)
    counts = np.diff(np.searchsorted(verts, batch.first_vert))
    cell = np.maximum(batch.diagonals * SEAM_WIDTH, np.finfo(np.float32).tiny)
    keys, cells = owners(counts), np.repeat(cell, counts)
    for axis, low in zip(batch.xyz, batch.bounds[:, 0].T, strict=True):
        steps = np.rint(axis.take(verts) / cells) - np.repeat(np.rint(low / cell), counts)
        keys = keys * (int(1 / SEAM_WIDTH) + 3) + steps.astype(np.int64)
    distinct, place = np.unique(keys, return_inverse=True)
    return place.take(each), len(distinct)
