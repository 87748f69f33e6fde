"""What would render, as plain data. Matrices lead to world space, in metres."""

from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

import numpy as np

from ..geometry.arrays import Array, offsets
from ..geometry.mesh import Mesh

FACELESS_GEOMETRY = frozenset({"CURVES", "POINTCLOUD", "VOLUME", "GPENCIL", "GREASEPENCIL"})
"""Object types that render without faces."""


class Placing(IntEnum):
    OWN = 0
    INSTANCED = 1
    """Inside a collection instance."""
    SCATTERED = 2
    """By particles, geometry nodes, or instancing on vertices or faces."""


@dataclass(slots=True, eq=False)
class SceneObject:
    name: str
    uid: int
    type: str
    parent: str | None
    ancestor: int = -1
    """The nearest ancestor that is in the snapshot."""
    instanced_types: frozenset[str] = frozenset()
    emitters: tuple[int, ...] = ()
    """If it scatters instances: the other objects that it reads, and may scatter them on."""
    library_missing: bool = False
    evaluated: bool = False
    """False if Blender could not be made to evaluate it, as under a driver that hides it."""


@dataclass(frozen=True, slots=True)
class Source:
    """The object that a part's mesh comes from."""

    name: str
    type: str
    materials: tuple[str | None, ...]
    """By slot."""


@dataclass(frozen=True)
class Parts:
    """Each placing of a mesh, in order of owner: an object's own mesh, then its instances."""

    owner: Array
    mesh: Array
    source: Array
    placing: Array
    matrix: Array

    def __len__(self) -> int:
        return len(self.owner)


@dataclass(frozen=True, slots=True)
class Light:
    owner: int
    name: str
    type: str
    energy: float
    color: tuple[float, ...]
    position: Array


@dataclass(eq=False)
class Snapshot:
    objects: list[SceneObject]
    """In order of name."""
    matrices: Array
    meshes: list[Mesh]
    sources: list[Source]
    parts: Parts
    lights: list[Light]
    unit: float
    """Metres in one Blender unit."""
    collections: dict[str, list[int]] = field(default_factory=dict)
    not_rendered: list[str] = field(default_factory=list)
    """Names of the scene's other objects."""

    @cached_property
    def first_part(self) -> list[int]:
        """Where each object's parts start, and after them the number of parts."""
        return list(offsets(np.bincount(self.parts.owner, minlength=len(self.objects))).tolist())

    def parts_of(self, objects: tuple[int, ...] | list[int]) -> Array:
        first = self.first_part
        runs = [np.arange(first[i], first[i + 1]) for i in objects]
        return runs[0] if len(runs) == 1 else np.concatenate([np.empty(0, np.intp), *runs])

    def mesh_of(self, part: int) -> Mesh:
        return self.meshes[int(self.parts.mesh[part])]

    def source_of(self, part: int) -> Source:
        return self.sources[int(self.parts.source[part])]

    def materials_of(self, parts: Array) -> set[str]:
        """The materials that some face of these parts uses."""
        stride = len(self.meshes)
        names: set[str | None] = set()
        for key in set((self.parts.source[parts] * stride + self.parts.mesh[parts]).tolist()):
            if slots := self.sources[key // stride].materials:
                used = self.meshes[key % stride].used_slots
                names.update(slots[min(slot, len(slots) - 1)] for slot in used)
        return {name for name in names if name is not None}
