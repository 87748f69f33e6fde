"""Samples the open scene's surfaces, by area. Runs on Blender 3.6.

Every object draws on the start of one seeded sequence, so an object that is the same in two scenes
gets the same points, whatever happened to the others.
"""

from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ..scene.units import metres_per_unit
from .contents import rendered_instances
from .surfaces import OBJECT_SAMPLES, SAMPLES, Surfaces

Array = NDArray[Any]
_STEPS = 1.2207440846057596 ** -np.arange(1.0, 4.0)
"""Multiples of these fill the unit cube more evenly than random numbers do."""


class _Shape:
    """A mesh's triangles."""

    def __init__(self, mesh: Any) -> None:
        mesh.calc_loop_triangles()
        xyz = np.empty(3 * len(mesh.vertices), np.float32)
        verts = np.empty(3 * len(mesh.loop_triangles), np.int32)
        mesh.vertices.foreach_get("co", xyz)
        mesh.loop_triangles.foreach_get("vertices", verts)
        self.xyz, self.verts = xyz.reshape(-1, 3).astype(float), verts.reshape(-1, 3)
        if not (sound := np.isfinite(self.xyz).all(axis=1)).all():
            self.verts = self.verts[sound[self.verts].all(axis=1)]
        a, b, c = (self.xyz.take(corner, axis=0) for corner in self.verts.T)
        self.normals = np.cross(b - a, c - a) / 2

    def areas(self, stretch: Array) -> Array:
        """`stretch` takes a normal to the square of its length once placed."""
        return np.sqrt(np.abs(np.einsum("ij,ij->i", self.normals @ stretch, self.normals)))

    def points(self, stretch: Array, draws: Array) -> Array:
        triangles, _ = _pick(self.areas(stretch), draws[:, 0])
        a, b, c = self.xyz[self.verts[triangles].T]
        root, along = np.sqrt(draws[:, 1:2]), draws[:, 2:]
        return a + root * (b - a + along * (c - b))


class _Placings:
    """All that one object places. Copies that differ only in size and turn are measured once."""

    def __init__(self, shapes: list[_Shape], placed: list[tuple[int, Array]], unit: float) -> None:
        indices = np.array([index for index, _ in placed])
        matrices = np.array([matrix for _, matrix in placed], float)[:, :3] * unit
        self.matrices = matrices = np.where(
            np.isfinite(matrices).all(axis=(1, 2), keepdims=True), matrices, 0
        )
        axes = matrices[:, :, :3].transpose(0, 2, 1)
        cofactors = np.cross(axes[:, [1, 2, 0]], axes[:, [2, 0, 1]])
        stretches = (cofactors @ cofactors.transpose(0, 2, 1)).reshape(-1, 9)
        sizes = np.maximum(stretches[:, ::4].max(axis=1), 1e-300)
        stretches /= sizes[:, None]
        # Rounded against each axis's own length, so that a thin slab keeps its proportions.
        lengths = np.maximum(stretches[:, ::4], 1e-300)
        slants = stretches[:, [1, 5, 6]] / np.sqrt(lengths) / np.sqrt(lengths[:, [1, 2, 0]])
        keys = np.column_stack([indices, np.log(lengths), slants]).round(4) + 0.0
        _, firsts, kinds = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        self.kind_of = kinds.ravel()
        self.kinds = [(shapes[indices[i]], stretches[i].reshape(3, 3)) for i in firsts]
        totals = np.array([shape.areas(stretch).sum() for shape, stretch in self.kinds])
        self.areas = totals[self.kind_of] * np.sqrt(sizes) * matrices.any(axis=(1, 2))

    def points(self, draws: Array) -> Array:
        copies, rest = _pick(self.areas, draws[:, 0])
        draws, kinds = np.column_stack([rest, draws[:, 1:]]), self.kind_of[copies]
        local = np.ones((len(draws), 4))
        for kind in np.unique(kinds):
            shape, stretch = self.kinds[kind]
            local[kinds == kind, :3] = shape.points(stretch, draws[kinds == kind])
        return np.einsum("nij,nj->ni", self.matrices[copies], local)


def sample_surfaces(frame: int | None = None, count: int = SAMPLES, seed: int = 0) -> Surfaces:
    """`frame` is the goal's. What has no faces, such as hair and volumes, gives no points."""
    objects = {name: each for name, each in _placings(frame).items() if each.areas.sum() > 0}
    if not objects:
        return Surfaces(np.empty((0, 3)), {})
    shares = np.array([each.areas.sum() for each in objects.values()])
    shares *= count / shares.sum()
    counts = shares.astype(int)
    counts[np.argsort(counts - shares, kind="stable")[: count - counts.sum()]] += 1
    start = np.random.RandomState(seed).random_sample(3)
    draws = (start + np.arange(max(count, OBJECT_SAMPLES))[:, None] * _STEPS) % 1
    whole, apart = [], {}
    for (name, each), share in zip(objects.items(), counts, strict=True):
        points = each.points(draws[: max(share, OBJECT_SAMPLES)])
        whole.append(points[:share])
        apart[name] = points[:OBJECT_SAMPLES]
    return Surfaces(np.concatenate(whole), apart)


def _pick(weights: Array, draws: Array) -> tuple[Array, Array]:
    """For each draw, the item that it falls in, and how far into it."""
    ends = np.cumsum(weights)
    places = np.minimum(draws * ends[-1], np.nextafter(ends[-1], 0))
    items = np.searchsorted(ends, places, side="right")
    return items, np.clip(1 - (ends[items] - places) / weights[items], 0, 1)


def _placings(frame: int | None) -> dict[str, _Placings]:
    shapes: list[_Shape] = []
    known: dict[int, int] = {}
    placed: dict[str, list[tuple[int, Array]]] = {}
    with rendered_instances(frame) as instances:
        for name, instance in instances:
            if (obj := instance.object).type != "MESH":
                continue  # a curve or a text is listed again, as a mesh
            if (address := obj.data.as_pointer()) not in known:
                known[address] = len(shapes)
                # In Edit Mode only a copy is right.
                shapes.append(_Shape(obj.to_mesh() if obj.original.mode == "EDIT" else obj.data))
                obj.to_mesh_clear()
            placed.setdefault(name, []).append((known[address], np.array(instance.matrix_world)))
    scene: Any = bpy.context.scene
    return {
        name: _Placings(shapes, placed[name], metres_per_unit(scene)) for name in sorted(placed)
    }
