"""Which objects would render, and making the viewport evaluate just as the render would."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy


def rendered_collections(view_layer: bpy.types.ViewLayer) -> list[bpy.types.LayerCollection]:
    found, stack = [], [view_layer.layer_collection]
    while stack:
        layer = stack.pop()
        if not layer.collection.hide_render:
            # Python can include a collection again under an excluded one.
            stack += layer.children
            if not layer.exclude:
                found.append(layer)
    return found


def rendered_objects(view_layer: bpy.types.ViewLayer) -> list[bpy.types.Object]:
    layers = rendered_collections(view_layer)
    objects = dict.fromkeys(obj for layer in layers for obj in layer.collection.objects)
    return [obj for obj in objects if not obj.hide_render]


@contextmanager
def as_rendered(view_layer: bpy.types.ViewLayer, objects: list[bpy.types.Object]) -> Iterator[None]:
    """Set the viewport's switches to the render's, and back. Usually none differs."""
    with ExitStack() as undo:
        selected = list(view_layer.objects.selected)
        switches = list(_differing_switches(view_layer, objects))
        if switches:
            undo.callback(view_layer.update)
            undo.callback(_select, view_layer, selected)
        for owner, switch, value in switches:
            if getattr(owner, switch) != value:
                undo.callback(setattr, owner, switch, not value)
                setattr(owner, switch, value)
        hidden = [obj for obj in objects if obj.hide_get(view_layer=view_layer)]
        if hidden and not switches:
            undo.callback(view_layer.update)
        for obj in hidden:
            undo.callback(obj.hide_set, True, view_layer=view_layer)
            obj.hide_set(False, view_layer=view_layer)
        yield


def _select(view_layer: bpy.types.ViewLayer, objects: list[bpy.types.Object]) -> None:
    for obj in objects:
        if not obj.select_get(view_layer=view_layer):
            obj.select_set(True, view_layer=view_layer)


def _differing_switches(
    view_layer: bpy.types.ViewLayer, objects: list[bpy.types.Object]
) -> Iterator[tuple[Any, str, bool]]:
    for layer in rendered_collections(view_layer):
        if layer.collection.hide_viewport:
            yield layer.collection, "hide_viewport", False
    for obj in objects:
        if obj.hide_viewport:
            yield obj, "hide_viewport", False
    for member in _instanced(objects):
        if member.hide_viewport != member.hide_render:
            yield member, "hide_viewport", member.hide_render
    yield from _differing_modifiers()


def _differing_modifiers() -> Iterator[tuple[Any, str, bool]]:
    # Every object's, since a hidden cutter or a particle's source shapes what renders.
    for obj in bpy.data.objects:
        for modifier in obj.modifiers or ():
            if modifier.type == "COLLISION":
                continue  # it has no switches of its own
            if modifier.show_viewport != modifier.show_render:
                yield modifier, "show_viewport", modifier.show_render
            if modifier.show_render and not modifier.show_in_editmode and _in_edit_mode(obj):
                yield modifier, "show_in_editmode", True


def _in_edit_mode(obj: bpy.types.Object) -> bool:
    return bool(getattr(obj.data, "is_editmode", False))


def _instanced(objects: list[bpy.types.Object]) -> Iterator[Any]:
    """The objects and child collections within collection instances, to any depth."""
    seen = set()
    stack = [obj.instance_collection for obj in objects if obj.instance_type == "COLLECTION"]
    while stack:
        collection = stack.pop()
        if collection is None or collection in seen:
            continue
        seen.add(collection)
        yield from collection.children
        stack += collection.children
        for obj in collection.objects:
            yield obj
            if obj.instance_type == "COLLECTION":
                stack.append(obj.instance_collection)
