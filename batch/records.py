"""A run's tables for spreadsheets and CI: runs.csv, failures.csv and junit.xml."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..common.files import write_bytes
from ..report.writers import FAILURE_COLUMNS, write_table
from .cases import Case
from .runs import RUN_COLUMNS, Row

TABLE_FILES = RUNS_TABLE, FAILURES_TABLE, JUNIT = "runs.csv", "failures.csv", "junit.xml"
JUNIT_LINES = 50
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_tables(folder: Path, task_set: str, cases: Sequence[Case], rows: Sequence[Row]) -> None:
    pairs = list(zip(cases, rows, strict=True))
    write_table(folder / RUNS_TABLE, RUN_COLUMNS, rows)
    failures = (failure for case, row in pairs for failure in _failure_rows(case, row))
    write_table(folder / FAILURES_TABLE, FAILURE_COLUMNS, failures)
    write_bytes(folder / JUNIT, _junit(task_set, pairs))


def _failure_rows(case: Case, row: Row) -> Iterator[Row]:
    task = dict.fromkeys(FAILURE_COLUMNS) | {"task_id": row["task_id"], "tier": row["tier"]}
    for kind, message in case.problems.items():
        yield task | {"check": "run", "severity": "error", "failure_type": kind, "message": message}
    for finding in case.findings:
        yield task | finding


def _junit(task_set: str, pairs: Sequence[tuple[Case, Row]]) -> bytes:
    root = Element("testsuites", _totals([row for _, row in pairs]), name=task_set)
    for tier in sorted({row["tier"] for _, row in pairs}):
        members = [(case, row) for case, row in pairs if row["tier"] == tier]
        suite = SubElement(root, "testsuite", _totals([row for _, row in members]), name=tier)
        for case, row in members:
            test = SubElement(suite, "testcase", name=row["task_id"], classname=tier)
            if row["elapsed_sec"] is not None:
                test.set("time", f"{row['elapsed_sec']:.3f}")
            if row["failure_type"]:
                failure = SubElement(test, "failure", type=row["failure_type"], message=row["note"])
                failure.text = "\n".join(map(": ".join, case.failures()[:JUNIT_LINES]))
    indent(root)
    text = _NOT_IN_XML.sub(lambda char: ascii(char[0])[1:-1], tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'.encode()


def _totals(rows: Sequence[Row]) -> dict[str, str]:
    failed = sum(row["status"] == "fail" for row in rows)
    return {"tests": str(len(rows)), "failures": str(failed), "errors": "0", "skipped": "0"}
