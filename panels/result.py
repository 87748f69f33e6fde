"""The main button, the verdict and the exports."""

from typing import Any

from ..common.text import Series, Text, counted
from ..operators.result import Result, Run
from ..operators.state import state_of
from .fixing import has_account
from .widgets import Sidebar, dimmed, draw_progress, fact, label, paragraph
from .wording import FAILURE_TYPES, NEW_ICON, TIERS

FIXED_SHOWN = 3


class SCENECHECK_PT_result(Sidebar):
    bl_label = "Evaluation"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        state = state_of(context.scene)
        options = context.window_manager.scenecheck_options
        split = layout.split(factor=0.72)
        split.row().prop(options, "scope", expand=True)
        split.prop(options, "live", toggle=True)
        _draw_button(layout, state.run)
        if state.problem:
            paragraph(layout, state.problem.text, "ERROR")
        if state.result is None:
            return
        box = layout.box()
        _draw_verdict(box, state.result)
        _draw_news(box, state.result)
        row = layout.row(align=True)
        row.operator("scenecheck.export_csv")
        row.operator("scenecheck.export_json")


def _draw_button(layout: Any, run: Run | None) -> None:
    row = layout.row(align=True)
    row.scale_y = 1.5
    if run is None:
        row.operator("scenecheck.evaluate", icon="PLAY")
    else:
        draw_progress(row, run.progress.stage, run.progress.share)


def _draw_news(box: Any, result: Result) -> None:
    if not (news := result.news):
        return
    column = box.column(align=True)
    column.active = not result.stale
    if news.new:
        label(column, counted(len(news.new), "{n} new fault", "{n} new faults"), icon=NEW_ICON)
    if news.fixed:
        label(column, counted(len(news.fixed), "{n} fixed", "{n} fixed"), icon="CHECKMARK")
    if has_account(result):  # which names them already
        return
    shown = news.fixed[: FIXED_SHOWN - (len(news.fixed) > FIXED_SHOWN)]
    for finding in shown:
        title = Text(result.titles.get(finding.check, finding.check))
        line = Text("{name}: {check}", name=finding.object, check=title)
        paragraph(column, line, "BLANK1", boxed=True).active = False
    if more := len(news.fixed) - len(shown):
        paragraph(column, Text("and {n} more", n=more), "BLANK1", boxed=True).active = False


def _draw_verdict(box: Any, result: Result) -> None:
    column = box.column(align=True)
    row = column.row()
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
    column = column.column(align=True)
    column.active = not result.stale
    if result.scope:
        size = counted(
            result.scope_size, "Selection only: {n} object", "Selection only: {n} objects"
        )
        paragraph(column, size, "RESTRICT_SELECT_OFF", boxed=True)
    column.separator(factor=0.5)
    if result.failure_type and not result.is_undecided:
        fact(column, Text("Main Fault"), FAILURE_TYPES[result.failure_type], boxed=True)
    tiering = result.report.tiering
    fact(column, Text("Tier"), TIERS[tiering.tier], boxed=True)
    source = Text("In Task") if tiering.source == "task" else Text("In Scene")
    fact(column, source, counted(tiering.counts.objects, "{n} object", "{n} objects"), boxed=True)
    materials = counted(tiering.counts.materials, "{n} material", "{n} materials")
    lights = counted(tiering.counts.lights, "{n} light", "{n} lights")
    fact(column, "", Series([materials, lights]), boxed=True)
