"""Making and editing the task without writing JSON."""

import bpy

from . import allow, entry, from_scene, history

CLASSES = (
    from_scene.SCENECHECK_OT_task_from_scene,
    allow.SCENECHECK_OT_allow,
    allow.SCENECHECK_OT_undo_task_edit,
    entry.SCENECHECK_OT_add_entry,
    entry.SCENECHECK_OT_remove_entry,
    entry.SCENECHECK_OT_use_current,
    entry.SCENECHECK_OT_remove_key,
    entry.SCENECHECK_OT_set_value,
)


def register() -> None:
    for cls in CLASSES:
        bpy.utils.register_class(cls)


def unregister() -> None:
    history.forget()
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
