"""Comparing the scene with its task's goal, looking at the pictures, and setting the goal."""

import bpy

from . import buttons, editing, pictures, waiting

CLASSES = (
    buttons.SCENECHECK_OT_compare,
    buttons.SCENECHECK_OT_step_view,
    editing.SCENECHECK_OT_set_goal,
    editing.SCENECHECK_OT_remove_goal,
    editing.SCENECHECK_OT_set_limit,
)


def register() -> None:
    for cls in CLASSES:
        bpy.utils.register_class(cls)


def unregister() -> None:
    waiting.stop()
    pictures.forget()
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
