"""Between a key's value and the line of text in which it is typed."""

import csv
import io
import json
import re
import unicodedata
from typing import Any

from ...common.errors import SceneCheckError
from ...common.text import Text
from ...task.editing import as_list
from ...task.lengths import to_metres, to_number, unit_called
from ...task.loading import json_values
from .keys import key_called
from .measuring import length

_LISTS = ("materials", "may_overlap", "aliases", "parts")
_LENGTHS = ("dimensions", "location", "tolerance.location", "tolerance.contact")
_RANGE = re.compile(r"([\d.,]+)\s*(?:(\+)|(?:-|–|to)\s*([\d.,]+))")
_YES_OR_NO = {"yes": True, "true": True, "no": False, "false": False}


def as_typed(key: str, value: Any, task_units: str) -> str:
    if value is None:
        return ""
    if key in _LISTS:
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow(as_list(value))
        return line.getvalue()
    if isinstance(value, str):
        return value
    if key in _LENGTHS:
        return f"{value} {task_units}"
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if key in ("count", "light.energy") and isinstance(value, dict):
        return f"{value.get('min', 0)}" + (f"-{value['max']}" if "max" in value else "+")
    return json.dumps(value, ensure_ascii=False).strip("[]")


def from_typed(key: str, typed: str, scene_units: str, task_units: str) -> Any:
    """A bare length is in the scene's units. One with a unit is kept as it was typed."""
    text = typed.strip()
    if not text and key in ("dimensions", "location", "rotation", "parent"):
        return None
    if not text:
        raise _not_understood(key, text)
    if key in _LISTS:
        names = next(csv.reader([text.replace("，", ",")], skipinitialspace=True))
        return [name.strip() for name in names if name.strip()]
    if key in ("distance", "offset"):
        return next(iter(json_values(text)), None)
    if key in _LENGTHS:
        to_metres(text, scene_units)
        if not text[-1].isdigit():
            return text
        return to_number(text) if scene_units == task_units else f"{text} {scene_units}"
    if key in ("type", "light.type"):
        return text.upper()
    if key.startswith("checks."):
        return text.lower()
    try:
        return _plain_value(key, text)
    except KeyError:
        raise _not_understood(key, text) from None


def _plain_value(key: str, text: str) -> Any:
    plain = unicodedata.normalize("NFKC", text).casefold()
    if key == "procedural":
        return _YES_OR_NO[plain]
    if key == "light.color":
        return [to_number(part) for part in re.split(r"\s*[,;]\s*|\s+", plain.strip("()[] "))]
    plain = plain.rstrip("w° ")
    if key in ("count", "light.energy") and (span := _RANGE.fullmatch(plain)):
        return {"min": to_number(span[1])} | ({} if span[2] else {"max": to_number(span[3])})
    if key in ("count", "light.energy", "max_faces", "rotation", "tolerance.rotation"):
        return to_number(plain)
    return text


def in_style_of(old: Any, new: float | None, units: str) -> Any:
    """An axis's new value: free if the old one was, and in its unit if it named one."""
    if old is None or new is None or not isinstance(old, str):
        return None if old is None else new
    word = re.search(r"[^\s\d.,+-]+(?=\.?\s*$)", old)
    unit = unit_called(word[0]) if word else units
    metres = to_metres(new, units)
    return f"{length(metres, unit, min(1e-4, abs(metres) / 1000) or 1)} {unit}"


def _not_understood(key: str, text: str) -> SceneCheckError:
    title, hint = key_called(key)
    return SceneCheckError(
        Text('{key} can\'t be "{value}". {hint}', key=title, value=text, hint=hint)
    )
