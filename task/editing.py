"""Changes to one task's JSON."""

from copy import deepcopy
from typing import Any

from .document import Json
from .model import NAMED_RELATIONS, Entry, Task

_MEASURED = {"type", "count", "dimensions", "location", "rotation", "parent", "materials", "light"}
_POINTERS = {"distance": "to", "offset": "from"}


def editable(task: Task) -> Json:
    return deepcopy(dict(task.source))


def value_at(spec: Json, key: str) -> Any:
    """A key may have two steps, as `light.energy` has."""
    outer, _, inner = key.partition(".")
    return spec.get(outer, {}).get(inner) if inner else spec.get(outer)


def set_key(spec: Json, key: str, value: Any) -> None:
    outer, _, inner = key.partition(".")
    (spec.setdefault(outer, {}) if inner else spec)[inner or outer] = value


def remove_key(spec: Json, key: str) -> None:
    outer, _, inner = key.partition(".")
    if inner:
        spec.get(outer, {}).pop(inner, None)
    if not (inner and spec.get(outer)):
        spec.pop(outer, None)


def as_list(names: str | list[str]) -> list[str]:
    return [names] if isinstance(names, str) else names


def add_name(spec: Json, key: str, name: str) -> None:
    if name not in (names := as_list(spec.get(key, []))):
        spec[key] = [*names, name]


def remove_entry(source: Json, task: Task, entry: Entry) -> None:
    del source["objects"][entry.index]
    repoint(source, task, entry, None)


def repoint(source: Json, task: Task, entry: Entry, name: str | None) -> None:
    """Whatever points at this entry alone gets its new name or, with none, goes."""
    old = {pointer for pointer, meant in task.named.items() if meant == (entry,)}
    for spec in source["objects"]:
        for key in "parent", *NAMED_RELATIONS, *_POINTERS:
            place = f"{key}.{_POINTERS[key]}" if key in _POINTERS else key
            if value_at(spec, place) not in old:
                continue
            if name:
                set_key(spec, place, name)
            else:
                del spec[key]
        if not old.isdisjoint(names := as_list(spec.get("may_overlap", []))):
            spec["may_overlap"] = list(filter(None, (name if n in old else n for n in names)))
            if not spec["may_overlap"]:
                del spec["may_overlap"]


def renewed(old: Json, draft: Json) -> Json | None:
    """The old task with the draft's entries, and all of its own that a scene can't tell.

    None if that would drop an entry's `meta`.
    """
    earlier = {spec.get("name"): spec for spec in reversed(old.get("objects", []))}
    pointing = {"may_overlap", *NAMED_RELATIONS, *_POINTERS, "parts", "aliases"}
    entries = []
    for spec in draft["objects"]:
        before = earlier.pop(spec["name"], {})
        own = {k: v for k, v in before.items() if k not in _MEASURED and k not in pointing}
        entries.append(_overlaid(spec, own) | {"name": spec["name"]})
    if sum("meta" in e for e in entries) < sum("meta" in e for e in old.get("objects", [])):
        return None
    task = _overlaid(draft, old)
    task = {key: task[key] for key in (*old, *draft)} | {"objects": entries}
    if waivers := [w for w in draft.get("allow", []) if w not in old.get("allow", [])]:
        task["allow"] = old.get("allow", []) + waivers
    return task


def _overlaid(under: Json, over: Json) -> Json:
    both = (key for key in ("checks", "tolerance") if key in under and key in over)
    return under | over | {key: under[key] | over[key] for key in both}
