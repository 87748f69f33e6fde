"""What would render, as plain data. Matrices lead to world space, in metres."""

from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

import numpy as np

from ..geometry.arrays import Array, offsets
from ..geometry.mesh import Mesh
from .needs import NO_NEEDS, Needs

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
    instances: int = 0
    instanced_types: frozenset[str] = frozenset()
    emitters: tuple[int, ...] = ()
    """If it scatters instances: the other objects that it reads, and may scatter them on."""
    needs: Needs = NO_NEEDS
    """The files that its shape needs."""
    library_missing: bool = False
    """Some of its shape is in a library that Blender could not load."""
    evaluated: bool = False
    """False if Blender could not be made to evaluate it, as under a driver that hides it."""


@dataclass(frozen=True, slots=True, eq=False)
class Shader:
    """A material or a world, as far as its nodes reach the output."""

    name: str
    images: tuple[str, ...]
    needs: Needs
    only_volume: bool = False


@dataclass(slots=True)
class Source:
    """The object that a part's mesh comes from."""

    name: str
    type: str
    materials: tuple[Shader | None, ...]
    """By slot."""
    own_slots: tuple[bool, ...] = ()
    """Whether each slot is filled before modifiers. Read only if some slot ends up empty."""
    needs: Needs = NO_NEEDS
    """Those of an instanced object's shape."""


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


@dataclass(frozen=True, slots=True, eq=False)
class Lamp:
    """A light's settings, which its copies share."""

    type: str
    energy: float
    """With its exposure."""
    color: tuple[float, ...]
    """With its temperature."""
    nodes_emit: bool
    needs: Needs
    reaches_anything: bool = True
    """False if every kind of ray, or of influence, is switched off."""


@dataclass(frozen=True, slots=True)
class Light:
    owner: int
    name: str
    lamp: Lamp
    position: Array

    @property
    def type(self) -> str:
        return self.lamp.type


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
    world: Shader | None = None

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
        return {shader.name for shader in self.shaders_of(parts)}

    def shaders_of(self, parts: Array) -> set[Shader]:
        """The materials that some face of these parts uses. Hair and volumes use all of theirs."""
        stride = len(self.meshes)
        shaders: set[Shader | None] = set()
        for key in set((self.parts.source[parts] * stride + self.parts.mesh[parts]).tolist()):
            source = self.sources[key // stride]
            if source.type in FACELESS_GEOMETRY:
                shaders.update(source.materials)
            elif slots := source.materials:
                used = self.meshes[key % stride].used_slots
                shaders.update(slots[min(slot, len(slots) - 1)] for slot in used)
        return {shader for shader in shaders if shader}

    @cached_property
    def lights_by_owner(self) -> dict[int, list[Light]]:
        found: dict[int, list[Light]] = {}
        for light in self.lights:
            found.setdefault(light.owner, []).append(light)
        return found

    @cached_property
    def needs_by_object(self) -> dict[int, Needs]:
        """For the objects that need any file: for their shape, instances, materials or lights."""
        found = {i: {obj.needs} for i, obj in enumerate(self.objects) if obj.needs}
        for light in self.lights:
            if light.lamp.needs:
                found.setdefault(light.owner, set()).add(light.lamp.needs)
        needy = [bool(s.needs) or any(m and m.needs for m in s.materials) for s in self.sources]
        chosen = np.array(needy, bool)[self.parts.source]
        for owner in np.unique(self.parts.owner[chosen]).tolist():
            parts = self.parts_of([owner])
            sources = (self.sources[i] for i in set(self.parts.source[parts].tolist()))
            own = found.setdefault(owner, set())
            own.update(source.needs for source in sources)
            own.update(shader.needs for shader in self.shaders_of(parts))
        return {obj: NO_NEEDS.union(*needs) for obj, needs in found.items()}
