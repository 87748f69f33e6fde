"""The buttons that show a failure, and the hooks of the viewport's overlay."""

from typing import Any

import bpy

from ..operators.rows import Row
from ..operators.showing.elements import has_elements
from ..operators.showing.gallery import gallery_of
from ..operators.state import state_of
from . import overlay
from .widgets import dimmed

_handles: list[Any] = []


def register() -> None:
    for draw, stage in (overlay.draw_shapes, "POST_VIEW"), (overlay.draw_notes, "POST_PIXEL"):
        _handles.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", stage))


def unregister() -> None:
    while _handles:
        bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")


def draw_for_row(layout: Any, context: Any, row: Row) -> None:
    if has_elements(row.finding):
        layout.operator("scenecheck.select_elements", icon="EDITMODE_HLT")


def draw_toolbar(layout: Any, context: Any) -> None:
    state: Any = state_of(context.scene)
    if not state.failures.rows:
        return
    manager, overlays_on = context.window_manager, context.space_data.overlay.show_overlays
    bar = layout.split(factor=0.35)
    steps = bar.split(align=True)
    steps.operator("scenecheck.step", text="", icon="TRIA_UP").backward = True
    steps.operator("scenecheck.step", text="", icon="TRIA_DOWN")
    choice = bar.row()
    choice.active = overlays_on
    choice.prop(manager, "scenecheck_overlay", text="", icon="OVERLAY")
    every = gallery_of(state.result).every
    if manager.scenecheck_overlay == "ALL" and overlays_on and every.done < len(every.findings):
        # In the same row: a line that came and went would move Allow This to where the fix was.
        dimmed(choice, f"{100 * every.done // len(every.findings)}%")
