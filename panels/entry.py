"""The active object's entry in the task, expected beside actual."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import bpy

from ..common.text import Text, counted
from ..operators.authoring.keys import AXES, key_called
from ..operators.state import state_of
from .widgets import ResultSubPanel, dimmed, label, paragraph, spoken
from .wording import quantity

if TYPE_CHECKING:
    from ..operators.authoring.sheet import Line, Sheet


def _sheet(context: Any) -> Sheet | None:
    from ..operators.authoring.sheet import sheet_of

    obj, result = context.view_layer.objects.active, state_of(context.scene).result
    return sheet_of(result, obj) if obj and result else None


class SCENECHECK_MT_add_key(bpy.types.Menu):
    bl_label = "Add Requirement"
    bl_description = "Ask for something more of this object"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        if sheet := _sheet(context):
            for key in sheet.unused_keys:
                known = key == "parent" or sheet.current(key, "m") is not None
                name = "scenecheck.use_current" if known else "scenecheck.set_value"
                layout.operator(name, text=spoken(key_called(key).title), translate=False).key = key


class SCENECHECK_PT_entry(ResultSubPanel):
    bl_label = "Task Entry"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        result: Any = state_of(context.scene).result
        if (obj := context.view_layer.objects.active) is None:
            paragraph(layout, Text("Select an object to see its entry.")).active = False
        elif (sheet := _sheet(context)) is None and not result.stale:
            hint = Text("{name} doesn't render, so no task can list it", name=obj.name)
            paragraph(layout, hint).active = False
        elif sheet is None or sheet.entry is None:
            paragraph(layout, Text("{name} is not in the task", name=obj.name))
            if not result.inspection.task.entries:
                hint = Text("Once the task lists objects, only those can fail it.")
                paragraph(layout, hint).active = False
            layout.operator("scenecheck.add_entry", icon="ADD")
        else:
            _draw_entry(layout, sheet, obj.name, result.stale)


def _draw_entry(layout: Any, sheet: Sheet, name: str, stale: bool) -> None:
    if sheet.body.root != sheet.obj:
        paragraph(
            layout, Text("{name} is a part of {body}", name=name, body=sheet.body.name), "INFO"
        )
        layout.operator("scenecheck.add_entry", text="Give It Its Own Entry", icon="ADD")
    if (count := sheet.current("count", "m")) > 1:
        shared = counted(count, "{n} object has this entry", "{n} objects share this entry")
        paragraph(layout, shared, "INFO")
    heading = layout.split()
    dimmed(heading, Text("Expected"), "CENTER")
    dimmed(heading, Text("Last Seen") if stale else Text("Actual"), "CENTER")
    for line in sheet.lines:
        _draw_line(layout.column(align=True), line)
    row = layout.row(align=True)
    row.menu("SCENECHECK_MT_add_key", icon="ADD")
    row.operator("scenecheck.remove_entry", text="", icon="TRASH")


def _draw_line(column: Any, line: Line) -> None:
    measured = line.actual is not None or line.key == "parent"
    top = column.row(align=True)
    label(top, key_called(line.key).title, icon="CANCEL" if line.fails else "NONE")
    if measured:
        top.operator(
            "scenecheck.use_current", text="", icon="EYEDROPPER", emboss=False
        ).key = line.key
    top.operator("scenecheck.remove_key", text="", icon="X", emboss=False).key = line.key
    pairs = [(line.expected, line.actual)]
    if line.key in AXES:
        pairs = list(zip(line.expected, line.actual or [None] * 3, strict=True))
    for axis, (expected, actual) in enumerate(pairs):
        row = column.split(align=True) if measured else column
        text = spoken(_shown(line.key, expected))
        if line.key in AXES:
            text = f"{'XYZ'[axis]}  {text}"
        button = row.operator("scenecheck.set_value", text=text, translate=False)
        button.key, button.axis = line.key, axis
        if measured:
            cell = row.row()
            cell.alignment, cell.alert = (
                "CENTER",
                line.fails and _differ(line.key, expected, actual),
            )
            label(cell, _shown(line.key, actual))


def _differ(key: str, expected: Any, actual: Any) -> bool:
    """Of three axes, a free one or one that reads the same is not the one at fault."""
    if key not in AXES:
        return True
    return expected is not None and spoken(_shown(key, expected)) != spoken(_shown(key, actual))


def _shown(key: str, value: Any) -> object:
    if key == "parent" and value is None:
        return Text("No parent")
    if isinstance(value, bool):
        return Text("Yes") if value else Text("No")
    if key in ("type", "light.type") or key.startswith("checks."):
        return value.replace("_", " ").title()
    unit = "angle" if key == "rotation" else "length" if key in AXES else ""
    return quantity(value, unit)
