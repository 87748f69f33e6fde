"""What each button does, and the add-on's state.

The engine is imported on first use, so that enabling the add-on costs next to nothing.
"""

import bpy

from . import evaluate, export, pick, properties, select, watch

CLASSES = (
    properties.SceneCheckSettings,
    properties.SceneCheckSlot,
    properties.SceneCheckView,
    evaluate.SCENECHECK_OT_evaluate,
    export.SCENECHECK_OT_export_csv,
    export.SCENECHECK_OT_export_json,
    pick.SCENECHECK_OT_pick_task,
    select.SCENECHECK_OT_select,
)


def register() -> None:
    for cls in CLASSES:
        bpy.utils.register_class(cls)
    properties.attach()
    watch.start()


def unregister() -> None:
    watch.stop()
    properties.detach()
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
