"""The buttons that write the task."""

from typing import Any

from ..common.text import counted
from ..operators.authoring.history import history_of
from ..operators.choice import settings_of
from ..operators.news import is_about_scene
from ..operators.rows import Row
from ..operators.state import state_of
from .widgets import spoken


def draw_for_row(layout: Any, context: Any, row: Row) -> None:
    findings = list(filter(is_about_scene, [row.finding] if row.finding else row.group))
    if not findings or any(finding.cause == "crash" for finding in findings):
        return
    text = counted(len(findings), "Allow This", "Allow All {n}")
    layout.operator("scenecheck.allow", text=spoken(text), icon="CHECKMARK", translate=False)


def draw_task_buttons(layout: Any, context: Any) -> None:
    row = layout.row(align=True)
    as_text = settings_of(context.scene).task_source == "TEXT"
    row.operator("scenecheck.task_from_scene", icon="FILE_NEW").as_text = as_text
    corner = row.row(align=True)
    corner.enabled = len(context.view_layer.objects.selected) > 0
    button = corner.operator("scenecheck.task_from_scene", text="", icon="RESTRICT_SELECT_OFF")
    button.as_text, button.selected_only = as_text, True
    if not state_of(context.scene).choice.goal:
        row.operator("scenecheck.set_goal", text="", icon="IMAGE_REFERENCE")
    if history_of(context.scene):
        row.operator("scenecheck.undo_task_edit", text="", icon="LOOP_BACK")
