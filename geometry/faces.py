"""Each face's area and volume, and the faces and edges that have no size."""

import numpy as np

from .arrays import NOTHING, Array, blocks, cross, dot, norm, owners, ranges, run_of
from .mesh import Batch

NEGLIGIBLE = 3e-7
"""A length below this share of the mesh's diagonal is lost in 32-bit coordinates."""


class FaceMeasures:
    """A face is measured as a fan of quads from its first corner; a triangle is a folded quad."""

    def __init__(self, batch: Batch, keep_normals: bool) -> None:
        self.batch = batch
        count, starts, sizes = batch.mesh.face_count, batch.mesh.face_starts, batch.face_sizes
        self.normals = np.empty((3, count if keep_normals else 0), np.float32)
        """As long as twice the face's area. Only open shells need them."""
        self.volumes = np.empty(count, np.float32)
        """Six times the signed volume between the face and the origin."""
        self.areas = np.empty(count, np.float32)
        """Twice the area."""
        negligible = (batch.diagonals * NEGLIGIBLE).astype(np.float32)
        self._negligible = negligible
        thin, odd = [NOTHING], [NOTHING]
        for span in blocks(count, 2**14):
            first, size = starts[span].astype(np.intp), sizes[span]
            if even := batch.even_size:
                rows = batch.mesh.corner_verts[first[0] : first[-1] + even].reshape(-1, even)
                verts = [rows[:, min(corner, even - 1)].astype(np.intp) for corner in range(4)]
            else:
                verts = self._quad(first, first + 1, first + size)
            origin, normal, across = self._measure(verts)
            self._add_further_quads(normal, across, first, size)
            if keep_normals:
                self.normals[:, span] = normal
            self.volumes[span] = dot(origin, normal)
            self.areas[span] = area = norm(normal)
            least = np.repeat(negligible, np.diff(batch.first_face.clip(span.start, span.stop)))
            thin.append(span.start + np.flatnonzero(area <= least * np.sqrt(across)))
            repeats = (verts[0] == verts[1]) | (verts[0] == verts[2]) | (verts[1] == verts[2])
            repeats |= (verts[3] == verts[0]) | (verts[3] == verts[1])
            repeats |= (verts[3] == verts[2]) & (size > 3)
            odd.append(span.start + np.flatnonzero(repeats | (size > 4)))
        self.zero_area_faces = np.concatenate(thin)
        self.may_repeat_a_vertex = np.concatenate(odd)

    def _quad(self, first: Array, second: Array, end: Array) -> list[Array]:
        last = end - 1
        corners = first, *(np.minimum(second + step, last) for step in range(3))
        return [self.batch.mesh.corner_verts.take(corner).astype(np.intp) for corner in corners]

    def _measure(self, verts: list[Array]) -> tuple[Array, Array, Array]:
        a, b, c, d = (self.batch.xyz.take(vert, axis=1) for vert in verts)
        c -= a
        d -= b
        return a, cross(c, d), np.maximum(dot(c, c), dot(d, d))

    def _add_further_quads(self, normal: Array, across: Array, first: Array, size: Array) -> None:
        if not len(ngons := np.flatnonzero(size > 4)):
            return
        more = (size[ngons] - 3) // 2
        face = ngons[owners(more)]
        second = first[face] + 3 + 2 * ranges(np.zeros_like(more), more)
        _, extra, spans = self._measure(self._quad(first[face], second, (first + size)[face]))
        starts = np.cumsum(more) - more
        normal[:, ngons] += np.add.reduceat(extra, starts, axis=1)
        across[ngons] = np.maximum(across[ngons], np.maximum.reduceat(spans, starts))

    def zero_length_edges(self) -> Array:
        batch = self.batch
        # One slanted coordinate rules out nearly every edge, for a third of the work.
        along = dot(batch.xyz, np.array([0.52, 0.31, 0.17], np.float32))
        rounding = np.abs(batch.bounds).max() * NEGLIGIBLE
        near = [NOTHING]
        for span in blocks(len(batch.mesh.edges)):
            ends = along.take(batch.mesh.edges[span].ravel())
            short = np.abs(ends[::2] - ends[1::2]) <= self._negligible.max() + rounding
            near.append(span.start + np.flatnonzero(short))
        edges = np.concatenate(near)
        a, b = batch.mesh.edges[edges].T
        limit = self._negligible[run_of(batch.first_edge, edges)]
        return edges[norm(batch.xyz[:, a] - batch.xyz[:, b]) <= limit]
