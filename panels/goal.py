"""The goal: its button, the distances beside their limits, what is most off, and the pictures."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from ..common.errors import SceneCheckError
from ..common.text import Text
from ..operators.goal import pictures
from ..operators.goal.editing import TITLES
from ..operators.state import state_of
from . import goal_pictures
from .widgets import Sidebar, dimmed, draw_progress, label, paragraph, spoken
from .wording import and_more

if TYPE_CHECKING:
    from ..compare.result import Comparison
    from ..task.model import Goal

OBJECTS_SHOWN = 3
_SHORT_TITLES = TITLES | {"pl": Text("Pixels"), "cd": Text("Shape")}


class SCENECHECK_PT_goal(Sidebar):
    bl_label = "Goal"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return state_of(context.scene).choice.goal is not None

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        state: Any = state_of(context.scene)
        goal, compared = state.choice.goal, state.compared
        _draw_file(layout, goal)
        row = layout.row()
        row.scale_y = 1.5
        row.operator("scenecheck.compare", icon="RENDER_STILL")
        if state.comparing:
            draw_progress(layout, state.comparing.stage, state.comparing.share)
        elif compared and compared.stale:
            label(layout, Text("Out of date"), icon="FILE_REFRESH")
        elif compared and isinstance(compared.found, SceneCheckError):
            paragraph(layout, compared.found.text, "ERROR")
        found = compared and compared.comparison
        is_current = bool(found) and not compared.stale
        if view := pictures.shown_view(context.scene):
            goal_pictures.draw_view(layout, context.scene, view, is_current)
        _draw_distances(layout.box().column(align=True), goal, found, is_current)
        if found and not goal.limits:
            paragraph(layout, Text("With no limit set, any scene passes."), "INFO")
        if found:
            column = layout.column(align=True)
            column.active = is_current
            _draw_objects(column, found)


def _draw_file(layout: Any, goal: Goal) -> None:
    name = os.path.basename((goal.scene or goal.images[0]).rstrip("/\\"))
    if len(goal.images) > 1:
        name = spoken(Text("{names} and {n} more", names=name, n=len(goal.images) - 1))
    row = layout.row(align=True)
    icon = "FILE_3D" if goal.scene else "FILE_IMAGE"
    row.operator("scenecheck.set_goal", text=name, icon=icon, translate=False)
    row.operator("scenecheck.remove_goal", text="", icon="X")


def _cells(layout: Any) -> tuple[Any, Any, Any]:
    split = layout.split(factor=0.3, align=True)
    name, rest = split.row(), split.split(factor=0.52, align=True)
    return name, rest.row(), rest.row()


def _draw_distances(layout: Any, goal: Goal, found: Comparison | None, is_current: bool) -> None:
    for cell, heading in zip(_cells(layout), ("", Text("Distance"), Text("Limit")), strict=True):
        dimmed(cell, heading, "EXPAND")
    for hidden in False, True:
        if hidden and not (found and found.group(hidden)):
            return
        if hidden:
            dimmed(layout, Text("Hidden Views"), "LEFT")
        for distance, title in _SHORT_TITLES.items():
            value, limit = _value(found, distance, hidden), goal.limits.get(distance)
            # Blender itself has no CLIP model, so that row would nearly always be empty.
            is_idle = distance == "n_clip" and value is None and limit is None
            if is_idle or (hidden and distance == "cd"):
                continue
            name, measured, allowed = _cells(layout)
            label(name, title)
            measured.active = is_current
            measured.alert = is_current and limit is not None and (value or 0) > limit
            label(measured, goal_pictures.figure(value))
            text = spoken(Text("Set…")) if limit is None else f"{limit:g}"
            allowed.operator("scenecheck.set_limit", text=text, translate=False).distance = distance


def _value(found: Comparison | None, distance: str, hidden: bool) -> float | None:
    if found is None:
        return None
    return found.cd if distance == "cd" else found.mean(distance, hidden)


def _draw_objects(layout: Any, found: Comparison) -> None:
    from ..checks.goal import most_off

    if not (off := most_off(found)):
        return
    dimmed(layout, Text("Most Off"), "LEFT")
    for each in off[:OBJECTS_SHOWN]:
        row = layout.row()
        label(row, each.name, icon="OBJECT_DATA" if each.object else "GHOST_DISABLED")
        unpaired = Text("Extra") if each.object else Text("Missing")
        dimmed(row, goal_pictures.figure(each.cd) if each.object and each.goal else unpaired)
    if len(off) > OBJECTS_SHOWN:
        dimmed(layout, and_more(len(off) - OBJECTS_SHOWN))
