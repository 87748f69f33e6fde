"""A mesh as Blender stores it, and many small ones as one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import count

import numpy as np

from .arrays import NOTHING, Array, marked, offsets, owners, ranges


@dataclass(eq=False)
class Mesh:
    positions: Array
    """Rows, float32, in the object's own space."""
    edges: Array
    """Rows of two vertices."""
    corner_verts: Array
    corner_edges: Array
    """From each corner to the next."""
    face_starts: Array
    """Each face's first corner, and after them the number of corners."""
    face_slots: Array = field(default_factory=lambda: NOTHING)
    """Each face's material slot. Empty when all use the first."""
    serial: int = field(default_factory=count().__next__, init=False)
    """Never used twice, unlike `id`."""

    def equals(self, other: "Mesh") -> bool:
        arrays = (f.name for f in fields(self) if f.init)
        return all(
            getattr(self, name).tobytes() == getattr(other, name).tobytes() for name in arrays
        )

    def __post_init__(self) -> None:
        self.face_count = len(self.face_starts) - 1
        self.triangle_count = max(len(self.corner_verts) - 2 * self.face_count, 0)

    @cached_property
    def used_slots(self) -> list[int]:
        if not len(self.face_slots):
            return [0] if self.face_count else []
        return [int(slot) for slot in np.flatnonzero(np.bincount(self.face_slots))]

    def corners_of(self, faces: Array) -> Array:
        starts = self.face_starts[faces]
        return ranges(starts, self.face_starts[faces + 1] - starts)


def points_only(positions: Array) -> Mesh:
    none = np.empty(0, np.int32)
    return Mesh(positions.astype(np.float32), none.reshape(0, 2), none, none, np.zeros(1, np.int32))


def with_indices_in_range(mesh: Mesh) -> Mesh:
    """Scripts can name vertices that don't exist. Such a face is folded onto the first vertex,
    where it counts as malformed, and the edges are made afresh."""
    positions = mesh.positions if len(mesh.positions) else np.zeros((1, 3), np.float32)
    face = owners(np.diff(mesh.face_starts))
    lost = marked(mesh.face_count, face[mesh.corner_verts.view(np.uint32) >= len(positions)])
    verts = np.where(lost[face], 0, mesh.corner_verts).astype(np.int32)
    following = np.roll(verts, -1)
    following[mesh.face_starts[1:] - 1] = verts[mesh.face_starts[:-1]]
    edges, along = np.unique(np.sort([verts, following], axis=0).T, axis=0, return_inverse=True)
    return replace(
        mesh,
        positions=positions,
        edges=edges,
        corner_verts=verts,
        corner_edges=along.ravel().astype(np.int32),
    )


class Batch:
    """Meshes laid end to end. On small meshes, numpy's cost per call outweighs the work."""

    def __init__(self, meshes: Sequence[Mesh]) -> None:
        self.count = len(meshes)
        self.first_vert = offsets([len(mesh.positions) for mesh in meshes])
        self.first_edge = offsets([len(mesh.edges) for mesh in meshes])
        self.first_face = offsets([mesh.face_count for mesh in meshes])
        self.first_corner = offsets([len(mesh.corner_verts) for mesh in meshes])
        self.mesh = meshes[0] if len(meshes) == 1 else self._joined(meshes)
        self.xyz = np.ascontiguousarray(self.mesh.positions.T)
        self.face_sizes = np.diff(self.mesh.face_starts)
        even = len(self.face_sizes) and self.face_sizes.min() == self.face_sizes.max()
        self.even_size = int(self.face_sizes[0]) if even else 0
        """Corners to a face if all have as many, which makes look-ups arithmetic; else 0."""
        self.non_finite_verts = NOTHING
        if not np.isfinite(self.xyz).all():
            finite = np.isfinite(self.xyz)
            self.non_finite_verts = np.flatnonzero(~finite.all(axis=0))
            self.xyz = np.where(finite, self.xyz, np.float32(0))

    def _joined(self, meshes: Sequence[Mesh]) -> Mesh:
        def shifted(arrays: list[Array], shifts: Array, starts: Array) -> Array:
            joined = np.concatenate(arrays)
            joined += np.repeat(shifts[:-1].astype(np.int32), np.diff(starts))
            return joined

        verts, edges, corners = self.first_vert, self.first_edge, self.first_corner
        face_starts = shifted([m.face_starts[:-1] for m in meshes], corners, self.first_face)
        return Mesh(
            np.concatenate([mesh.positions for mesh in meshes]),
            shifted([mesh.edges.ravel() for mesh in meshes], verts, 2 * edges).reshape(-1, 2),
            shifted([mesh.corner_verts for mesh in meshes], verts, corners),
            shifted([mesh.corner_edges for mesh in meshes], edges, corners),
            np.append(face_starts, np.int32(corners[-1])),
        )

    @cached_property
    def bounds(self) -> Array:
        """Shape (meshes, 2, 3). A mesh with no vertex gets zeros."""
        bounds = np.zeros((self.count, 2, 3))
        filled = np.flatnonzero(np.diff(self.first_vert))
        if len(starts := self.first_vert[filled]):
            bounds[filled, 0] = np.minimum.reduceat(self.xyz, starts, axis=1).T
            bounds[filled, 1] = np.maximum.reduceat(self.xyz, starts, axis=1).T
        return bounds

    @cached_property
    def diagonals(self) -> Array:
        return np.linalg.norm(self.bounds[:, 1] - self.bounds[:, 0], axis=1)
