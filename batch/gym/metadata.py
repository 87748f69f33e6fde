"""Reads and writes the metadata file that BlenderGym's inference makes."""

import os
from pathlib import Path
from typing import Any

from ...common.errors import SceneCheckError
from ...common.text import some
from ...task.loading import json_values, read_text
from .folders import blend_for
from .model import CATEGORIES, START, Instance, Run, Sources
from .naming import with_proposals

SOURCE_KEYS = "blender_file_path", "start_script_path", "goal_script_path"
PROPOSALS_KEY, SELECTED_KEY = "proposal_edits_paths", "selected_edit_path"


def read_metadata(path: Path) -> Run:
    """A fault in one instance becomes that instance's problem, so that it stays in the counts."""
    text = read_text(path)
    try:
        values = json_values(text)
        if len(values) != 1 or not isinstance(values[0], dict):
            raise SceneCheckError("expected one JSON object, with a key for each category")
        document = _by_plain_key(values[0])
        instances = [i for key in document if key in CATEGORIES for i in _category(key, document)]
        if not instances:
            raise SceneCheckError(f"it has no task under any of {', '.join(CATEGORIES)}")
    except SceneCheckError as error:
        raise SceneCheckError(f"{path.name}: {error}") from None
    strays = [key for key in document if key not in CATEGORIES and _holds_tasks(document[key])]
    notices = (f"These are no BlenderGym category, and are not scored: {some(strays)}",)
    name = document.get("output_dir_name")
    title = name if name and isinstance(name, str) else path.stem
    return Run(title, tuple(instances), notices if strays else ())


def metadata_of(run: Run) -> dict[str, Any]:
    """What `read_metadata` reads back."""
    document: dict[str, Any] = {"output_dir_name": run.name}
    for instance in run.instances:
        scripts = {proposal.name: str(proposal.script) for proposal in instance.proposals}
        entry: dict[str, Any] = {}
        if own := instance.sources:
            entry = dict(zip(SOURCE_KEYS, map(str, (own.blend, own.start, own.goal)), strict=True))
        if own or scripts:
            known = scripts | ({START: str(own.start)} if own else {})
            entry[PROPOSALS_KEY] = list(scripts.values())
            entry[SELECTED_KEY] = known.get(instance.selected or "")
        document.setdefault(instance.category, {})[instance.id] = entry
    return document


def _by_plain_key(entry: dict[str, Any]) -> dict[str, Any]:
    plain = {key.strip().lower(): value for key, value in entry.items()}
    if len(plain) < len(entry):
        raise SceneCheckError("two keys differ only in letter case or spaces")
    return plain


def _holds_tasks(value: Any) -> bool:
    entries = value.values() if isinstance(value, dict) else ()
    return any(isinstance(entry, dict) and PROPOSALS_KEY in entry for entry in entries)


def _category(category: str, document: dict[str, Any]) -> list[Instance]:
    entries = document[category] or {}
    if not isinstance(entries, dict):
        raise SceneCheckError(f'"{category}" must be an object, with a key for each task')
    return [_instance(Instance(category, name), entry) for name, entry in entries.items()]


def _instance(blank: Instance, entry: Any) -> Instance:
    category, name = blank.category, blank.id
    if not entry:
        return Instance(category, name, problem="Its entry is empty: inference failed")
    scripts, selected, sources, problem = [], None, None, ""
    try:
        if not isinstance(entry, dict):
            raise SceneCheckError("Its entry must be an object")
        entry = _by_plain_key(entry)
        listed = entry.get(PROPOSALS_KEY) or []
        listed = listed if isinstance(listed, list) else [listed]
        scripts = [_path(item, PROPOSALS_KEY) for item in listed if item not in (None, "")]
        if entry.get(SELECTED_KEY) not in (None, ""):
            selected = _path(entry[SELECTED_KEY], SELECTED_KEY)
        if not selected and PROPOSALS_KEY not in entry:
            raise SceneCheckError(f"Its entry has no {PROPOSALS_KEY}")
        blend, start, goal = (_path(entry.get(key), key) for key in SOURCE_KEYS)
        sources = Sources(_shared_if_absent(blend), start, goal)
    except SceneCheckError as error:
        problem = str(error)
    return with_proposals(Instance(category, name, sources, problem), scripts, selected)


def _shared_if_absent(blend: Path) -> Path:
    """Only BlenderGym's set-up step copies the shared file into each task's folder."""
    try:
        return blend_for(blend.parent) if blend.name == "blender_file.blend" else blend
    except SceneCheckError:
        return blend


def _path(value: Any, key: str) -> Path:
    if value in (None, ""):
        raise SceneCheckError(f"Its entry has no {key}")
    if not isinstance(value, str) or "\0" in value:
        raise SceneCheckError(f"{key} holds {value!r:.40}, which is no path")
    if not os.path.exists(value):  # typed by hand, or written on Windows
        value = os.path.expanduser(value.strip().replace("\\", "/"))
    return Path(os.path.abspath(value))
