"""Finds each task's output and log in a folder. An id is looked up, never joined to a path."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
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
_LABEL = re.compile(r"\.[^\W\d]\w*$")
"""As in `chair.final.blend`. A number there may be part of another task's id."""
_IMPORT = re.compile(rb"^[ \t]*(?:from|import)[ \t]+([\w., \t]+)", re.MULTILINE)
_SCRIPT_BYTES = 2**20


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

    def owner_of(*stems: str) -> str | None:
        owners = (exact.get(stem, loose.get(as_on_disk(stem))) for stem in stems)
        return next((key for key in owners if key is not None), None)

    found: dict[str, list[Path]] = defaultdict(list)
    labelled: dict[str, list[Path]] = defaultdict(list)
    others = []
    for path in _listed(folder):
        if path in ignored:
            continue
        stems = [path.name] if path.is_dir() else [path.stem]
        if path.suffix.lower() in LOG_ENDINGS:
            stems.append(_LOG_TAIL.sub("", path.stem))
        if (owner := owner_of(*stems)) is not None:
            found[owner].append(path)
        elif path.suffix.lower() in OUTPUT_ENDINGS:
            others.append(path)
            if (owner := owner_of(_LABEL.sub("", path.stem))) is not None:
                labelled[owner].append(path)
    attempts = {}
    for key, name in names.items():
        attempts[key] = attempt_among(found[key], key, run_scripts)
        if labelled[key] and not attempts[key].output:
            found[key] += labelled[key]
            attempts[key] = attempt_among(found[key], key, run_scripts)
        if not found[key] and name != key:
            hint = f"This id is not safe as a file's name; call its output {name}.blend"
            attempts[key] = Attempt(notes=(f"{hint}, or list it in a manifest",))
    taken = {path for paths in found.values() for path in paths}
    return attempts, [path.name for path in others if path not in taken]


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
    known = [file for file in files if file.suffix.lower() in OUTPUT_ENDINGS]
    helpers = _imported_among(list(filter(is_script, known)))

    def rank(file: Path) -> tuple[int, ...]:
        return (
            is_script(file) and not run_scripts,
            file in helpers,
            len(file.parts),
            OUTPUT_ENDINGS.index(file.suffix.lower()),
            file.stem != task_id,
            "final" not in file.stem.lower(),
        )

    outputs = sorted(sorted(known, key=_natural, reverse=True), key=rank)
    notes: tuple[str, ...] = ()
    if rivals := [file.name for file in outputs[1:] if file.suffix.lower() != ".blend1"]:
        notes = (f"Scored {outputs[0].name}, not {some(rivals)}",)
    junk = [file for file in beside if file.suffix.lower() not in LOG_ENDINGS]
    output = next(iter(outputs or junk), None)
    return Attempt(output, log, notes=notes, folder=next(iter(folders), None))


def _imported_among(scripts: Sequence[Path]) -> set[Path]:
    """Those that another of them imports, and that are therefore not the one to run."""
    imported: set[Path] = set()
    for script in filter(os.path.isfile, scripts if len(scripts) > 1 else ()):
        with suppress(OSError), open(script, "rb") as file:
            lines = b" ".join(_IMPORT.findall(file.read(_SCRIPT_BYTES)))
            names = set(re.findall(r"\w+", lines.decode()))
            imported.update(other for other in scripts if other != script and other.stem in names)
    return imported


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
