"""The main fault, the tier, the counts, and what has changed since the last evaluation."""

from typing import Any

from ..common.text import Series, Text, counted
from ..operators.result import Result
from ..operators.state import state_of
from .fixing import has_account
from .widgets import ResultSubPanel, fact, is_low, label, paragraph
from .wording import FAILURE_TYPES, NEW_ICON, TIERS, and_more

FIXED_SHOWN = 3


class SCENECHECK_PT_summary(ResultSubPanel):
    """In a high sidebar the same stands under the verdict."""

    bl_label = "Summary"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and is_low(context)

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        result: Any = state_of(context.scene).result
        draw_summary(layout.box(), result)


def draw_summary(box: Any, result: Result) -> None:
    _draw_facts(box.column(align=True), result)
    _draw_news(box, result)


def _draw_facts(column: Any, result: Result) -> None:
    column.active = not result.stale
    if result.failure_type and not result.is_undecided:
        fact(column, Text("Main Fault"), FAILURE_TYPES[result.failure_type], boxed=True)
    tiering = result.report.tiering
    fact(column, Text("Tier"), TIERS[tiering.tier], boxed=True)
    source = Text("In Task") if tiering.source == "task" else Text("In Scene")
    fact(column, source, counted(tiering.counts.objects, "{n} object", "{n} objects"), boxed=True)
    materials = counted(tiering.counts.materials, "{n} material", "{n} materials")
    lights = counted(tiering.counts.lights, "{n} light", "{n} lights")
    fact(column, "", Series([materials, lights]), boxed=True)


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
        paragraph(column, and_more(more), "BLANK1", boxed=True).active = False
