"""One view's goal, current render and difference: small in the sidebar, and large in a popup."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import EnumProperty

from ..common.text import Text
from ..operators.goal import pictures
from ..operators.state import state_of
from .widgets import dimmed, label, room, spoken

if TYPE_CHECKING:
    from ..compare.result import ViewDistance

UNIT = 20
"""Pixels in a step of an icon's scale, at an interface scale of 1."""
LARGE_SHARE = 0.7
"""Of the window's shorter side."""


def figure(value: float | None) -> str:
    return "–" if value is None else f"{value:.3g}"


def _title(view: ViewDistance) -> object:
    name = view.camera or view.name
    return Text("{view} (hidden)", view=name) if view.hidden else name


def draw_view(layout: Any, scene: Any, view: ViewDistance, is_current: bool) -> None:
    column = layout.column(align=True)
    column.active = is_current
    row = column.row(align=True)
    label(row, _title(view), icon="HIDE_ON" if view.hidden else "CAMERA_DATA")
    dimmed(row, figure(view.pl))
    if len(pictures.views_of(scene)) > 1:
        for step, icon in (-1, "TRIA_LEFT"), (1, "TRIA_RIGHT"):
            row.operator("scenecheck.step_view", text="", icon=icon).step = step
    preferences: Any = bpy.context.preferences
    scale = room(0) / preferences.system.ui_scale / len(pictures.KINDS) / UNIT
    row = column.row(align=True)
    for kind, title in pictures.KINDS.items():
        cell = row.column(align=True)
        cell.template_icon(icon_value=pictures.icon_of(scene, kind), scale=scale)
        cell.operator("scenecheck.show_picture", text=spoken(title), translate=False).kind = kind


class SCENECHECK_OT_show_picture(bpy.types.Operator):
    bl_idname = "scenecheck.show_picture"
    bl_label = "Show Picture"
    bl_description = "Show this picture large"
    bl_options = {"INTERNAL"}

    kind: EnumProperty(
        name="Picture",
        description="Which picture to show",
        items=[(kind, title.template, "") for kind, title in pictures.KINDS.items()],
    )

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        side = min(context.window.width, context.window.height) * LARGE_SHARE
        self.width = round(side / context.preferences.system.ui_scale)
        return context.window_manager.invoke_popup(self, width=self.width)

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        compared = state_of(context.scene).compared
        if not (compared and (view := pictures.shown_view(context.scene))):
            return
        row = layout.row()
        label(row, _title(view), icon="CAMERA_DATA")
        if compared.stale:
            label(row, Text("Out of date"), icon="FILE_REFRESH")
        row.row().prop(self, "kind", expand=True)
        row.operator("wm.path_open", text="Open File", icon="FILE_IMAGE").filepath = getattr(
            view, self.kind
        )
        icon = pictures.icon_of(context.scene, self.kind)
        layout.template_icon(icon_value=icon, scale=self.width / UNIT)

    def execute(self, _context: Any) -> set[Any]:
        return {"FINISHED"}
