"""Changes to one task's JSON."""

from copy import deepcopy
from typing import Any

from .document import Json
from .model import NAMED_RELATIONS, Entry, Task
from .names import NameIndex, is_called

_MEASURED = {
    *("name", "type", "count", "dimensions", "location", "locations", "rotation"),
    *("parent", "on", "materials", "light"),
}
_POINTING = {key: key for key in ("parent", *NAMED_RELATIONS)}
_POINTING |= {"distance": "distance.to", "offset": "offset.from"}
"""For each key that names an entry, where the name stands."""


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
        for key, place in _POINTING.items():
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


def pointers(spec: Json) -> list[str]:
    """The names of the entries that this one speaks of."""
    names = [value_at(spec, place) for place in _POINTING.values()]
    return [*filter(None, names), *as_list(spec.get("may_overlap", []))]


def renewed(old: Json, draft: Json) -> Json | None:
    """The old task with the draft's entries, and all of its own that a scene can't tell.

    None if some of that would be lost, as the entry that it belongs to or speaks of is gone.
    """
    earlier, specs = old.get("objects", []), draft["objects"]
    forebears = _forebears(earlier, specs)
    entries = [
        _inheriting(s, earlier[forebears[i]]) if i in forebears else s for i, s in enumerate(specs)
    ]
    kept = set(forebears.values())
    if any(_is_written_by_hand(spec) for i, spec in enumerate(earlier) if i not in kept):
        return None
    listed = NameIndex([name for spec in entries for name in _names(spec)])
    for spec in entries:
        if names := [name for name in as_list(spec.get("may_overlap", [])) if listed.find(name)]:
            spec["may_overlap"] = names
        else:
            spec.pop("may_overlap", None)
        if not all(map(listed.find, pointers(spec))):
            return None
    task = _overlaid(draft, old)
    task = {key: task[key] for key in (*old, *draft)} | {"objects": entries}
    if waivers := [w for w in draft.get("allow", []) if w not in old.get("allow", [])]:
        task["allow"] = old.get("allow", []) + waivers
    return task


def _names(spec: Json) -> list[str]:
    return [*as_list(spec.get("name", [])), *as_list(spec.get("aliases", []))]


def _forebears(earlier: list[Json], specs: list[Json]) -> dict[int, int]:
    """For a draft's entry, the old one whose name or alias fits it best.

    Only one with a count passes to several, and then only to entries of single objects.
    """
    index = NameIndex([spec["name"] for spec in specs])
    fits = (
        (fit, old, new)
        for old, spec in enumerate(earlier)
        if not _forbids(spec)
        for name in _names(spec)
        for new, fit in index.find(name).items()
    )
    found: dict[int, int] = {}
    used = set()
    for _, old, new in sorted(fits):
        is_free = old not in used or (
            earlier[old].get("count", 1) != 1 and "location" in specs[new]
        )
        if is_free and new not in found:
            found[new] = old
            used.add(old)
    return found


def _inheriting(spec: Json, before: Json) -> Json:
    entry = _overlaid(spec, {key: value for key, value in before.items() if key not in _MEASURED})
    for name in as_list(spec.get("may_overlap", [])):
        add_name(entry, "may_overlap", name)
    if "name" in before and not is_called(spec["name"], before["name"]):
        add_name(entry, "aliases", before["name"])
    return entry


def _forbids(spec: Json) -> bool:
    return spec.get("count") in (0, {"max": 0}, {"min": 0, "max": 0})


def _is_written_by_hand(spec: Json) -> bool:
    return _forbids(spec) or not spec.keys() <= _MEASURED | {"may_overlap", "checks"}


def _overlaid(under: Json, over: Json) -> Json:
    both = (key for key in ("checks", "tolerance") if key in under and key in over)
    return under | over | {key: under[key] | over[key] for key in both}
