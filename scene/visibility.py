"""Which objects would render, and making the viewport evaluate just as the render would."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy

_CHANNELS = "location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale"


def _with_background_sets(view_layer: Any) -> Iterator[Any]:
    """Of a set, Blender shows the first view layer that renders."""
    yield view_layer
    scene = view_layer.id_data
    while scene := scene.background_set:
        yield next((layer for layer in scene.view_layers if layer.use), scene.view_layers[0])


def rendered_collections(view_layer: bpy.types.ViewLayer) -> list[bpy.types.LayerCollection]:
    found, stack = [], [layer.layer_collection for layer in _with_background_sets(view_layer)]
    while stack:
        layer = stack.pop()
        if not layer.collection.hide_render:
            # Python can include a collection again under an excluded one.
            stack += layer.children
            if not layer.exclude:
                found.append(layer)
    return found


def rendered_objects(view_layer: bpy.types.ViewLayer) -> list[bpy.types.Object]:
    view_layer.update()  # a driver may decide what renders
    layers = rendered_collections(view_layer)
    objects = dict.fromkeys(obj for layer in layers for obj in layer.collection.objects)
    return [obj for obj in objects if not obj.hide_render]


@contextmanager
def as_rendered(view_layer: bpy.types.ViewLayer, objects: list[bpy.types.Object]) -> Iterator[bool]:
    """Set the viewport's switches to the render's, and back. Gives whether any differed."""
    with ExitStack() as undo:
        selected = list(view_layer.objects.selected)
        switches = list(_differing_switches(view_layer, objects))
        if switches:
            undo.callback(view_layer.update)
            undo.callback(_select, view_layer, selected)
        for owner, switch, value in switches:
            _set(undo, owner, switch, value)
        if behind := _left_behind(switches):
            for obj in behind:
                for channel in _CHANNELS:
                    undo.callback(setattr, obj, channel, getattr(obj, channel)[:])
                obj.update_tag(refresh={"TIME"})
            view_layer.update()
            for owner, switch, value in switches:  # keyframes may have set them back
                _set(undo, owner, switch, value)
        hidden = [obj for obj in objects if obj.hide_get(view_layer=view_layer)]
        if hidden and not switches:
            undo.callback(view_layer.update)
        for obj in hidden:
            undo.callback(obj.hide_set, True, view_layer=view_layer)
            obj.hide_set(False, view_layer=view_layer)
        yield bool(switches or hidden)


def _set(undo: ExitStack, owner: Any, switch: str, value: object) -> None:
    if (before := getattr(owner, switch)) == value:
        return
    undo.callback(setattr, owner, switch, before)
    # A driver would set the switch straight back. Muting it replays the owner's keyframes, which
    # would discard changes that aren't keyed yet, so an owner with keyframes is left alone.
    animation = getattr(owner.id_data, "animation_data", None)
    if animation and not animation.action and not animation.nla_tracks:
        driver = animation.drivers.find(owner.path_from_id(switch))
        if driver and not driver.mute:
            undo.callback(setattr, driver, "mute", False)
            driver.mute = True
    setattr(owner, switch, value)


def _left_behind(switches: list[tuple[Any, str, object]]) -> set[Any]:
    """Moving objects that were disabled in viewports, and so stopped at an earlier frame."""
    shown = [owner for owner, switch, value in switches if switch == "hide_viewport" and not value]
    inside = {obj for owner in shown for obj in getattr(owner, "all_objects", [owner])}
    return {obj for obj in inside if _only_moves(obj.animation_data)}


def _only_moves(animation: Any) -> bool:
    """Whether all that its keyframes change can be put back."""
    if not animation or not animation.action or animation.nla_tracks:
        return False
    return keyed_paths(animation) <= {*_CHANNELS, "hide_viewport", "hide_render"}


def keyed_paths(animation: Any) -> set[str]:
    """The properties that the action of an object, or of a strip, has keyframes for."""
    if hasattr(animation, "action_slot"):  # from Blender 4.4
        strips = (strip for layer in animation.action.layers for strip in layer.strips)
        bags = [bag for s in strips for bag in s.channelbags if bag.slot == animation.action_slot]
    else:
        bags = [animation.action]
    return {curve.data_path for bag in bags for curve in bag.fcurves}


def _select(view_layer: bpy.types.ViewLayer, objects: list[bpy.types.Object]) -> None:
    for obj in objects:
        if not obj.select_get(view_layer=view_layer):
            obj.select_set(True, view_layer=view_layer)


def _differing_switches(
    view_layer: bpy.types.ViewLayer, objects: list[bpy.types.Object]
) -> Iterator[tuple[Any, str, object]]:
    for layer in rendered_collections(view_layer):
        if layer.collection.hide_viewport:
            yield layer.collection, "hide_viewport", False
    for obj in objects:
        if obj.hide_viewport:
            yield obj, "hide_viewport", False
        if obj.show_instancer_for_render and not obj.show_instancer_for_viewport:
            yield obj, "show_instancer_for_viewport", True
    for member in _instanced(objects):
        if member.hide_viewport != member.hide_render:
            yield member, "hide_viewport", member.hide_render
    yield from _differing_modifiers()


def _differing_modifiers() -> Iterator[tuple[Any, str, object]]:
    # Every object's, since a hidden cutter or a particle's source shapes what renders.
    for obj in bpy.data.objects:
        for modifier in obj.modifiers or ():
            if modifier.type == "COLLISION":
                continue  # it has no switches of its own
            if modifier.show_viewport != modifier.show_render:
                yield modifier, "show_viewport", modifier.show_render
            if modifier.show_render and not modifier.show_in_editmode and _in_edit_mode(obj):
                yield modifier, "show_in_editmode", True
            if isinstance(modifier, bpy.types.ParticleSystemModifier) and modifier.show_render:
                settings = modifier.particle_system.settings
                copies = settings.render_type in ("OBJECT", "COLLECTION")
                if copies and settings.display_method != "RENDER":
                    yield settings, "display_method", "RENDER"


def _in_edit_mode(obj: bpy.types.Object) -> bool:
    return bool(getattr(obj.data, "is_editmode", False))


def _instanced(objects: list[bpy.types.Object]) -> Iterator[Any]:
    """The instanced collections, with the objects and collections in them, to any depth."""
    seen = set()
    stack = [obj.instance_collection for obj in objects if obj.instance_type == "COLLECTION"]
    while stack:
        collection = stack.pop()
        if collection is None or collection in seen:
            continue
        seen.add(collection)
        yield collection
        stack += collection.children
        for obj in collection.objects:
            yield obj
            if obj.instance_type == "COLLECTION":
                stack.append(obj.instance_collection)
