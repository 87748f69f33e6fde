"""The main button, the verdict and the exports."""

from typing import Any

from ..common.text import Text, counted
from ..operators.result import Result
from ..operators.state import state_of
from .summary import draw_summary
from .widgets import Sidebar, dimmed, draw_progress, is_low, label, paragraph


class SCENECHECK_PT_result(Sidebar):
    bl_label = "Evaluation"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        state = state_of(context.scene)
        options = context.window_manager.scenecheck_options
        split = layout.split(factor=0.72)
        split.row().prop(options, "scope", expand=True)
        split.prop(options, "live", toggle=True)
        row = layout.row()
        row.scale_y = 1.5
        row.operator("scenecheck.evaluate", icon="PLAY")
        if state.problem:
            paragraph(layout, state.problem.text, "ERROR")
        if not (state.run or state.result):
            return
        box = layout.box()
        if state.run:
            draw_progress(box, state.run.progress.stage, state.run.progress.share)
        elif state.result:
            _draw_verdict(box.row(), state.result)
        if state.result is None:
            return
        _draw_scope(box, state.result)
        if not is_low(context):
            draw_summary(box, state.result)
        row = layout.row(align=True)
        row.operator("scenecheck.export_csv")
        row.operator("scenecheck.export_json")


def _draw_verdict(row: Any, result: Result) -> None:
    verdict = row.row()
    if result.stale:  # in the verdict's place, so that nothing below it moves
        label(verdict, Text("Out of date"), icon="FILE_REFRESH")
    elif result.is_undecided:
        label(verdict, Text("Not compared with the goal"), icon="QUESTION")
    elif result.failure_type:
        verdict.alert = True
        label(verdict, Text("Failed"), icon="CANCEL")
        dimmed(row, counted(result.counts["error"], "{n} error", "{n} errors"))
    else:
        label(verdict, Text("Passed"), icon="CHECKMARK")
        if result.counts["warning"]:
            dimmed(row, counted(result.counts["warning"], "{n} warning", "{n} warnings"))


def _draw_scope(box: Any, result: Result) -> None:
    if result.scope:
        size = counted(
            result.scope_size, "Selection only: {n} object", "Selection only: {n} objects"
        )
        paragraph(box, size, "RESTRICT_SELECT_OFF", boxed=True).active = not result.stale
