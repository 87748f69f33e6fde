"""Holds a task to the JSON Schema, and says in plain words where it departs."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from ..common.errors import SceneCheckError
from ..common.text import Phrase, Text

SCHEMA_PATH = Path(__file__).with_name("task.schema.json")
DEEPEST = 64
Place = Sequence[str | int]

_UPPER_CASE_KEYS = {"type"}
_LOWER_CASE_PARENTS = {"checks"}
_MOST_ENTRIES_REMEMBERED = 50_000
_valid_entries: set[str] = set()
_SYNONYMS = {
    "size": "dimensions",
    "position": "location",
    "id": "task_id",
    "description": "prompt",
    "quantity": "count",
    "comment": "meta",
    "note": "meta",
    "notes": "meta",
}


class TaskError(SceneCheckError):
    """A fault at a place in the JSON. The parts stay apart, for an editor that shows no JSON."""

    def __init__(self, place: Place, problem: Phrase | str) -> None:
        self.place, self.problem = place, problem
        steps = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)
        placed = Text("{place}: {problem}", place=steps.lstrip("."), problem=problem)
        super().__init__(placed if steps else problem)


class WrongKindError(TaskError):
    """Its problem says, in JSON's terms, what the schema wants there."""


def unknown(word: str, known: Iterable[str], place: Place) -> SceneCheckError:
    keys = list(known)
    meant = _SYNONYMS.get(word.lower())
    nearest = meant if meant in keys else get_close_matches(word.lower(), keys, n=1, cutoff=0)[0]
    text = Text(
        'unknown key "{key}"; the nearest known key is "{nearest}"', key=word, nearest=nearest
    )
    return TaskError(place, text)


def validated(source: Any) -> dict[str, Any]:
    """A copy of the task, with types and severities in the schema's letter case."""
    task = _tidied(source, ())
    entries = task.get("objects") if isinstance(task, dict) else None
    if not isinstance(entries, list) or len(entries) > _MOST_ENTRIES_REMEMBERED:
        entries, rest = [], task
    else:
        rest = {**task, "objects": []}
    _validate("task", rest, [])
    # jsonschema is slow, and between two evaluations few entries change.
    for index, entry in enumerate(entries):
        if (key := repr(entry)) not in _valid_entries:
            _validate("entry", entry, ["objects", index])
            if len(_valid_entries) >= _MOST_ENTRIES_REMEMBERED:
                _valid_entries.clear()
            _valid_entries.add(key)
    return dict(task)


def _validate(definition: str, value: Any, place: Place) -> None:
    if error := next(_validator(definition).iter_errors(value), None):
        raise _explained(error, place)


def _tidied(value: Any, place: tuple[str | int, ...]) -> Any:
    if len(place) > DEEPEST:
        raise SceneCheckError(Text("it is nested too deeply"))
    if isinstance(value, Mapping):
        return {
            str(key): None if key == "meta" else _tidied(item, (*place, str(key)))
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [_tidied(item, (*place, index)) for index, item in enumerate(value)]
    if isinstance(value, float) and not math.isfinite(value):
        raise TaskError(place, Text("{value} is not a finite number", value=value))
    if isinstance(value, str) and len(place) > 1:
        if place[-1] in _UPPER_CASE_KEYS:
            return value.strip().upper()
        if place[-2] in _LOWER_CASE_PARENTS:
            return value.strip().lower()
        if place[0] == "allow":  # its names are exact, even a blank one
            return value.strip().lower() if place[-1] == "check" else value
        if value.isspace():
            return ""
    return value


@cache
def _validator(definition: str) -> Any:
    # Imported here: it is slow to load, and task-free evaluation doesn't need it.
    from jsonschema import Draft7Validator

    definitions = json.loads(SCHEMA_PATH.read_bytes())["definitions"]
    return Draft7Validator(_inlined(definitions[definition], definitions))


def _inlined(schema: Any, definitions: dict[str, Any]) -> Any:
    """The schema without references, which jsonschema would resolve again for every value."""
    if isinstance(schema, list):
        return [_inlined(item, definitions) for item in schema]
    if not isinstance(schema, dict):
        return schema
    own = {key: _inlined(item, definitions) for key, item in schema.items() if key != "$ref"}
    if "$ref" not in schema:
        return own
    return _inlined(definitions[schema["$ref"].rpartition("/")[2]], definitions) | own


def _explained(error: Any, within: Place) -> SceneCheckError:
    place, schema, value = [*within, *error.absolute_path], error.schema, error.instance
    if error.validator == "additionalProperties":
        key = next(key for key in value if key not in schema["properties"])
        return unknown(key, schema["properties"], place)
    if error.validator == "required":
        key = next(key for key in schema["required"] if key not in value)
        return TaskError(place, Text('"{key}" is missing', key=key))
    shown = json.dumps(value, ensure_ascii=False, default=repr)
    shown = shown if len(shown) <= 60 else f"{shown[:57]}..."
    if error.validator == "minimum" and value < 0:
        return TaskError(place, Text("{value} is negative", value=shown))
    if "enum" in schema:
        wanted = Text("one of {names}", names=", ".join(schema["enum"]))
    else:
        wanted = Text(schema["title"].replace("{", "{{").replace("}", "}}"))
    problem = Text("expected {wanted}, found {value}", wanted=wanted, value=shown)
    return WrongKindError(place, problem)
