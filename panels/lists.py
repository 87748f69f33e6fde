"""What the list of failures and the hierarchy share."""

from typing import Any

from ..common.text import Text
from ..operators.rows import Row
from ..operators.select import obstacle
from ..operators.state import state_of, view_of
from .widgets import label, paragraph, sidebar_height, spoken

FEWEST_ROWS = 3
MOST_ROWS = 8
ROW_HEIGHT = 20
AROUND_LIST = 510
"""Pixels of a low sidebar that the rest takes, down to the fix button."""
OBSTACLES_SHOWN = 2


def draw_list(layout: Any, context: Any, listing: str, **options: Any) -> None:
    view = view_of(context.scene)
    fitting = int(sidebar_height(context) - AROUND_LIST) // ROW_HEIGHT
    height = max(min(len(getattr(view, listing)), fitting, MOST_ROWS), FEWEST_ROWS)
    layout.template_list(
        f"SCENECHECK_UL_{listing}",
        "",
        view,
        listing,
        view,
        f"{listing}_index",
        rows=height,
        maxrows=height,
        **options,
    )


def draw_search(layout: Any, context: Any, listing: str) -> None:
    view = view_of(context.scene)
    layout.prop(view, f"{listing}_search", text="", icon="VIEWZOOM", placeholder="Search")


def draw_object(layout: Any, context: Any, row: Row) -> str:
    """The row's object under its present name. Returns the text shown."""
    from ..task.bodies import WHOLE_SCENE

    result: Any = state_of(context.scene).result
    layout = layout.row()
    if row.name == WHOLE_SCENE and row.name not in row.targets:
        text, icon = spoken(Text("Whole Scene")), "SCENE_DATA"
    elif not row.targets:
        text, icon = row.name, "GHOST_DISABLED"
    elif not result.tracker.knows(row.name):
        text, icon = row.name, "OUTLINER_COLLECTION"
    elif obj := result.tracker.find(context.scene, row.name):
        text, icon = obj.name, object_icon(obj)
    else:
        layout.active = False
        text, icon = (
            spoken(Text("{name} (deleted)", name=result.tracker.last_name(row.name))),
            "TRASH",
        )
    label(layout, text, icon=icon)
    return text


def object_icon(obj: Any) -> str:
    if obj.instance_type == "COLLECTION":
        return "OUTLINER_OB_GROUP_INSTANCE"
    renamed = {"GPENCIL": "GREASEPENCIL", "LIGHT_PROBE": "LIGHTPROBE"}
    return f"OUTLINER_OB_{renamed.get(obj.type, obj.type)}"


def draw_obstacles(box: Any, context: Any, row: Row) -> None:
    """Why clicking the row selected less than it names."""
    result: Any = state_of(context.scene).result
    for name in row.targets[:OBSTACLES_SHOWN]:
        if reason := obstacle(context, result.tracker, name):
            paragraph(box, reason, "RESTRICT_SELECT_ON", boxed=True)
