"""The buttons that write the task."""

from typing import Any

import bpy

from ..common.text import Text
from ..operators.authoring.history import history_of
from ..operators.choice import settings_of
from ..operators.rows import Row
from . import entry
from .widgets import spoken


class SCENECHECK_MT_task_from_scene(bpy.types.Menu):
    bl_label = "Task from Scene"
    bl_description = "Write a task that asks for the objects as they are now"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        for text, icon, selected_only in (
            (Text("Whole Scene"), "SCENE_DATA", False),
            (Text("Selected Objects"), "RESTRICT_SELECT_OFF", True),
        ):
            row = layout.row()
            row.enabled = not selected_only or bool(context.selected_objects)
            button = row.operator(
                "scenecheck.task_from_scene", text=spoken(text), icon=icon, translate=False
            )
            button.selected_only = selected_only
            button.as_text = settings_of(context.scene).task_source == "TEXT"


CLASSES = (SCENECHECK_MT_task_from_scene, entry.SCENECHECK_MT_add_key, entry.SCENECHECK_PT_entry)


def register() -> None:
    for cls in CLASSES:
        bpy.utils.register_class(cls)


def unregister() -> None:
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)


def draw_for_row(layout: Any, context: Any, row: Row) -> None:
    findings = [row.finding] if row.finding else row.group
    if not findings or any(finding.cause == "crash" for finding in findings):
        return
    text = Text("Allow This") if len(findings) == 1 else Text("Allow All {n}", n=len(findings))
    layout.operator("scenecheck.allow", text=spoken(text), icon="CHECKMARK", translate=False)


def draw_task_buttons(layout: Any, context: Any) -> None:
    row = layout.row(align=True)
    row.menu("SCENECHECK_MT_task_from_scene", icon="FILE_NEW")
    if history_of(context.scene):
        row.operator("scenecheck.undo_task_edit", text="", icon="LOOP_BACK")
