"""Making and editing the task without writing JSON."""

from . import allow, entry, from_scene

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
