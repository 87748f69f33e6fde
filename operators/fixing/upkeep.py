"""What Blender would lose in a mesh edit: custom normals, and the place of textures."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy  # isort: skip  (it must load before bmesh)
import bmesh
import numpy as np

from ...geometry.arrays import Array, divide
from ...geometry.transforms import apply
from .guards import nodes_of

_IDENTITY = np.eye(4)


def read(items: Any, name: str, width: int = 1, dtype: type = np.float32) -> Array:
    values: Array = np.empty((len(items), width), dtype)
    items.foreach_get(name, values.ravel())
    return values


@contextmanager
def as_bmesh(mesh: Any) -> Iterator[Any]:
    bm = bmesh.new()
    try:
        bm.from_mesh(mesh)
        yield bm
        bm.to_mesh(mesh)
        mesh.update()
    finally:
        bm.free()


def pick(items: Any, indices: Array) -> list[Any]:
    items.ensure_lookup_table()
    return list(map(items.__getitem__, indices.tolist()))


def tag(mesh: Any, kind: str, domain: str, values: Array) -> str:
    """Values that follow their elements through an edit, until `untag`."""
    attribute = mesh.attributes.new(".scenecheck", kind, domain)
    attribute.data.foreach_set("value" if kind == "INT" else "vector", values.ravel())
    return attribute.name


def untag(mesh: Any, name: str) -> Array:
    attribute = mesh.attributes[name]
    if attribute.data_type == "INT":
        values = read(attribute.data, "value", dtype=np.int32).ravel()
    else:
        values = read(attribute.data, "vector", 3)
    mesh.attributes.remove(attribute)
    return values


@contextmanager
def keeping_normals(
    mesh: Any, matrix: Array = _IDENTITY, turned: Array | None = None
) -> Iterator[None]:
    """Custom normals are stored relative to the faces around them, so most edits bend them.

    Those of the `turned` faces end on the side that the face then looks to.
    """
    if not mesh.has_custom_normals or not len(mesh.loops):
        yield
        return
    normals = read(mesh.corner_normals, "vector", 3) @ np.linalg.inv(matrix[:3, :3])
    if turned is not None:
        sizes = read(mesh.polygons, "loop_total", dtype=np.int32).ravel()
        facing = np.repeat(read(mesh.polygons, "normal", 3), sizes, axis=0)
        normals[np.repeat(turned, sizes) & ((normals * facing).sum(axis=1) > 0)] *= -1
    normals = divide(normals, np.linalg.norm(normals, axis=1, keepdims=True))
    name = tag(mesh, "FLOAT_VECTOR", "CORNER", normals.astype(np.float32))
    before = len(mesh.loops)
    yield
    normals = untag(mesh, name)
    normals[before:] = 0  # a new face takes the normals that Blender gives it
    if free := mesh.attributes.get("custom_normal"):  # from Blender 4.4
        mesh.attributes.remove(free)
    mesh.normals_split_custom_set(normals)


@contextmanager
def keeping_textures(mesh: Any, materials: list[Any], matrix: Array = _IDENTITY) -> Iterator[None]:
    """Generated coordinates follow the mesh's box, which a mirror or a deletion changes."""
    if not any(node.type.startswith("TEX_") for each in materials for node in nodes_of(each)):
        yield
        return
    centre = apply(matrix, np.array(mesh.texspace_location))
    size = np.array(mesh.texspace_size) * np.diagonal(matrix)[:3]
    yield
    now = np.array([mesh.texspace_location, mesh.texspace_size])
    if not np.allclose(now, [centre, size], atol=1e-5 * np.abs(size).max()):
        mesh.use_auto_texspace = False
        mesh.texspace_location, mesh.texspace_size = centre, size


def materials_of(objects: list[bpy.types.Object]) -> list[Any]:
    return list({slot.material for obj in objects for slot in obj.material_slots} - {None})
