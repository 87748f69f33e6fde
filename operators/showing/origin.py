"""Where a mesh fault comes from: the editable mesh, a modifier, or an instanced object."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...checks import CHECKS
from ...checks.base.inspection import Inspection
from ...common.text import Phrase, Text
from ...geometry.arrays import Array
from ...geometry.mesh import Mesh
from ...report.finding import Domain, Finding
from ...scene.arrays import read_mesh
from ...scene.measures import Measures
from ...scene.memory import Memory
from ...scene.snapshot import Parts, Placing, Snapshot, Source
from ...task.model import Task

Elements = dict[Domain, Array]


class Suspect:
    """A finding's object, on which its check can be tried with any mesh."""

    def __init__(self, snapshot: Snapshot, finding: Finding) -> None:
        self.snapshot, self.finding = snapshot, finding
        self.number = [obj.name for obj in snapshot.objects].index(finding.targets[0])
        self.parts = snapshot.parts_of([self.number])

    def faults_in(self, mesh: Mesh, matrix: Array | None = None) -> Elements:
        """The scene's lights and cameras stay, since they decide what is a room."""
        snapshot, check, zero = self.snapshot, self.finding.check, np.zeros(1, np.intp)
        matrix = snapshot.matrices[self.number] if matrix is None else matrix
        parts = Parts(zero + self.number, zero, zero, zero + Placing.OWN, matrix[None])
        alone = replace(snapshot, meshes=[mesh], sources=[Source("", "MESH", ())], parts=parts)
        with np.errstate(all="ignore"):
            inspection = Inspection(Measures(alone, Memory()), Task(checks={check: "error"}))
            return next((f.elements for f in CHECKS[check].run(inspection) if f.elements), {})

    def editable_faults(self, obj: Any) -> Elements:
        """The offending elements of the mesh that Edit Mode shows."""
        mesh = read_mesh(obj.data)
        if self.finding.elements and mesh.equals(self.snapshot.mesh_of(self.parts[0])):
            return self.finding.elements
        found = self.faults_in(mesh)
        if self.finding.check == "manifold" and "EDGE" in found:
            ends = mesh.positions[mesh.edges[found["EDGE"]]]
            found["EDGE"] = found["EDGE"][~_closed_by_mirror(obj, ends)]
        return {domain: indices for domain, indices in found.items() if len(indices)}

    def instanced_source(self, obj: Any) -> str:
        """The name of the first instanced object that is at fault."""
        snapshot, parts = self.snapshot, self.parts
        parts = parts[snapshot.parts.placing[parts] != Placing.OWN]
        parts = parts[np.unique(snapshot.parts.mesh[parts], return_index=True)[1]]
        owner = snapshot.objects[self.number]
        for part in parts:
            mesh = snapshot.mesh_of(part)
            if self.faults_in(mesh, snapshot.parts.matrix[part]):
                name = snapshot.source_of(part).name
                return name if name != owner.name else _read_by_nodes(obj, mesh) or name
        return owner.name

    def maker(self, obj: Any) -> Phrase:
        """What to say when the editable mesh is sound."""
        cause: Any = False
        with closing(_stages(obj)) as stages:  # type: ignore[type-var]
            for modifier, mesh in stages:
                if not self.faults_in(mesh):
                    cause = False
                elif cause is False:
                    cause = modifier
        if cause is False and not self.finding.elements:
            nodes = (m.name for m in reversed(obj.modifiers) if m.type == "NODES" and m.show_render)
            cause = next(nodes, False)
        if cause is False:
            return Text("{name} no longer has this fault. Evaluate again", name=obj.name)
        if cause is None:
            return Text("A shape key of {name} makes this fault, not its mesh", name=obj.name)
        return Text(
            "The {modifier} modifier of {name} makes this fault, not its mesh",
            modifier=cause,
            name=obj.name,
        )


def _read_by_nodes(obj: Any, mesh: Mesh) -> str | None:
    """Nodes that take another object's geometry pass it off as their own."""
    if obj is None:
        return None
    depsgraph = bpy.context.evaluated_depsgraph_get()
    readers = {obj, *(m.node_group for m in obj.modifiers if m.type == "NODES")}
    objects: Any = [other for other in bpy.data.objects if other.type == "MESH" and other != obj]
    user_map: Any = bpy.data.user_map
    for other, users in user_map(subset=objects).items():
        source: Any = other.evaluated_get(depsgraph)
        if users & readers and read_mesh(source.data).equals(mesh):
            return other.name
    return None


def _closed_by_mirror(obj: Any, ends: Array) -> Array:
    closed = np.zeros(len(ends), bool)
    for m in obj.modifiers:
        if m.type == "MIRROR" and m.show_render and m.use_mirror_merge:
            local = ends
            if m.mirror_object:
                matrix = np.array(m.mirror_object.matrix_world.inverted_safe() @ obj.matrix_world)
                local = ends @ matrix[:3, :3].T + matrix[:3, 3]
            on_plane = (2 * np.abs(local) <= m.merge_threshold).all(axis=1)
            closed |= (on_plane & list(m.use_axis)).any(axis=1)
    return closed


def _stages(obj: Any) -> Iterator[tuple[str | None, Mesh]]:
    """The mesh before any modifier, and after each. A copy is evaluated, in a scene of its own."""
    scene: Any = bpy.data.scenes.new("Scene Check")
    copy = obj.copy()
    try:
        scene.frame_current = bpy.context.scene.frame_current  # type: ignore[union-attr]
        scene.collection.objects.link(copy)
        copy.hide_viewport = False
        for modifier in copy.modifiers:
            modifier.show_viewport = False
        for modifier in None, *(m for m in copy.modifiers if m.show_render):
            if modifier:
                modifier.show_viewport = True
            with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
                evaluated = copy.evaluated_get(bpy.context.evaluated_depsgraph_get())
            yield modifier and modifier.name, read_mesh(evaluated.data)
    finally:
        bpy.data.batch_remove([copy, scene])
