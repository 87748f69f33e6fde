"""The failure table as CSV, and the whole report as JSON."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..common.files import StrPath, write_bytes
from .report import Report

FAILURE_COLUMNS = (
    "task_id",
    "tier",
    "object",
    "check",
    "severity",
    "failure_type",
    "other",
    "expected",
    "actual",
    "message",
)
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def failure_rows(report: Report, include_info: bool = False) -> list[dict[str, Any]]:
    return [
        {"task_id": report.task_id, "tier": report.tier, **finding.to_dict()}
        for finding in report.findings
        if include_info or finding.severity != "info"
    ]


def write_csv(report: Report, path: StrPath, include_info: bool = False) -> None:
    write_table(path, FAILURE_COLUMNS, failure_rows(report, include_info))


def write_json(report: Report, path: StrPath) -> None:
    text = json.dumps(report.to_dict(), ensure_ascii=False, indent=2)
    write_bytes(path, f"{text}\n".encode(errors="replace"))


def write_table(path: StrPath, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    """A CSV that Excel opens correctly, and in which no cell is a formula."""
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(columns)
    writer.writerows([_cell(row[column]) for column in columns] for row in rows)
    write_bytes(path, table.getvalue().encode("utf-8-sig", errors="replace"))


def _cell(value: Any) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    risky = value.startswith(("\t", "\r")) or value.lstrip().startswith(FORMULA_STARTS)
    return f"'{value}" if risky else value
