"""A report as a table for the terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from ..common.text import counted
from ..report.finding import Finding
from ..report.report import Report
from .terminal import padded, printable, width, wrapped

ROWS_PER_CHECK = 10
NARROWEST = 60
GAP = "  "
HEADINGS = ("Severity", "Object", "Check", "Message")


def table(report: Report, columns: int, include_info: bool, every_row: bool) -> str:
    """The findings, worst first, and then the verdict, which so stays on the screen."""
    columns = max(columns, NARROWEST)
    findings = [f for f in report.findings if include_info or f.severity != "info"]
    shown, left_out = (findings, Counter[str]()) if every_row else _first_of_each_check(findings)
    lines = [*_rows(shown, columns), ""] if shown else []
    if left_out:
        kinds = ", ".join(f"{n:,} more {check}" for check, n in left_out.items())
        lines += [*wrapped(f"Not shown: {kinds}. --all shows every row.", columns), ""]
    for sentence in _verdict(report):
        lines += wrapped(printable(sentence), columns)
    return "\n".join(lines)


def _first_of_each_check(findings: Sequence[Finding]) -> tuple[list[Finding], Counter[str]]:
    seen, left_out = Counter[tuple[str, str]](), Counter[str]()
    shown = []
    for finding in findings:
        seen[finding.severity, finding.check] += 1
        if seen[finding.severity, finding.check] <= ROWS_PER_CHECK:
            shown.append(finding)
        else:
            left_out[finding.check] += 1
    return shown, left_out


def _rows(findings: Sequence[Finding], columns: int) -> Iterator[str]:
    rows = [HEADINGS] + [
        (f.severity, printable(f.object), f.check, printable(f.message)) for f in findings
    ]
    widths = [max(width(row[column]) for row in rows) for column in range(3)]
    widths[1] = min(widths[1], columns // 4)
    widths.append(columns - sum(widths) - len(GAP) * len(widths))
    for row in rows:
        for line in zip_longest(*map(wrapped, row, widths), fillvalue=""):
            yield GAP.join(map(padded, line, widths)).rstrip()


def _verdict(report: Report) -> Iterator[str]:
    errors = counted(report.count("error"), "{n} error", "{n} errors")
    warnings = counted(report.count("warning"), "{n} warning", "{n} warnings")
    cause = f" ({report.failure_type})" if report.failure_type else ""
    yield f"{report.status.upper()}{cause}: {errors}, {warnings}"
    task = f"Task {report.task_id}" if report.task_id else "No task"
    counts = report.tiering.counts
    objects = counted(counts.objects, "{n} object", "{n} objects")
    materials = counted(counts.materials, "{n} material", "{n} materials")
    lights = counted(counts.lights, "{n} light", "{n} lights")
    yield f"{task}, tier {report.tier}: {objects}, {materials}, {lights}"
