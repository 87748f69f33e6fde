"""What the artist sees. It draws the state that the operators keep, and computes nothing."""

import bpy

from . import entry, failures, goal, goal_pictures, hierarchy, result, showing, summary, task

CLASSES = (
    task.SCENECHECK_PT_task,
    goal_pictures.SCENECHECK_OT_show_picture,
    goal.SCENECHECK_PT_goal,
    result.SCENECHECK_PT_result,
    failures.SCENECHECK_UL_failures,
    failures.SCENECHECK_PT_failures,
    summary.SCENECHECK_PT_summary,
    hierarchy.SCENECHECK_UL_hierarchy,
    hierarchy.SCENECHECK_PT_hierarchy,
    entry.SCENECHECK_MT_add_key,
    entry.SCENECHECK_PT_entry,
)


def register() -> None:
    for cls in CLASSES:
        bpy.utils.register_class(cls)
    showing.register()


def unregister() -> None:
    showing.unregister()
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
