"""From a row to its objects in the viewport."""

from contextlib import suppress
from typing import Any

import bpy
from bpy.props import EnumProperty

from ..common.text import Phrase, Text
from .base import ResultAction
from .framing import frame, scene_of_fault
from .state import state_of
from .tracking import Tracker


def obstacle(context: Any, tracker: Tracker, name: str) -> Phrase | None:
    """Why the report's object of this name can't be selected, if it can't."""
    obj = tracker.find(context.scene, name)
    if obj is None:
        if tracker.knows(name):
            return Text("{name} has been deleted", name=tracker.last_name(name))
        return Text("{name} is not an object of this scene", name=name)
    if not obj.visible_get():
        return Text("{name} is hidden in the viewport", name=obj.name)
    space = context.space_data
    if isinstance(space, bpy.types.SpaceView3D) and not obj.visible_get(viewport=space):
        return Text("{name} is not shown in this view", name=obj.name)
    if obj.hide_select or all(collection.hide_select for collection in obj.users_collection):
        return Text("{name} is set to be unselectable", name=obj.name)
    return None


def _select_only(context: Any, objects: list[Any]) -> None:
    if context.mode == "OBJECT":
        for obj in list(context.view_layer.objects.selected):
            obj.select_set(False)
    for obj in objects:
        obj.select_set(True)
    if objects:
        context.view_layer.objects.active = objects[0]


class SCENECHECK_OT_select(ResultAction):
    bl_idname = "scenecheck.select"
    bl_label = "Select and Frame"
    bl_description = "Select the active row's objects and bring them into view"
    bl_options = {"UNDO", "INTERNAL"}

    listing: EnumProperty(
        name="List",
        items=(("failures", "Failures", ""), ("hierarchy", "Hierarchy", "")),
    )

    def run(self, context: Any) -> Phrase | None:
        state: Any = state_of(context.scene)
        tracker, row = state.result.tracker, getattr(state, self.listing).active
        obstacles = {name: obstacle(context, tracker, name) for name in row.targets} if row else {}
        objects = [tracker.find(context.scene, name) for name in obstacles if not obstacles[name]]
        if objects and context.mode != "OBJECT":
            with suppress(RuntimeError):  # the active object may be one that can't change mode
                bpy.ops.object.mode_set(mode="OBJECT")
        with state.edits.ignoring():  # a driver that reads the scene runs again on any selection
            _select_only(context, objects)
        if objects:
            frame(context, scene_of_fault(state.result, row.finding))
        return next(filter(None, obstacles.values()), None)
