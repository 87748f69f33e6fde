"""Reads BlenderGym's data folder as unzipped, and a folder of edits."""

import os
import re
from dataclasses import replace
from pathlib import Path

from ...common.errors import SceneCheckError
from ...common.text import some
from .model import CATEGORIES, Instance, Run, Sources
from .naming import with_proposals

_TASK = re.compile(rf"({'|'.join(CATEGORIES)})(\d{{1,9}})", re.IGNORECASE)
_SHARED = re.compile(r"([a-z]+)_(\d{1,9})_(\d{1,9})\.blend", re.IGNORECASE)


def read_data(folder: Path) -> list[Instance]:
    """The tasks, by category and number, with no proposals."""
    for root in _roots(folder):
        found = [(key, path) for path in _entries(root) if path.is_dir() and (key := _key(path))]
        if found:
            return [_task(category, path) for (category, _), path in sorted(found)]
    raise SceneCheckError(f"{folder} holds no task folder, such as placement1")


def read_folders(data: Path, edits: Path) -> Run:
    """A task with no edit is one whose inference failed."""
    tasks = read_data(data)
    if not edits.is_dir():
        raise SceneCheckError(f"There is no folder of edits at {edits}")
    places: dict[str, list[Path]] = {}
    for path in _entries(edits):
        for place in _entries(path) if path.name.lower() in CATEGORIES else [path]:
            places.setdefault(place.name.lower().removesuffix(".py"), []).append(place)
    instances = tuple(_edited(task, places.pop(task.id.lower(), []), data) for task in tasks)
    strays = [path.name for paths in places.values() for path in paths if _scripts(path)]
    if not any(instance.proposals or instance.selected for instance in instances):
        name = tasks[0].id
        raise SceneCheckError(f"{edits} holds no edit, such as {name}.py or {name}/edit.py")
    notices = (f"These edits belong to no task, and are not scored: {some(strays)}",)
    return Run(edits.name, instances, notices if strays else ())


def blend_for(task: Path) -> Path:
    """The task folder's own .blend file, or else the shared one whose range holds its number."""
    own, key = task / "blender_file.blend", _key(task)
    if os.path.isfile(own) or not key:
        return own
    shared = [
        path
        for path in _entries(task.parent / "blender_files")
        if (parts := _SHARED.fullmatch(path.name))
        and parts[1].lower() == key[0]
        and int(parts[2]) <= key[1] <= int(parts[3])
    ]
    if not shared:
        raise SceneCheckError(f"It has no {own.name}, and no file in blender_files covers it")
    if len(shared) > 1:
        raise SceneCheckError(f"Several files cover it: {some([path.name for path in shared])}")
    return shared[0]


def _roots(data: Path) -> tuple[Path, Path]:
    return data, data / "bench_data"


def _key(task: Path) -> tuple[str, int] | None:
    parts = _TASK.fullmatch(task.name)
    return (parts[1].lower(), int(parts[2])) if parts else None


def _task(category: str, folder: Path) -> Instance:
    try:
        sources = Sources(blend_for(folder), folder / "start.py", folder / "goal.py")
    except SceneCheckError as error:
        return Instance(category, folder.name, problem=str(error))
    return Instance(category, folder.name, sources)


def _edited(task: Instance, places: list[Path], data: Path) -> Instance:
    own = [root / task.id / name for root in _roots(data) for name in ("start.py", "goal.py")]
    scripts = [script for place in places for script in _scripts(place) if script not in own]
    if not scripts:
        return replace(task, sources=None, problem="There is no edit for it")
    chosen = [script for script in scripts if script.stem.lower() == "selected"] or scripts
    return with_proposals(task, scripts, chosen[0] if len(chosen) == 1 else None)


def _scripts(place: Path) -> list[Path]:
    paths = _entries(place) if place.is_dir() else [place]
    return [path for path in paths if path.suffix.lower() == ".py"]


def _entries(folder: Path) -> list[Path]:
    """Without hidden files, such as the `._` twins that macOS puts in a zip."""
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise SceneCheckError(f"Can't read {folder}: {error.strerror}") from None
