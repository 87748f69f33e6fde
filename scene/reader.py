"""Takes the snapshot of the open scene."""

from typing import Any

import bpy
import numpy as np

from ..geometry.arrays import Array
from ..geometry.mesh import Mesh, points_only
from .arrays import read_mesh
from .changes import Changes
from .memory import KnownMeshes, Memory
from .moves import Placement, unannounced, world_matrices
from .needs import NO_NEEDS
from .shading import Shading
from .snapshot import FACELESS_GEOMETRY, Light, Parts, Placing, SceneObject, Snapshot, Source
from .units import metres_per_unit
from .visibility import as_rendered, rendered_collections, rendered_objects

_NO_DEEPER_LEVEL = 2**31 - 1
_COPYING_PARENTS = ("VERTS", "FACES")


def read_scene(memory: Memory, changes: Changes | None = None) -> Snapshot:
    """With `changes`, the meshes of objects that Blender has left alone aren't read again."""
    scene, view_layer = bpy.context.scene, bpy.context.view_layer
    assert scene and view_layer
    unit, depsgraph = metres_per_unit(scene), bpy.context.evaluated_depsgraph_get()
    conditions = unannounced(scene, unit) if changes else ()
    last = changes.placement if changes and changes.only_moves(depsgraph) else None
    if last and (moved := last.moved(depsgraph, conditions)):
        return moved
    originals = sorted(rendered_objects(view_layer), key=lambda obj: obj.name_full)
    with as_rendered(view_layer, originals) as switched:
        shading = Shading(scene)
        depsgraph = bpy.context.evaluated_depsgraph_get()
        # If reading fails, the changes taken are lost, so the old meshes must be lost with them.
        known, memory.meshes = memory.meshes, KnownMeshes([], {})
        meshes = _Meshes(known, changes.take(depsgraph) if changes else None)
        reader = _Reader([obj for obj in originals if not _is_only_copied(obj)], shading, meshes)
        snapshot = reader.read(depsgraph, unit)
        memory.meshes = KnownMeshes(meshes.found, meshes.by_object)
    snapshot.world = shading.shader(scene.world) if scene.world else None
    position = reader.position
    for layer in rendered_collections(view_layer):
        if not layer.collection.is_embedded_data:
            members = map(position.get, layer.collection.all_objects)
            snapshot.collections[layer.name] = sorted(i for i in members if i is not None)
    if len(scene.objects) > len(position) or scene.background_set:
        snapshot.not_rendered = sorted(obj.name for obj in scene.objects if obj not in position)
    if changes and not switched and all(obj.evaluated for obj in snapshot.objects):
        changes.placement = reader.placement(snapshot, conditions)
    return snapshot


def _is_only_copied(obj: bpy.types.Object) -> bool:
    """The child of an object that instances on its vertices or faces renders only there."""
    return obj.parent is not None and obj.parent.instance_type in _COPYING_PARENTS


class _Meshes:
    """Each distinct evaluated mesh, read once."""

    def __init__(self, known: KnownMeshes, reshaped: set[int] | None) -> None:
        self.known, self.reshaped = known, reshaped
        self.found: list[Mesh] = []
        self.by_address: dict[int, int] = {}
        self.by_object: dict[int, tuple[int, Mesh]] = {}

    def index_of(self, obj: Any, uid: int) -> int:
        """`uid` is the object's, or 0 for an instance, whose changes aren't announced."""
        address = obj.data.as_pointer()
        if (index := self.by_address.get(address)) is None:
            index = self.by_address[address] = len(self.found)
            address_before, mesh = self.known.by_object.get(uid, (0, None))
            if (
                not mesh
                or self.reshaped is None
                or uid in self.reshaped
                or address != address_before
            ):
                mesh = self.known.same_as(_geometry(obj), uid)
            self.found.append(mesh)
        if uid:
            self.by_object[uid] = address, self.found[index]
        return index


class _Reader:
    def __init__(
        self, originals: list[bpy.types.Object], shading: Shading, meshes: _Meshes
    ) -> None:
        self.originals, self.shading, self.meshes = originals, shading, meshes
        self.position = {obj: i for i, obj in enumerate(originals)}
        self.objects = self._describe_objects()
        self.sources: list[Source] = []
        self.source_by_key: dict[tuple[int, int], int] = {}
        self.rows: list[tuple[int, int, int, int, int]] = []
        """A part each: the place in the depsgraph's list, owner, mesh, source and placing."""
        self.lights: list[tuple[int, Light]] = []
        """Each with its place in the depsgraph's list."""

    def _describe_objects(self) -> list[SceneObject]:
        objects, taken = [], set()
        for obj in self.originals:
            # A linked object may share its name with a local one.
            name = obj.name_full if obj.name in taken else obj.name
            taken.add(name)
            ancestor = parent = obj.parent
            while ancestor is not None and ancestor not in self.position:
                ancestor = ancestor.parent
            described = SceneObject(
                name, obj.session_uid, obj.type, parent.name if parent else None
            )
            described.ancestor = -1 if ancestor is None else self.position[ancestor]
            if needs := self.shading.dependencies.of_object(obj):
                described.needs = needs
                described.library_missing = any(need.lost for need in needs)
            objects.append(described)
        return objects

    def read(self, depsgraph: Any, unit: float) -> Snapshot:
        placed = world_matrices(depsgraph, unit)
        self.listed = len(placed)
        own_places = [0] * len(self.objects)
        for place, instance in enumerate(depsgraph.object_instances):
            obj, copied = instance.object, instance.is_instance
            owner = self.position.get((instance.parent if copied else obj).original)
            if owner is None:
                continue
            if copied:
                placing = self._placing(instance, obj, owner)
            else:
                placing, self.objects[owner].evaluated = Placing.OWN, True
                own_places[owner] = place
                if obj.is_instancer and obj.type == "MESH" and not obj.show_instancer_for_render:
                    continue
            kind = obj.type
            if kind == "MESH" or kind in FACELESS_GEOMETRY:
                self._add(obj, owner, placing, place, copied)
            elif kind == "LIGHT":
                lamp = self.shading.lamp(obj)
                self.lights.append((place, Light(owner, obj.name, lamp, placed[place, :3, 3])))
        matrices = placed[own_places] if len(placed) else np.empty((len(self.objects), 4, 4))
        for owner, described in enumerate(self.objects):
            if not described.evaluated:
                matrices[owner] = self.originals[owner].evaluated_get(depsgraph).matrix_world
                matrices[owner, :3] *= unit
        rows = np.array(self.rows, np.intp).reshape(-1, 5)
        places, owners, meshes, sources, placings = rows[np.lexsort((rows[:, 4], rows[:, 1]))].T
        parts = Parts(owners, meshes, sources, placings, placed[places])
        self._find_emitters(np.unique(owners[placings == Placing.SCATTERED]))
        self.lights.sort(key=lambda found: found[1].owner)
        self.places = np.array(own_places, np.intp), places
        lights = [light for _, light in self.lights]
        return Snapshot(
            self.objects, matrices, self.meshes.found, self.sources, parts, lights, unit
        )

    def placement(self, snapshot: Snapshot, conditions: tuple[object, ...]) -> Placement:
        lights = [place for place, _ in self.lights]
        return Placement(snapshot, conditions, self.listed, *self.places, lights)

    def _find_emitters(self, scatterers: Array) -> None:
        """Geometry nodes may scatter on another object, given to the modifier or to a node."""
        trees = {owner: _node_trees(self.originals[owner]) for owner in scatterers.tolist()}
        if not any(trees.values()):
            return
        users = bpy.data.user_map(
            subset=self.originals, key_types={"OBJECT"}, value_types={"OBJECT", "NODETREE"}
        )
        used: dict[Any, list[int]] = {}
        for obj, own in users.items():
            for user in own:
                used.setdefault(user, []).append(self.position[obj])
        for owner, own in trees.items():
            readers = self.originals[owner], *own
            self.objects[owner].emitters = tuple(i for r in readers for i in used.get(r, ()))

    def _placing(self, instance: Any, obj: Any, owner: int) -> Placing:
        described = self.objects[owner]
        # A curve, a text or a metaball hands over its own mesh as an instance.
        if (
            described.type != "MESH"
            and instance.persistent_id[1] == _NO_DEEPER_LEVEL
            and obj.original == self.originals[owner]
        ):
            return Placing.OWN
        described.instances += 1
        if (kind := obj.type) not in described.instanced_types:
            described.instanced_types |= {kind}
        return Placing.INSTANCED if described.type == "EMPTY" else Placing.SCATTERED

    def _add(self, obj: Any, owner: int, placing: Placing, place: int, copied: bool) -> None:
        uid = obj.original.session_uid if copied else self.objects[owner].uid
        mesh = self.meshes.index_of(obj, 0 if copied else uid)
        if (source := self.source_by_key.get((uid, mesh))) is None:
            source = self.source_by_key[uid, mesh] = len(self.sources)
            self.sources.append(self._source(obj, placing))
        self.rows.append((place, owner, mesh, source, placing))

    def _source(self, obj: Any, placing: Placing) -> Source:
        original, shader = obj.original, self.shading.shader
        materials = tuple(slot.material and shader(slot.material) for slot in obj.material_slots)
        own_slots = original.material_slots if None in materials else ()
        return Source(
            obj.name,
            original.type if obj.type == "MESH" else obj.type,
            materials,
            tuple(slot.material is not None for slot in own_slots),
            NO_NEEDS if placing == Placing.OWN else self.shading.dependencies.of_object(original),
        )


def _node_trees(obj: Any) -> list[Any]:
    trees = [m.node_group for m in obj.modifiers if m.type == "NODES" and m.node_group]
    for tree in trees:
        nested = {node.node_tree for node in tree.nodes if node.type == "GROUP"}
        trees += nested.difference(trees, [None])
    return trees


def _geometry(obj: Any) -> Mesh:
    if obj.type in FACELESS_GEOMETRY:
        return points_only(np.array(obj.bound_box))
    if len(obj.data.vertices) and not obj.data.is_editmode:
        return read_mesh(obj.data)
    if obj.original.mode == "SCULPT" and not len(obj.data.vertices):
        return read_mesh(obj.original.data)  # Multires keeps its levels to itself while sculpting
    # In Edit Mode the evaluated data is empty or stale, and only a copy is right.
    try:
        return read_mesh(obj.to_mesh())
    finally:
        obj.to_mesh_clear()
