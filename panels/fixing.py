"""The buttons that fix failures, and what came of the last one."""

from typing import Any

from ..common.text import Series
from ..operators.fixing.offers import MOVES, Fix, bears_load, fixes_for
from ..operators.fixing.outcome import Outcome, key_of, outcomes
from ..operators.rows import Row
from ..operators.state import state_of
from .widgets import paragraph, spoken

MOST_ASKED = 200
"""Of a fold's findings: enough to learn which fixes they need."""


def _outcome(result: Any) -> Outcome:
    return Outcome() if result.stale else outcomes.get(result) or Outcome()


def draw_for_row(layout: Any, context: Any, row: Row) -> None:
    result: Any = state_of(context.scene).result
    findings = [row.finding] if row.finding else row.group[:MOST_ASKED]
    offered: dict[Fix, Any] = {}
    for finding in findings:
        for fix in fixes_for(result.inspection, finding):
            offered.setdefault(fix, finding)
    if not offered:
        return
    column = layout.column(align=True)
    for fix, finding in offered.items():
        line = column.row(align=True)
        button = line.operator(
            "scenecheck.fix", text=spoken(fix.label), translate=False, icon=fix.icon
        )
        button.fix = fix.id
        if fix in MOVES and bears_load(result.inspection, finding):
            button = line.operator("scenecheck.fix", text="", icon="STICKY_UVS_LOC")
            button.fix, button.carry = fix.id, True
    reasons = _outcome(result).reasons
    if reason := next(filter(None, (reasons.get(key_of(each)) for each in findings)), None):
        paragraph(layout, reason, "INFO", boxed=True)


def has_account(result: Any) -> bool:
    """A plain success is in the news, and a box would push the list from under the pointer."""
    outcome = _outcome(result)
    return len(outcome.done) + len(outcome.caused) + len(outcome.left) > 1


def draw_fix_all(layout: Any, context: Any) -> None:
    result: Any = state_of(context.scene).result
    if any(f.severity != "info" and f.check != "goal" for f in result.report.findings):
        layout.operator("scenecheck.fix_all", icon="TOOL_SETTINGS")


def draw_account(layout: Any, result: Any) -> None:
    if not has_account(result):
        return
    outcome, column = _outcome(result), layout.box().column()
    for lines, icon in (
        (outcome.done, "CHECKMARK"),
        (outcome.caused, "ERROR"),
        (outcome.left, "INFO"),
    ):
        if lines:
            paragraph(column, Series(lines, "\n"), icon, boxed=True)
