"""The active row in full: what is wrong, expected against actual, and how to fix it."""

from collections import Counter
from typing import TYPE_CHECKING, Any

from ..common.text import Text
from ..operators.rows import Row
from ..operators.state import state_of
from . import authoring, fixing, showing
from .lists import draw_obstacles
from .widgets import dimmed, fact, label, paragraph
from .wording import COUNTED, SEVERITY_ICONS, and_more, quantity

if TYPE_CHECKING:
    from ..report.finding import Finding

MESSAGES_SHOWN = 5


def draw_details(box: Any, context: Any, row: Row) -> None:
    if row.members:
        _draw_tally(box, context, row)
    else:
        for finding in [row.finding] if row.finding else row.group[:MESSAGES_SHOWN]:
            paragraph(box, finding.text, SEVERITY_ICONS[finding.severity], boxed=True)
        if len(row.group) > MESSAGES_SHOWN:
            dimmed(box, and_more(len(row.group) - MESSAGES_SHOWN))
    for feature in fixing, showing, authoring:  # first, as a short window cuts off the rest
        feature.draw_for_row(box, context, row)
    if row.finding:
        _draw_values(box, row.finding)
        column = box.column(align=True)
        dimmed(column, Text("How to Fix"), "LEFT")
        paragraph(column, row.finding.advice, boxed=True)
    draw_obstacles(box, context, row)


def _draw_tally(box: Any, context: Any, fold: Row) -> None:
    """How often each check fails among like objects."""
    result: Any = state_of(context.scene).result
    column = box.column(align=True)
    for (severity, check), count in Counter((f.severity, f.check) for f in fold.group).items():
        line = column.row()
        label(line, Text(result.titles.get(check, check)), icon=SEVERITY_ICONS[severity])
        dimmed(line, f"× {count:,}")


def _is_vector(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 3 and str not in map(type, value)


def _draw_values(box: Any, finding: "Finding") -> None:
    from ..report.finding import plain

    expected, actual = plain(finding.expected), plain(finding.actual)
    if expected == actual:  # as for a pinched vertex, where no edge is at fault
        return
    if _is_vector(expected) and _is_vector(actual):
        _draw_axes(box, expected, actual, finding.unit)
        return
    column = box.column(align=True)
    if heading := COUNTED.get(finding.check):
        dimmed(column, heading, "LEFT")
    for name, value in (Text("Expected"), expected), (Text("Actual"), actual):
        if value is not None:
            fact(column, name, quantity(value, finding.unit), boxed=True)
        elif finding.check == "parent":
            fact(column, name, Text("No parent"), boxed=True)


def _draw_axes(box: Any, expected: list[Any], actual: list[Any], unit: str) -> None:
    split = box.split(factor=0.12)
    split.scale_y = 0.9
    axes = split.column(align=True)
    for axis in "", "X", "Y", "Z":
        dimmed(axes, axis, "EXPAND")
    table = split.split()
    for heading, values in (Text("Expected"), expected), (Text("Actual"), actual):
        column = table.column(align=True)
        dimmed(column, heading, "EXPAND")
        for value in values:
            label(column, "–" if value is None else quantity(value, unit))
