"""Pieces of layout that the panels share."""

from functools import lru_cache
from itertools import islice
from typing import Any

import blf
import bpy

from ..common.text import say
from ..operators.sidebar import TAB
from ..operators.state import state_of
from ..operators.voice import voice_of
from .wrapping import wrap

# In pixels, at an interface scale of 1.
PANEL_MARGINS = 62
BOX_MARGINS = 12
ICON_WIDTH = 25

FULL_HEIGHT = 840
"""In a lower sidebar the full layout would push the fix button out of sight."""

FONT = 0
LINE_HEIGHT = 0.8
MOST_LINES = 40
MOST_CHARACTERS = 8000


class Sidebar(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = TAB


class ResultSubPanel(Sidebar):
    bl_parent_id = "SCENECHECK_PT_result"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return state_of(context.scene).result is not None


def spoken(value: object) -> str:
    context: Any = bpy.context
    return say(value, voice_of(context.scene))


def label(layout: Any, value: object, **options: Any) -> None:
    """A label that Blender won't translate again: an object named Table stays Table."""
    layout.label(text=spoken(value), translate=False, **options)


def dimmed(layout: Any, value: object, alignment: str = "RIGHT") -> None:
    row = layout.row()
    row.alignment, row.active = alignment, False
    label(row, value)


def draw_progress(layout: Any, stage: object, share: float) -> None:
    """Never in a button's place: Blender garbles a bar that vanishes from under the pointer."""
    row = layout.row(align=True)
    row.progress(text=spoken(stage), translate=False, factor=share)
    row.operator("scenecheck.stop", text="", icon="X")


def _font_size() -> float:
    preferences: Any = bpy.context.preferences
    return float(preferences.ui_styles[0].widget.points * preferences.system.ui_scale)


def _zoom(region: Any) -> float:
    to_view = region.view2d.region_to_view
    return float(region.width / (to_view(region.width, 0)[0] - to_view(0, 0)[0] or region.width))


def room(inset: float) -> float:
    """The width left for text in the panel being drawn, which may be zoomed."""
    context: Any = bpy.context
    width = context.region.width / _zoom(context.region)
    return float(width - (PANEL_MARGINS + inset) * context.preferences.system.ui_scale)


def sidebar_height(context: Any) -> float:
    """In pixels at an interface scale of 1, with no zoom."""
    region = context.region
    return float(region.height / _zoom(region) / context.preferences.system.ui_scale)


def is_low(context: Any) -> bool:
    return sidebar_height(context) < FULL_HEIGHT


def text_width(text: str, font_size: float) -> float:
    blf.size(FONT, font_size)
    measure: Any = blf.dimensions
    return float(measure(FONT, text)[0])


def fits(text: str, inset: float = 0, share: float = 1) -> bool:
    return text_width(text, _font_size()) <= room(inset) * share


@lru_cache(maxsize=256)
def _lines(text: str, width: float, font_size: float) -> list[str]:
    wrapped = wrap(text, lambda line: text_width(line, font_size) <= width)
    lines = list(islice(wrapped, MOST_LINES + 1))
    return lines if len(lines) <= MOST_LINES else [*lines[:-1], "…"]


def paragraph(layout: Any, value: object, icon: str = "NONE", boxed: bool = False) -> Any:
    """Text wrapped to the sidebar's width. Returns its column."""
    inset = BOX_MARGINS * boxed + ICON_WIDTH * (icon != "NONE")
    column = layout.column(align=True)
    column.scale_y = LINE_HEIGHT
    for line in _lines(spoken(value)[:MOST_CHARACTERS], room(inset), _font_size()):
        column.label(text=line, icon=icon, translate=False)
        icon = "NONE" if icon == "NONE" else "BLANK1"
    return column


def fact(layout: Any, name: object, value: object, boxed: bool = False) -> None:
    """A name and its value side by side, as Blender lays out properties."""
    share = 0.36
    if not fits(spoken(value), BOX_MARGINS * (1 + boxed), 1 - share):
        dimmed(layout, name, "LEFT")
        paragraph(layout, value, boxed=boxed)
        return
    split = layout.split(factor=share)
    split.scale_y = 0.9
    dimmed(split, name)
    label(split, value)
