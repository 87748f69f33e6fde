"""The records of a suite's run: runs.jsonl, with a row per task, and run.json."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..common.errors import SceneCheckError
from ..common.files import StrPath, read_bytes, write_bytes
from ..report import finding

FORMAT = 1
LIMIT_MB = 2048
ROWS_FILE, RUN_FILE = "runs.jsonl", "run.json"

RUN_COLUMNS = (
    "task_id",
    "tier",
    "object_count",
    "material_count",
    "light_count",
    "status",
    "failure_type",
    "first_error_step",
    "elapsed_sec",
    "blend_path",
    "log_path",
    "render_path",
    "note",
)
ROW_KEYS = (*RUN_COLUMNS, "family", "prompt", "tier_source", "findings", "log_excerpt", "hashes")
RUN_KEYS = (
    "format",
    "task_set",
    "task_set_sha256",
    "outputs",
    "tier_filter",
    "thresholds",
    "versions",
    "task_count",
)

RUN_FAILURE_TYPES = ("script_error", "timeout", "crash", "unreadable")
"""No finished scene could be judged."""
FAILURE_TYPES = (*RUN_FAILURE_TYPES, *finding.FAILURE_TYPES)
"""A task's main failure is the first of these that it has."""

Row = dict[str, Any]


def write_run(folder: StrPath, run: Mapping[str, Any], rows: Iterable[Row]) -> None:
    write_bytes(Path(folder, ROWS_FILE), b"".join(map(_json_line, rows)))
    write_bytes(Path(folder, RUN_FILE), _json_line({"format": FORMAT, **run}, indent=2))


def read_run(folder: StrPath) -> dict[str, Any]:
    path = Path(folder, RUN_FILE)
    run = _record(read_bytes(path, LIMIT_MB), RUN_KEYS, str(path))
    if run["format"] != FORMAT:
        raise SceneCheckError(f"{path} has format {run['format']}; this version reads {FORMAT}")
    return run


def read_rows(folder: StrPath) -> list[Row]:
    path = Path(folder, ROWS_FILE)
    lines = enumerate(read_bytes(path, LIMIT_MB).splitlines(), 1)
    return [_record(line, ROW_KEYS, f"{path}, line {n}") for n, line in lines if line.strip()]


def _json_line(value: object, indent: int | None = None) -> bytes:
    # A lone surrogate, as in a file name that isn't UTF-8, becomes its own JSON escape.
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return f"{text}\n".encode(errors="backslashreplace")


def _record(data: bytes, keys: Iterable[str], place: str) -> dict[str, Any]:
    try:
        record = json.loads(data)
    except (ValueError, RecursionError):
        raise SceneCheckError(f"{place}: not valid JSON") from None
    for key in keys:
        if not isinstance(record, dict) or key not in record:
            raise SceneCheckError(f'{place}: not a record of scenecheck suite; it has no "{key}"')
    return dict(record)
