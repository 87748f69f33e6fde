"""What each button does, and the add-on's state.

The engine is imported on first use, so that enabling the add-on costs next to nothing.
"""

import bpy

from . import (
    authoring,
    evaluate,
    export,
    fixing,
    fold,
    goal,
    pick,
    properties,
    select,
    showing,
    watch,
)
from .authoring import history

CLASSES = (
    properties.SceneCheckSettings,
    properties.SceneCheckSlot,
    properties.SceneCheckView,
    properties.SceneCheckOptions,
    evaluate.SCENECHECK_OT_evaluate,
    evaluate.SCENECHECK_OT_stop,
    evaluate.SCENECHECK_OT_stop_on_escape,
    fold.SCENECHECK_OT_toggle_fold,
    export.SCENECHECK_OT_export_csv,
    export.SCENECHECK_OT_export_json,
    pick.SCENECHECK_OT_pick_task,
    select.SCENECHECK_OT_select,
    *showing.CLASSES,
    *fixing.CLASSES,
    *authoring.CLASSES,
    *goal.CLASSES,
)


def register() -> None:
    for cls in CLASSES:
        bpy.utils.register_class(cls)
    properties.attach()
    showing.attach()
    watch.start()


def unregister() -> None:
    watch.stop()
    goal.stop()
    history.forget()
    showing.detach()
    properties.detach()
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
