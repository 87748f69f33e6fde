"""What a fix must leave alone. Each guard raises the reason."""

from collections.abc import Iterator
from typing import Any, NoReturn

import bpy

from ...common.errors import SceneCheckError
from ...common.text import Phrase, Text
from ...scene.visibility import keyed_paths

_CHANNELS = ("location", "rotation_", "scale", "delta_")
# They hold data by vertex or act over time, so one frame can't show that an edit is harmless.
_FRAGILE = {
    *("MULTIRES", "MESH_CACHE", "MESH_SEQUENCE_CACHE", "HOOK", "WAVE", "BUILD", "EXPLODE"),
    *("MESH_DEFORM", "SURFACE_DEFORM", "LAPLACIANDEFORM"),
    *("CLOTH", "SOFT_BODY", "FLUID", "DYNAMIC_PAINT", "PARTICLE_SYSTEM"),
}


def decline(text: Phrase) -> NoReturn:
    raise SceneCheckError(text)


def is_local(block: Any) -> bool:
    return not (block.library or block.override_library)


def require_local(obj: Any) -> None:
    if obj.library:
        decline(Text("{name} is linked: edit it in its own file", name=obj.name))
    if obj.override_library:
        decline(Text("{name} is a library override, which fixes leave alone", name=obj.name))


def require_free(obj: Any) -> None:
    """Nothing but its own fields may decide its transform."""
    require_local(obj)
    if animation := obj.animation_data:
        if any(driver.data_path.startswith(_CHANNELS) for driver in animation.drivers):
            decline(Text("The transform of {name} is driven", name=obj.name))
        strips = [strip for track in animation.nla_tracks for strip in track.strips]
        paths = (path for each in (animation, *strips) if each.action for path in keyed_paths(each))
        if any(path.startswith(_CHANNELS) for path in paths):
            decline(Text("The transform of {name} is animated", name=obj.name))
    for constraint in obj.constraints:
        if constraint.enabled:
            values = {"name": obj.name, "constraint": constraint.name}
            decline(Text("The {constraint} constraint holds {name}", **values))


def require_editable(obj: Any) -> None:
    """For each object that uses a mesh which is to change."""
    require_local(obj)
    if not is_local(obj.data):
        decline(Text("The mesh of {name} is linked: edit it in its own file", name=obj.name))
    if obj.data.is_editmode:
        decline(Text("{name} is in Edit Mode in another window", name=obj.name))
    for modifier in obj.modifiers:
        if modifier.type in _FRAGILE:
            values = {"name": obj.name, "modifier": modifier.name}
            decline(
                Text("The {modifier} modifier of {name} depends on the mesh as it is", **values)
            )


def nodes_of(material: Any) -> Iterator[Any]:
    """Those that feed another, in node groups too."""
    trees = [material.node_tree] if material and material.node_tree else []
    for tree in trees:
        for node in tree.nodes:
            if not node.mute and any(output.is_linked for output in node.outputs):
                yield node
                if node.type == "GROUP" and node.node_tree and node.node_tree not in trees:
                    trees.append(node.node_tree)


def reads_object_space(material: Any) -> bool:
    for node in nodes_of(material):
        if node.type == "TEX_COORD" and node.outputs["Object"].is_linked and not node.object:
            return True
        if node.type in ("DISPLACEMENT", "VECTOR_DISPLACEMENT") and node.space != "WORLD":
            return True
        if node.type == "VECT_TRANSFORM" and "OBJECT" in (node.convert_from, node.convert_to):
            return True
    return False


def require_no_projector(obj: Any, users: set[Any]) -> None:
    """A shader may take its coordinates from another object, whose scale then shows."""
    for user in users:
        if isinstance(user, bpy.types.Material | bpy.types.ShaderNodeTree | bpy.types.World):
            values = {"name": obj.name, "material": user.name}
            decline(Text("{material} reads the transform of {name}, and would change", **values))
