"""What the open scene would render, instances included. Runs on Blender 3.6."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy

from ..scene.visibility import as_rendered, rendered_objects

_COPYING_PARENTS = ("VERTS", "FACES")


def switch(undo: ExitStack, owner: Any, name: str, value: object) -> None:
    """Sets a property until `undo` closes."""
    if (before := getattr(owner, name)) != value:
        undo.callback(setattr, owner, name, before)
        setattr(owner, name, value)


@contextmanager
def rendered_instances(frame: int | None = None) -> Iterator[Iterator[tuple[str, Any]]]:
    """Each of the depsgraph's instances, with the name of the object that places it."""
    context: Any = bpy.context
    scene, layer = context.scene, context.view_layer
    with ExitStack() as undo:
        undo.callback(layer.update)
        if frame is not None and frame != scene.frame_current:
            undo.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)
            scene.frame_set(frame)
        objects = rendered_objects(layer)
        undo.enter_context(as_rendered(layer, objects))
        for obj in bpy.data.objects:
            for modifier in obj.modifiers or ():
                if isinstance(modifier, bpy.types.SubsurfModifier | bpy.types.MultiresModifier):
                    switch(undo, modifier, "levels", modifier.render_levels)
        shown = {
            o for o in objects if not (o.parent and o.parent.instance_type in _COPYING_PARENTS)
        }
        yield _instances(context.evaluated_depsgraph_get(), shown)


def _instances(depsgraph: Any, shown: set[Any]) -> Iterator[tuple[str, Any]]:
    for instance in depsgraph.object_instances:
        obj, copied = instance.object, instance.is_instance
        owner = (instance.parent if copied else obj).original
        only_places = obj.is_instancer and obj.type == "MESH" and not obj.show_instancer_for_render
        if owner in shown and (copied or not only_places):
            yield owner.name_full, instance
