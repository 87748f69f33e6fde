"""The failures, grouped by object."""

from typing import Any

import bpy

from ..common.text import Text
from ..operators.rows import Row
from ..operators.state import Result, state_of, view_of
from .details import draw_details
from .fixing import draw_fix_all
from .lists import draw_list, draw_object, draw_search
from .showing import draw_toolbar
from .widgets import ICON_WIDTH, ResultSubPanel, dimmed, fits, label, paragraph, spoken
from .wording import SEVERITY_ICONS


class SCENECHECK_UL_failures(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, _view: Any, slot: Any, _icon: int, _data: Any, _name: str
    ) -> None:
        state: Any = state_of(context.scene)
        row = state.failures.rows[slot.index]
        if row.finding is None:
            draw_object(layout, context, row)
        else:
            _draw_finding(layout.row(align=True), state.result, row)

    def draw_filter(self, context: Any, layout: Any) -> None:
        draw_search(layout, context, "failures")


def _draw_finding(layout: Any, result: Result, row: Row) -> None:
    finding: Any = row.finding
    title = spoken(Text(result.titles.get(finding.check, finding.check)))
    layout.separator(factor=2)
    label(layout, title, icon=SEVERITY_ICONS[finding.severity])
    if finding.other and finding.failure_type == "overlap":
        other = result.tracker.last_name(finding.other)
        if fits(title + other, inset=4 * ICON_WIDTH):
            dimmed(layout, other)


class SCENECHECK_PT_failures(ResultSubPanel):
    bl_label = "Failures"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        state: Any = state_of(context.scene)
        counts, view = state.result.counts, view_of(context.scene)
        if not counts:
            paragraph(layout, Text("Nothing to fix"), "CHECKMARK")
            return
        draw_fix_all(layout, context)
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
