"""What the artist sees. It draws the state that the operators keep, and computes nothing."""

import bpy

from . import authoring, failures, goal, goal_pictures, hierarchy, result, showing, task

CLASSES = (
    task.SCENECHECK_PT_task,
    goal_pictures.SCENECHECK_OT_show_picture,
    goal.SCENECHECK_PT_goal,
    result.SCENECHECK_PT_result,
    failures.SCENECHECK_UL_failures,
    failures.SCENECHECK_PT_failures,
    hierarchy.SCENECHECK_UL_hierarchy,
    hierarchy.SCENECHECK_PT_hierarchy,
)
FEATURES = (showing, authoring)


def register() -> None:
    for cls in CLASSES:
        bpy.utils.register_class(cls)
    for feature in FEATURES:
        feature.register()


def unregister() -> None:
    for feature in reversed(FEATURES):
        feature.unregister()
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
