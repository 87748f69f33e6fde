"""A Blender mesh as numpy arrays, by the attribute interface: the others are 100 times slower."""

from functools import lru_cache
from typing import Any

import bpy
import numpy as np

from ..geometry.arrays import NOTHING, Array, blocks
from ..geometry.mesh import Mesh, with_indices_in_range


def read_mesh(mesh: bpy.types.Mesh) -> Mesh:
    attributes = mesh.attributes
    corners, faces = len(mesh.loops), len(mesh.polygons)
    positions = _read(attributes, "position", "vector", 3 * len(mesh.vertices), np.float32)
    edges = _read(attributes, ".edge_verts", "value", 2 * len(mesh.edges)).reshape(-1, 2)
    corner_verts = _read(attributes, ".corner_vert", "value", corners)
    corner_edges = _read(attributes, ".corner_edge", "value", corners)
    size = corners // faces if faces else 0
    sound = _within(corner_verts, len(positions) // 3) and _within(edges, len(positions) // 3)
    sound = sound and (len(edges) > 0 or not corners)
    even = sound and size in (3, 4) and size * faces == corners
    if even and _all_of(size, edges, corner_verts, corner_edges):
        starts = _even_starts(faces, size)
    else:
        starts = np.full(faces + 1, corners, np.int32)
        mesh.polygons.foreach_get("loop_start", starts[:-1])
    slots = NOTHING
    if "material_index" in attributes:
        slots = _read(attributes, "material_index", "value", faces).clip(0, 2**15 - 1)
    found = Mesh(positions.reshape(-1, 3), edges, corner_verts, corner_edges, starts, slots)
    return found if sound else with_indices_in_range(found)


def _within(indices: Array, count: int) -> bool:
    return not indices.size or np.maximum.reduce(indices.view(np.uint32), None) < count


def _read(attributes: Any, name: str, field: str, count: int, dtype: type = np.int32) -> Array:
    values: Array = np.empty(count, dtype)
    if count:
        attributes[name].data.foreach_get(field, values)
    return values


def _all_of(size: int, edges: Array, verts: Array, corner_edges: Array) -> bool:
    """Whether every face has this many corners. Proving it is quicker than reading the faces.

    A smaller face would turn back to its first corner before its group of `size` corners ends.
    """
    both_ends = edges.view(np.int64).ravel()
    for span in blocks(len(verts) // size):
        corners = slice(span.start * size, span.stop * size)
        own, along = verts[corners], corner_edges[corners]
        for corner in (1,) if size == 3 else (2, 3):
            ends = both_ends.take(along[corner::size], mode="clip").view(np.int32)
            after = own[(corner + 1) % size :: size]
            if np.count_nonzero(ends[::2] ^ ends[1::2] ^ own[corner::size] ^ after):
                return False
    return True


@lru_cache(maxsize=16)
def _even_starts(faces: int, size: int) -> Array:
    return np.arange(0, (faces + 1) * size, size, dtype=np.int32)
