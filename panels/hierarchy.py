"""Each object's parent and world location, as they were when evaluated."""

from typing import Any

import bpy

from ..common.text import Length, Text
from ..operators.state import hierarchy_of, state_of
from .lists import draw_list, draw_object, draw_obstacles, draw_search
from .widgets import ResultSubPanel, dimmed, fact, fits, spoken

DEEPEST_INDENT = 5
INDENT_WIDTH = 12
ROW_MARGINS = 56


def _brief(location: list[float], decimals: int) -> str:
    """The three coordinates, with the unit said once if they share it."""
    lengths = [spoken(Length(round(metres, decimals))) for metres in location]
    unit = " " + lengths[-1].partition(" ")[2]
    return ", ".join([*(length.removesuffix(unit) for length in lengths[:-1]), lengths[-1]])


class SCENECHECK_UL_hierarchy(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, view: Any, slot: Any, _icon: int, _data: Any, _name: str
    ) -> None:
        row: Any = state_of(context.scene).hierarchy.rows[slot.index]
        depth = 0 if view.hierarchy_search else min(row.depth, DEEPEST_INDENT)
        line = layout.row(align=True)
        if depth:
            line.separator(factor=2 * depth)
        name = draw_object(line, context, row)
        for decimals in 2, 1:
            location = _brief(row.measured["location"], decimals)
            if fits(name + location, inset=ROW_MARGINS + depth * INDENT_WIDTH):
                dimmed(line, location)
                break

    def draw_filter(self, context: Any, layout: Any) -> None:
        draw_search(layout, context, "hierarchy")


class SCENECHECK_PT_hierarchy(ResultSubPanel):
    bl_label = "Hierarchy"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        state: Any = state_of(context.scene)
        row: Any = hierarchy_of(context.scene).active
        draw_list(layout, context, "hierarchy")
        if row is None:
            return
        box = layout.box()
        column = box.column(align=True)
        parent = row.measured["parent"]
        parent = state.result.tracker.last_name(parent) if parent else Text("No parent")
        fact(column, Text("Parent"), parent, boxed=True)
        for axis, metres in zip((Text("World X"), "Y", "Z"), row.measured["location"], strict=True):
            fact(column, axis, Length(metres), boxed=True)
        draw_obstacles(box, context, row)
