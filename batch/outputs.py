"""Finds each task's output and log in a folder. An id is looked up, never joined to a path."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..common.errors import SceneCheckError
from ..common.text import some
from ..scene.formats import FORMATS
from .filenames import as_on_disk

SCRIPT = ".py"
OUTPUT_ENDINGS = (*(ending for ending in FORMATS if ending != ".blend1"), ".blend1", SCRIPT)
LOG_ENDINGS = (".jsonl", ".ndjson", ".json", ".log", ".txt")
"""Both in order of preference."""
DEEPEST = 3

_LOG_WORDS = "log|transcript|trace|trajectory|steps|messages|history"
_LOG_NAME = re.compile(rf"(?<![a-z])({_LOG_WORDS})|\.(jsonl|ndjson)$", re.IGNORECASE)
_LOG_TAIL = re.compile(rf"[._-]({_LOG_WORDS})$", re.IGNORECASE)


@dataclass(frozen=True)
class Attempt:
    """What an agent left for one task."""

    output: Path | None = None
    log: Path | None = None
    seconds: float | None = None
    notes: tuple[str, ...] = ()
    timeout: str | None = None
    """Why the agent was stopped, if it was."""
    folder: Path | None = None


def is_script(path: Path) -> bool:
    return path.suffix.lower() == SCRIPT


def find_attempts(
    folder: Path, names: Mapping[str, str], run_scripts: bool, ignored: Collection[Path]
) -> tuple[dict[str, Attempt], list[str]]:
    """Each id's attempt, and the outputs that belong to no task. `names` is from `file_names`."""
    exact = {name: task_id for task_id, name in names.items()} | {key: key for key in names}
    twins = Counter(map(as_on_disk, names))
    loose = {as_on_disk(key): key for key in names if twins[as_on_disk(key)] == 1}
    found: dict[str, list[Path]] = defaultdict(list)
    strays = []
    for path in _listed(folder):
        if path in ignored:
            continue
        stems = [path.name] if path.is_dir() else [path.stem]
        if path.suffix.lower() in LOG_ENDINGS:
            stems.append(_LOG_TAIL.sub("", path.stem))
        owners = (exact.get(stem, loose.get(as_on_disk(stem))) for stem in stems)
        if (owner := next((key for key in owners if key is not None), None)) is not None:
            found[owner].append(path)
        elif path.suffix.lower() in OUTPUT_ENDINGS:
            strays.append(path.name)
    attempts = {key: attempt_among(found[key], key, run_scripts) for key in names}
    for key, name in names.items():
        if not found[key] and name != key:
            hint = f"This id is not safe as a file's name; call its output {name}.blend"
            attempts[key] = Attempt(notes=(f"{hint}, or list it in a manifest",))
    return attempts, strays


def attempt_among(paths: Sequence[Path], task_id: str, run_scripts: bool) -> Attempt:
    """From the files and folders that are named after a task."""
    folders = [path for path in paths if path.is_dir()]
    beside = [path for path in paths if path not in folders]
    files = [*beside, *(file for folder in folders for file in _files_in(folder, DEEPEST))]
    logs = [
        file
        for file in files
        if file.suffix.lower() in LOG_ENDINGS
        and (file in beside or file.stem == task_id or _LOG_NAME.search(file.name))
    ]
    log = min(logs, key=lambda file: LOG_ENDINGS.index(file.suffix.lower()), default=None)

    def rank(file: Path) -> tuple[int, ...]:
        return (
            is_script(file) and not run_scripts,
            len(file.parts),
            OUTPUT_ENDINGS.index(file.suffix.lower()),
            file.stem != task_id,
            "final" not in file.stem.lower(),
        )

    known = [file for file in files if file.suffix.lower() in OUTPUT_ENDINGS]
    outputs = sorted(sorted(known, key=_natural, reverse=True), key=rank)
    notes: tuple[str, ...] = ()
    if rivals := [file.name for file in outputs[1:] if file.suffix.lower() != ".blend1"]:
        notes = (f"Scored {outputs[0].name}, not {some(rivals)}",)
    junk = [file for file in beside if file.suffix.lower() not in LOG_ENDINGS]
    output = next(iter(outputs or junk), None)
    return Attempt(output, log, notes=notes, folder=next(iter(folders), None))


def _natural(file: Path) -> str:
    """`step_10` comes after `step_9`."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), str(file))


def _listed(folder: Path) -> list[Path]:
    try:
        return [folder / name for name in sorted(os.listdir(folder)) if not name.startswith(".")]
    except OSError as error:
        raise SceneCheckError(f"Can't read {folder}: {error.strerror}") from None


def _files_in(folder: Path, depth: int) -> Iterator[Path]:
    for path in _listed(folder) if os.access(folder, os.R_OK | os.X_OK) else ():
        if not path.is_dir():
            yield path
        elif depth > 1:
            yield from _files_in(path, depth - 1)
