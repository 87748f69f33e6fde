"""Comparing the scene with its task's goal, looking at the pictures, and setting the goal."""

from . import buttons, editing, pictures, waiting

CLASSES = (
    buttons.SCENECHECK_OT_compare,
    buttons.SCENECHECK_OT_step_view,
    editing.SCENECHECK_OT_set_goal,
    editing.SCENECHECK_OT_remove_goal,
    editing.SCENECHECK_OT_set_limit,
)


def stop() -> None:
    waiting.stop()
    pictures.forget()
