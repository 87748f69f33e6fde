"""Faces as triangles."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from .arrays import Array, batches, blocks, cross, dot, offsets, owners, ranges, run_of
from .mesh import Batch, Mesh

_BATCH_CORNERS = 2**17


@dataclass(frozen=True)
class Triangles:
    verts: Array
    """Shape (3, n), in order of face."""
    per_face: Array

    def faces(self) -> Array:
        return owners(self.per_face)


_known: WeakKeyDictionary[Mesh, Triangles] = WeakKeyDictionary()


def triangles_of(meshes: Sequence[Mesh]) -> list[Triangles]:
    """Each mesh is triangulated once, when it is first needed."""
    new = [mesh for mesh in dict.fromkeys(meshes) if mesh not in _known]
    for span in batches([len(mesh.corner_verts) for mesh in new], _BATCH_CORNERS):
        batch = Batch(new[span])
        whole = triangulate(batch)
        ends = offsets(whole.per_face)[batch.first_face]
        for i, mesh in enumerate(new[span]):
            verts = whole.verts[:, ends[i] : ends[i + 1]]
            verts -= np.int32(batch.first_vert[i])
            per_face = whole.per_face[batch.first_face[i] : batch.first_face[i + 1]]
            _known[mesh] = Triangles(verts, per_face)
    return [_known[mesh] for mesh in meshes]


def triangulate(batch: Batch) -> Triangles:
    mesh = batch.mesh
    per_face = np.maximum(batch.face_sizes - 2, 0)
    if (per_face == 1).all():
        return Triangles(mesh.corner_verts.reshape(-1, 3).T.copy(), per_face)
    first_triangle = offsets(per_face)
    verts = np.empty((3, first_triangle[-1]), np.int32)
    for span in blocks(mesh.face_count):
        starts, counts = mesh.face_starts[span], per_face[span]
        second = ranges(starts + 1, counts)
        own = verts[:, first_triangle[span.start] : first_triangle[span.stop]]
        own[:] = mesh.corner_verts.take([np.repeat(starts, counts), second, second + 1])
        _mend_folded_fans(batch.xyz, own, counts)
    return Triangles(verts, per_face)


def _mend_folded_fans(xyz: Array, verts: Array, counts: Array) -> None:
    """A fan from the first corner folds over itself in some concave faces."""
    a, b, c = (xyz.take(corner, axis=1) for corner in verts)
    normals = cross(b - a, c - a)
    counts = counts[counts > 0]
    first = offsets(counts)
    if not len(counts):
        return
    face_normals = np.repeat(np.add.reduceat(normals, first[:-1], axis=1), counts, axis=1)
    backward = dot(normals, face_normals) < -1e-6 * dot(face_normals, face_normals)
    folded = np.unique(run_of(first, np.flatnonzero(backward)))
    quad = first[folded[counts[folded] == 2]]
    verts[2, quad], verts[0, quad + 1] = verts[2, quad + 1], verts[1, quad]
    for count in np.unique(counts[folded][counts[folded] > 2]):
        own = first[folded[counts[folded] == count], None] + np.arange(count)
        verts[:, own] = _tessellated(xyz, verts[:, own], face_normals[:, own])


def _tessellated(xyz: Array, fans: Array, normals: Array) -> Array:
    """`fans` has shape (3, faces, triangles). A triangle that isn't needed shrinks to a point."""
    from mathutils.geometry import tessellate_polygon  # it loads only after bpy

    _, faces, count = fans.shape
    rings = np.column_stack([fans[0, :, 0], fans[1, :, 0], fans[2]])
    points = xyz[:, rings].astype(float)
    points -= points[..., :1]
    points /= np.abs(points).max(axis=(0, 2), keepdims=True)
    spare = [(0, 0, 0)] * count
    outlines = points.transpose(1, 2, 0).tolist()
    found = np.array([(tessellate_polygon([each]) + spare)[:count] for each in outlines])
    found = found.transpose(2, 0, 1) + (count + 2) * np.arange(faces)[:, None]
    a, b, c = (points.reshape(3, -1).take(corner, axis=1) for corner in found)
    return rings.take(np.where(dot(cross(b - a, c - a), normals) < 0, found[::-1], found))
