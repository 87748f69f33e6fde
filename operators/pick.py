"""Picking one task of a list by searching ids and prompts."""

from typing import Any

import bpy
from bpy.props import EnumProperty

from .base import Action
from .choice import settings_of
from .state import state_of

PROMPT_LENGTH = 200

# Blender keeps no reference of its own to the strings of a dynamic enum.
_items: list[tuple[str, str, str]] = []


def _tasks(_operator: Any, _context: Any) -> list[tuple[str, str, str]]:
    scene: Any = bpy.context.scene
    items = []
    for task in state_of(scene).choice.tasks:
        prompt = " ".join(task.prompt[:PROMPT_LENGTH].split())
        items.append((task.task_id, f"{task.task_id}: {prompt}" if prompt else task.task_id, ""))
    if items != _items:
        _items[:] = items
    return _items


class SCENECHECK_OT_pick_task(Action):
    bl_idname = "scenecheck.pick_task"
    bl_label = "Choose Task"
    bl_description = "Choose one task of the list, by searching its id or its prompt"
    bl_options = {"UNDO", "INTERNAL"}
    bl_property = "task_id"

    task_id: EnumProperty(name="Task", items=_tasks)

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        context.window_manager.invoke_search_popup(self)
        return {"INTERFACE"}

    def run(self, context: Any) -> None:
        settings_of(context.scene).task_id = self.task_id
