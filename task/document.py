"""Changing a task file's text, and leaving alone every character that needn't change."""

import json
import re
from dataclasses import dataclass
from typing import Any

from .loading import json_values

Json = dict[str, Any]

_GAP = re.compile(r"[\s\ufeff,:]*")
_NEWLINE = re.compile(r"\r\n|\n|\r")
_ONE_PER_LINE = ("objects", "allow")
_INDENT = "  "
_DECODER = json.JSONDecoder()


def tasks_in(text: str) -> list[Any]:
    values = json_values(text)
    return values[0] if len(values) == 1 and isinstance(values[0], list) else values


def with_tasks(text: str, tasks: list[Json], as_lines: bool) -> str:
    """The text with these tasks in place of its own. There may be more of them, but no fewer.

    `as_lines` asks for JSON Lines where the text doesn't tell its form yet.
    """
    found = _NEWLINE.search(text)
    newline = found[0] if found else "\n"
    tops = _items(text, 0, keyed=False)
    if not tops:
        return _written(tasks[0], "" if as_lines else newline) + newline
    first, tail = tops[0], text[tops[-1].end :]
    if len(tops) == 1 and isinstance(first.value, list):
        return first.lead + _changed(first.text, first.value, tasks, newline) + tail
    margin = newline if _NEWLINE.search(first.text) else ""
    kept = [_changed(t.text, t.value, new, margin) for t, new in zip(tops, tasks, strict=False)]
    added = [_written(task, margin) for task in tasks[len(tops) :]]
    if added and len(tops) == 1 and not as_lines:
        listed = newline + f",{newline}".join(kept + added)
        indented = _NEWLINE.sub(lambda line: line[0] + _INDENT, listed)
        return f"{first.lead}[{indented}{newline}]{tail}"
    pieces = [top.lead + piece for top, piece in zip(tops, kept, strict=True)]
    return "".join(pieces + [newline + piece for piece in added]) + tail


@dataclass(slots=True)
class _Item:
    lead: str
    """What stands between it and the item before."""
    key: str | None
    label: str
    """The key and its colon, as written."""
    text: str
    value: Any
    end: int


def _past_gap(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _items(text: str, at: int, keyed: bool) -> list[_Item]:
    """The values from here to the closing bracket or the end. The text is known to be valid."""
    items = []
    while (first := _past_gap(text, at)) < len(text) and text[first] not in "]}":
        key, start = None, first
        if keyed:
            key, start = _DECODER.raw_decode(text, first)
            start = _past_gap(text, start)
        value, end = _DECODER.raw_decode(text, start)
        items.append(_Item(text[at:first], key, text[first:start], text[start:end], value, end))
        at = end
    return items


def _inline(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _written(value: Any, margin: str, key: str | None = None) -> str:
    """A new value. `margin` starts a line at its depth, and is empty if it must keep to one."""
    inner = margin + _INDENT
    if margin and value and isinstance(value, list) and key in _ONE_PER_LINE:
        return "[" + ",".join(inner + _inline(item) for item in value) + margin + "]"
    if margin and isinstance(value, dict) and not value.keys().isdisjoint(_ONE_PER_LINE):
        lines = (f"{inner}{_inline(k)}: {_written(v, inner, k)}" for k, v in value.items())
        return "{" + ",".join(lines) + margin + "}"
    return _inline(value)


def _changed(text: str, old: Any, new: Any, margin: str, key: str | None = None) -> str:
    if old == new:
        return text
    if not (old and new and type(old) is type(new) and isinstance(old, dict | list)):
        return _written(new, margin, key)
    items = _items(text, 1, keyed=isinstance(old, dict))
    opening = items[0].lead
    between = items[-1].lead if len(items) > 1 else "," + (opening or " ")
    pieces: list[str] = []
    for item, name, value in _paired(items, new):
        lead = opening if not pieces else item.lead if item and "," in item.lead else between
        inner = _margin_in(lead)
        if item:
            pieces.append(lead + item.label + _changed(item.text, item.value, value, inner, name))
        else:
            label = "" if name is None else f"{_inline(name)}: "
            pieces.append(lead + label + _written(value, inner, name))
    return text[0] + "".join(pieces) + text[items[-1].end :]


def _margin_in(lead: str) -> str:
    breaks = list(_NEWLINE.finditer(lead))
    return lead[breaks[-1].start() :].replace(",", " ") if breaks else ""


def _paired(items: list[_Item], new: Any) -> list[tuple[_Item | None, str | None, Any]]:
    """Each new value, with the item that it takes the place of."""
    if isinstance(new, dict):
        by_key = {item.key: item for item in items}
        return [(by_key.get(key), key, value) for key, value in new.items()]
    if len(new) == len(items):
        return [(item, None, value) for item, value in zip(items, new, strict=True)]
    waiting: dict[str, list[_Item]] = {}
    for item in reversed(items):
        waiting.setdefault(_identity(item.value), []).append(item)
    same = [own.pop() if (own := waiting.get(_identity(value))) else None for value in new]
    return [(item, None, value) for item, value in zip(same, new, strict=True)]


def _identity(value: Any) -> str:
    """Entries go by their names, and tasks by their ids, while others come and go."""
    if isinstance(value, dict):
        return repr(value.get("name", value.get("task_id", value)))
    return repr(value)
