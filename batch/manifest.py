"""A table of each task's output, log and time: CSV or JSON Lines."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..common.errors import SceneCheckError
from ..task.loading import json_values, read_text
from .filenames import as_on_disk
from .outputs import Attempt, attempt_among

COLUMNS = {
    "task_id": ("taskid", "id", "task"),
    "blend_path": ("blendpath", "outputpath", "output", "scenepath", "scene", "path", "file"),
    "log_path": ("logpath", "log"),
    "elapsed_sec": ("elapsedsec", "elapsedseconds", "elapsed", "seconds", "timesec", "time"),
}
_NOTHING = ("", "-", "na", "n/a", "#n/a", "nan", "null", "none")
_SECONDS = re.compile(r"(\d{1,12}(?:[.,]\d*)?(?:e[-+]?\d\d?)?|\.\d+) ?(?:s|sec|seconds)?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}(?![.\d])")
_GROUPING = re.compile(r",(?=\d{3}\.\d)|\.(?=\d{3},\d)|(?<=\d)[\s'](?=\d{3}\b)")

Record = tuple[str, Mapping[str, Any]]
"""Where it stands in the file, and its cells by column."""


def read_manifest(
    path: Path, ids: Collection[str], run_scripts: bool
) -> tuple[dict[str, Attempt], list[str]]:
    """Each id's attempt, and the listed ids that are no task's."""
    text = read_text(path)
    loose = {as_on_disk(task_id.strip()): task_id for task_id in ids}
    found: dict[str, Attempt] = {}
    try:
        is_json = bool(re.match(r"\s*((```|//|#).*\s*)?[{[]", text))
        for place, record in _json_records(text) if is_json else _csv_records(text):
            try:
                written = _cell(record, "task_id")
                if not written and not _cell(record, "blend_path"):
                    continue  # a row of units, or of totals
                if not written:
                    raise SceneCheckError("it has no task_id")
                key = written if written in ids else loose.get(as_on_disk(written), written)
                if key in found:
                    raise SceneCheckError(f'the task "{key}" is listed twice')
                found[key] = _attempt(record, key, path.parent, run_scripts)
            except SceneCheckError as error:
                raise SceneCheckError(f"{place}: {error}") from None
    except (SceneCheckError, csv.Error) as error:
        raise SceneCheckError(f"{path.name}: {error}") from None
    unlisted = Attempt(notes=("The manifest doesn't list this task",))
    return {key: found.get(key, unlisted) for key in ids}, [key for key in found if key not in ids]


def _json_records(text: str) -> Iterator[Record]:
    values = json_values(text)
    records = values[0] if len(values) == 1 and isinstance(values[0], list) else values
    has_outputs = False
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise SceneCheckError(f"record {number}: expected an object with a task_id")
        columns = _columns(list(record))
        has_outputs |= "blend_path" in columns
        yield f"record {number}", {column: record[key] for column, key in columns.items()}
    if not has_outputs:
        raise SceneCheckError("no record has a blend_path, so this is no manifest")


def _csv_records(text: str) -> Iterator[Record]:
    for separator in ",;\t|":
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        heading = next((row for row in rows if {"task_id", "blend_path"} <= {*_columns(row)}), None)
        if heading:
            break
    else:
        raise SceneCheckError("expected a folder, or a table with the columns task_id, blend_path")
    places = {column: heading.index(name) for column, name in _columns(heading).items()}
    for row in rows:
        if any(cell.strip() for cell in row[len(heading) :]):
            raise SceneCheckError(f"line {rows.line_num} has more cells than the heading")
        if any(cell.strip() for cell in row) and row != heading:
            cells = {column: row[at] for column, at in places.items() if at < len(row)}
            yield f"line {rows.line_num}", cells


def _columns(headings: list[str]) -> dict[str, str]:
    """For each column that is there, its heading."""
    folded = {re.sub(r"[\W_]", "", heading).lower(): heading for heading in headings}
    return {
        column: folded[name]
        for column, names in COLUMNS.items()
        for name in reversed(names)
        if name in folded
    }


def _cell(record: Mapping[str, Any], column: str) -> str:
    value = record.get(column)
    if isinstance(value, list | dict | bool):
        raise SceneCheckError(f"{column} must be text or a number")
    text = "" if value is None else str(value).strip()
    return "" if column != "task_id" and text.lower() in _NOTHING else text


def _attempt(record: Mapping[str, Any], task_id: str, base: Path, run_scripts: bool) -> Attempt:
    output, log = (_path(_cell(record, column), base) for column in ("blend_path", "log_path"))
    attempt = Attempt(output)
    if output and os.path.isdir(output):
        attempt = attempt_among([output], task_id, run_scripts)
    elif output and not os.path.exists(output):
        attempt = Attempt(notes=(f"The manifest names {output}, which isn't there",))
    return replace(attempt, log=log or attempt.log, seconds=_seconds(_cell(record, "elapsed_sec")))


def _path(text: str, base: Path) -> Path | None:
    if not text:
        return None
    # The manifest may come from another system, with its own slashes and form of accents.
    local = os.path.expanduser(text.replace("\\", "/"))
    forms = text, unicodedata.normalize("NFC", local), unicodedata.normalize("NFD", local)
    found = next((form for form in forms if os.path.exists(base / form)), local)
    return Path(os.path.abspath(base / found))


def _seconds(text: str) -> float | None:
    if not text:
        return None
    number = _SECONDS.fullmatch(_GROUPING.sub("", text).lower())
    if not number or _THOUSANDS.match(text):
        raise SceneCheckError(f'elapsed_sec is "{text}"; write seconds, such as 1234.5')
    return float(number[1].replace(",", "."))
