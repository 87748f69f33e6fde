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
from .keys import key_called
from .measuring import length

_LISTS = ("materials", "may_overlap", "aliases", "parts")
_LENGTHS = ("dimensions", "location", "tolerance.location", "tolerance.contact")
_SPACINGS = {"distance": 2, "offset": 3}
"""How many lengths follow the other entry's name."""
_RANGE = re.compile(r"([\d.,]+)\s*(?:(\+)|(?:[-–~]|to)\s*([\d.,]+))")
_YES_OR_NO = {"yes": True, "true": True, "no": False, "false": False, "是": True, "否": False}


def _spacing(key: str, value: Any) -> list[Any]:
    """A `distance` or an `offset`: the other entry's name, then the lengths."""
    if key == "offset":
        return [value["from"], *value["by"]]
    return [value["to"], value.get("min"), value.get("max")]


def _line(cells: list[str]) -> str:
    def quoted(cell: str) -> str:
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow([cell])
        return line.getvalue()

    return ", ".join(cell and quoted(cell) for cell in cells)


def _cells(line: str) -> list[str]:
    row = next(csv.reader([re.sub(r"，|[\r\n]+", ",", line)], skipinitialspace=True))
    return [cell.strip() for cell in row]


def as_typed(key: str, value: Any, task_units: str) -> str:
    if value is None:
        return ""
    if key in _LISTS:
        return _line(as_list(value))
    if key in _SPACINGS:
        name, *lengths = _spacing(key, value)
        return _line([name, *(as_typed("location", each, task_units) for each in lengths)])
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
        raise not_understood(key, text)
    if key in _LISTS:
        return list(filter(None, _cells(text)))
    if key in _SPACINGS:
        name, *cells = _cells(text)
        if not any(cells) or len(cells) > _SPACINGS[key] or (key == "offset" and len(cells) < 3):
            raise not_understood(key, text)
        lengths = [from_typed("location", cell, scene_units, task_units) for cell in cells]
        if key == "offset":
            return {"from": name, "by": lengths}
        bounds = zip(("min", "max"), lengths, strict=False)
        return {"to": name} | {end: value for end, value in bounds if value is not None}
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
        raise not_understood(key, text) from None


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


def not_understood(key: str, text: str) -> SceneCheckError:
    title, hint = key_called(key)
    return SceneCheckError(
        Text('{key} can\'t be "{value}". {hint}', key=title, value=text, hint=hint)
    )
