"""Reads STL. Blender's own importer fuses solids that touch, and takes junk for an empty mesh."""

import re
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..common.errors import SceneCheckError
from ..common.text import Text
from ..geometry.arrays import Array
from .welding import weld_targets

_HEADER_BYTES = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
_VERTEX = re.compile(rb"\svertex\s+([-+.,\d]\S*\s+\S+\s+\S+)")


def import_stl(path: str) -> None:
    corners = _corners(Path(path).read_bytes())
    if not len(corners):
        return
    order = np.arange(len(corners), dtype=np.int32)
    following = np.roll(order.reshape(-1, 3), -1, axis=1).ravel()
    triangles = weld_targets(corners, order, following, order).reshape(-1, 3)
    triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
    used, corner_verts = np.unique(triangles.ravel(), return_inverse=True)

    mesh = bpy.data.meshes.new(Path(path).stem)
    mesh.vertices.add(len(used))
    mesh.loops.add(len(corner_verts))
    mesh.polygons.add(len(triangles))
    if len(triangles):
        layers: Any = mesh.attributes
        layers["position"].data.foreach_set("vector", corners[used].ravel())
        layers[".corner_vert"].data.foreach_set("value", corner_verts.astype(np.int32))
        mesh.polygons.foreach_set("loop_start", order[: len(triangles)] * 3)
    mesh.update(calc_edges=True)
    bpy.data.scenes[0].collection.objects.link(bpy.data.objects.new(mesh.name, mesh))


def _corners(data: bytes) -> Array:
    count = int.from_bytes(data[_HEADER_BYTES - 4 : _HEADER_BYTES], "little")
    spare = len(data) - _HEADER_BYTES - count * _FACET.itemsize
    # Some programs pad the end; but zeros that merely start a file are no STL.
    if spare == 0 or (spare > 0 and count and spare < count * _FACET.itemsize):
        return np.frombuffer(data, _FACET, count, _HEADER_BYTES)["corners"].reshape(-1, 3)
    text = data.lower()
    if b"solid" in text[:_HEADER_BYTES] and b"endsolid" in text[text.rfind(b"endloop") + 1 :]:
        numbers = b" ".join(_VERTEX.findall(text)).replace(b",", b".").split()
        if len(numbers) == 9 * text.count(b"endloop"):
            try:
                return np.array(numbers, np.float32).reshape(-1, 3)
            except ValueError:
                pass
    raise SceneCheckError(Text("it is not an STL file, or it is damaged or cut short"))
