"""What the viewport shows of a scene's failures. The drawing itself loads on first use."""

from typing import Any

import bpy

from ..operators.showing.gallery import Layer, gallery_of, in_place
from ..operators.state import state_of

STALE_STRENGTH = 0.4
BACKGROUND_STRENGTH = 0.7


def _layers(context: Any) -> list[tuple[Layer, float]]:
    """What to draw and how strongly, with the active row last."""
    state, space = state_of(context.scene), context.space_data
    mode, result = context.window_manager.scenecheck_overlay, state.result
    if result is None:
        return []
    gallery, shown = gallery_of(result), mode != "OFF" and space.overlay.show_overlays
    if shown or mode == "OFF":
        gallery.follow(state.failures, mode == "ALL" and not result.stale)
    if not shown:
        return []
    if result.stale:
        return [(gallery.active, STALE_STRENGTH)] if in_place(context.scene, result) else []
    if space.local_view:
        return [(gallery.active, 1.0)]
    return [(gallery.every, BACKGROUND_STRENGTH), (gallery.active, 1.0)]


def _unit(context: Any) -> float:
    result: Any = state_of(context.scene).result
    return result.inspection.snapshot.unit


def draw_shapes() -> None:
    context = bpy.context
    for layer, strength in _layers(context):
        if layer.sheets:
            from .overlay_shapes import draw_sheets

            draw_sheets(context, layer.sheets, _unit(context), strength)


def draw_notes() -> None:
    context = bpy.context
    for layer, strength in _layers(context)[-1:]:
        if layer.sketches:
            from .overlay_notes import draw_sketches

            draw_sketches(context, layer.sketches, _unit(context), strength)
