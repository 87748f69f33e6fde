"""The failures, grouped by object."""

from typing import Any

import bpy

from ..common.text import Text
from ..operators.result import Result
from ..operators.rows import Row
from ..operators.state import state_of, view_of
from .details import draw_details
from .fixing import draw_account, draw_fix_all
from .lists import draw_list, draw_object, draw_search
from .showing import draw_toolbar
from .widgets import ICON_WIDTH, ResultSubPanel, dimmed, fits, label, paragraph, spoken
from .wording import GOAL_CAUSES, NEW_ICON, SEVERITY_ICONS


class SCENECHECK_UL_failures(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, _view: Any, slot: Any, _icon: int, _data: Any, _name: str
    ) -> None:
        state: Any = state_of(context.scene)
        row = state.failures.rows[slot.index]
        line = layout.row(align=True)
        if row.depth:
            line.separator(factor=2 * row.depth)
        if row.members:
            _draw_fold(line, state, slot.index)
        elif row.finding is None:
            draw_object(line, context, row)
        else:
            _draw_finding(line, state.result, row)

    def draw_filter(self, context: Any, layout: Any) -> None:
        draw_search(layout, context, "failures")


def _draw_finding(layout: Any, result: Result, row: Row) -> None:
    finding: Any = row.finding
    title = spoken(Text(result.titles.get(finding.check, finding.check)))
    if finding.check == "goal" and finding.cause in GOAL_CAUSES:
        title = spoken(GOAL_CAUSES[finding.cause])
    label(layout, title, icon=SEVERITY_ICONS[finding.severity])
    if finding.other and finding.failure_type == "overlap":
        other = result.tracker.last_name(finding.other)
        if fits(title + other, inset=(3 + row.depth + result.is_new(finding)) * ICON_WIDTH):
            dimmed(layout, other)
    if result.is_new(finding):
        layout.label(icon=NEW_ICON)


def _draw_fold(layout: Any, state: Any, index: int) -> None:
    row = state.failures.rows[index]
    arrow = "DOWNARROW_HLT" if state.failures.is_open(row) else "RIGHTARROW"
    layout.operator("scenecheck.toggle_fold", text="", icon=arrow, emboss=False).index = index
    label(layout, row.name, icon=SEVERITY_ICONS[row.group[0].severity])
    dimmed(layout, f"× {len(row.members):,}")
    if state.result.news.new and any(map(state.result.is_new, row.group)):
        layout.label(icon=NEW_ICON)


class SCENECHECK_PT_failures(ResultSubPanel):
    bl_label = "Failures"

    def draw_header_preset(self, context: Any) -> None:
        draw_fix_all(self.layout, context)

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        state: Any = state_of(context.scene)
        counts, view = state.result.counts, view_of(context.scene)
        draw_account(layout, state.result)
        if not counts:
            paragraph(layout, Text("Nothing to fix"), "CHECKMARK")
            return
        toggles = layout.row(align=True)
        for severity, icon in SEVERITY_ICONS.items():
            toggles.prop(view, f"show_{severity}", text=f"{counts[severity]:,}", icon=icon)
        draw_search(layout, context, "failures")
        if state.failures.rows:
            draw_list(layout, context, "failures", item_dyntip_propname="message")
        elif counts["error"] or counts["warning"] or view.failures_search:
            paragraph(layout, Text("Nothing matches the filter")).active = False
        else:
            paragraph(layout, Text("Nothing to fix"), "CHECKMARK")
        draw_toolbar(layout, context)
        if state.failures.active:
            draw_details(layout.box(), context, state.failures.active)
