"""The main button, the verdict and the exports."""

from typing import Any

from ..common.text import Series, Text, counted
from ..operators.state import Result, state_of
from .widgets import Sidebar, dimmed, fact, label, paragraph
from .wording import FAILURE_TYPES, TIERS


class SCENECHECK_PT_result(Sidebar):
    bl_label = "Evaluation"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        state = state_of(context.scene)
        row = layout.row()
        row.scale_y = 1.5
        row.operator("scenecheck.evaluate", icon="PLAY")
        if state.result is None:
            return
        outdated = state.result.task is not state.choice.task
        if outdated:
            paragraph(layout, Text("The task has changed. Evaluate again."), "FILE_REFRESH")
        box = layout.box()
        box.active = not outdated
        _draw_verdict(box, state.result)
        row = layout.row(align=True)
        row.operator("scenecheck.export_csv")
        row.operator("scenecheck.export_json")


def _draw_verdict(box: Any, result: Result) -> None:
    column = box.column(align=True)
    row = column.row()
    verdict = row.row()
    if result.failure_type:
        verdict.alert = True
        label(verdict, Text("Failed"), icon="CANCEL")
        dimmed(row, counted(result.counts["error"], "{n} error", "{n} errors"))
    else:
        label(verdict, Text("Passed"), icon="CHECKMARK")
        if result.counts["warning"]:
            dimmed(row, counted(result.counts["warning"], "{n} warning", "{n} warnings"))
    column.separator(factor=0.5)
    if result.failure_type:
        fact(column, Text("Main Fault"), FAILURE_TYPES[result.failure_type], boxed=True)
    tiering = result.report.tiering
    fact(column, Text("Tier"), TIERS[tiering.tier], boxed=True)
    source = Text("In Task") if tiering.source == "task" else Text("In Scene")
    fact(column, source, counted(tiering.counts.objects, "{n} object", "{n} objects"), boxed=True)
    materials = counted(tiering.counts.materials, "{n} material", "{n} materials")
    lights = counted(tiering.counts.lights, "{n} light", "{n} lights")
    fact(column, "", Series([materials, lights]), boxed=True)
