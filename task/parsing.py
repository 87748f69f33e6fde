"""From one task's JSON to the model: units applied, references resolved."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any, TypeVar

from ..common.errors import SceneCheckError
from ..common.text import Text, some
from .goal import parse_goal
from .lengths import to_metres, to_ratio, unit_called
from .model import NAMED_RELATIONS, Axes, Entry, LightSpec, Range, Relation, Task, Tolerance
from .names import NameIndex
from .validation import Place, TaskError, unknown, validated

Json = dict[str, Any]
T = TypeVar("T")


def parse_task(
    source: Any, default_id: str, check_ids: Collection[str], folder: str | None = None
) -> Task:
    """`folder` is where the goal's paths start; by default, the working directory."""
    spec = validated(source)
    units = _at(["units"], unit_called, spec.get("units", "m"))
    reader = _Reader(units, check_ids)
    task = Task(
        task_id=str(spec.get("task_id", default_id)),
        prompt=spec.get("prompt", ""),
        family=spec.get("family"),
        units=units,
        tolerance=reader.tolerance(spec, Tolerance(), []),
        checks=reader.checks(spec, []),
        allowed=frozenset(reader.allowed(spec)),
        goal=parse_goal(spec["goal"], folder) if "goal" in spec else None,
        source=source,
    )
    entries = tuple(reader.entry(item, i, task) for i, item in enumerate(spec.get("objects", ())))
    return replace(task, entries=entries, named=_resolve_references(entries))


def _at(place: Place, convert: Callable[..., T], *arguments: Any) -> T:
    try:
        return convert(*arguments)
    except SceneCheckError as error:
        raise TaskError(place, error.text) from None


def _listed(value: str | list[str]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)


def _range(low: float, high: float, place: Place) -> Range:
    if low > high:
        raise TaskError(place, Text("min is more than max"))
    return Range(low, high)


def _number_range(value: Json, place: Place) -> Range:
    return _range(value.get("min", 0), value.get("max", math.inf), place)


def _light(spec: Json, place: Place) -> LightSpec:
    energy = spec.get("energy")
    return LightSpec(
        type=spec.get("type"),
        energy=_number_range(energy, [*place, "energy"]) if isinstance(energy, dict) else energy,
        color=tuple(spec["color"]) if "color" in spec else None,
    )


@dataclass
class _Reader:
    units: str
    check_ids: Collection[str]

    def coordinate(self, value: float | str, place: Place) -> float:
        return _at(place, to_metres, value, self.units)

    def size(self, value: float | str, place: Place) -> float:
        if (metres := self.coordinate(value, place)) < 0:
            raise TaskError(place, Text("{value} is negative", value=value))
        return metres

    def axes(self, spec: Json, key: str, place: Place) -> Axes | None:
        if spec.get(key) is None:
            return None
        read = self.size if key == "dimensions" else self.coordinate
        return tuple(
            None if value is None else read(value, [*place, key, axis])
            for axis, value in enumerate(spec[key])
        )

    def locations(self, spec: Json, place: Place) -> Iterator[tuple[float, ...]]:
        if "locations" in spec and spec.get("location"):
            raise TaskError(place, Text("give location or locations, not both"))
        for index, point in enumerate(spec.get("locations", ())):
            yield tuple(self.coordinate(value, [*place, "locations", index]) for value in point)

    def tolerance(self, spec: Json, inherited: Tolerance, place: Place) -> Tolerance:
        own = dict(spec.get("tolerance", {}))
        for key, value in own.items():
            here = [*place, "tolerance", key]
            if key in ("dimensions", "scale"):
                own[key] = _at(here, to_ratio, value)
            elif key in ("location", "contact"):
                own[key] = self.size(value, here)
        return replace(inherited, **own) if own else inherited

    def checks(self, spec: Json, place: Place) -> dict[str, str]:
        checks: dict[str, str] = spec.get("checks", {})
        for check in checks:
            if check not in self.check_ids:
                raise unknown(check, self.check_ids, [*place, "checks"])
        return checks

    def allowed(self, spec: Json) -> Iterator[tuple[str, str, str | None]]:
        for index, waiver in enumerate(spec.get("allow", ())):
            if waiver["check"] not in self.check_ids:
                raise unknown(waiver["check"], self.check_ids, ["allow", index, "check"])
            yield waiver["object"], waiver["check"], waiver.get("other")

    def relations(self, spec: Json, place: Place) -> Iterator[Relation]:
        yield from (Relation(kind, spec[kind]) for kind in NAMED_RELATIONS if kind in spec)
        if distance := spec.get("distance"):
            here = [*place, "distance"]
            if len(distance) == 1:
                raise TaskError(here, Text("give min, max or both"))
            low = self.size(distance.get("min", 0), [*here, "min"])
            high = self.size(distance["max"], [*here, "max"]) if "max" in distance else math.inf
            yield Relation("distance", distance["to"], distance=_range(low, high, here))
        if offset := spec.get("offset"):
            by = self.axes(offset, "by", [*place, "offset"])
            yield Relation("offset", offset["from"], offset=by or ())

    def entry(self, spec: Json, index: int, task: Task) -> Entry:
        place: Place = ["objects", index]
        names = (*_listed(spec.get("name", [])), *_listed(spec.get("aliases", [])))
        kind = spec.get("type", "LIGHT" if "light" in spec else None)
        count = spec.get("count", len(spec.get("locations", ())) or 1)
        if not isinstance(count, dict):
            count = {"min": count, "max": count}
        return Entry(
            index=index,
            label=names[0] if names else f"objects[{index}]",
            names=names,
            parts=_listed(spec.get("parts", [])),
            type=kind,
            count=_number_range(count, [*place, "count"]),
            count_given="count" in spec,
            dimensions=self.axes(spec, "dimensions", place),
            location=self.axes(spec, "location", place),
            locations=tuple(self.locations(spec, place)),
            rotation=tuple(spec["rotation"]) if spec.get("rotation") else None,
            parent_given="parent" in spec,
            parent=spec.get("parent"),
            materials=_listed(spec.get("materials", [])),
            procedural=spec.get("procedural", False),
            light=_light(spec["light"], [*place, "light"]) if "light" in spec else None,
            max_faces=spec.get("max_faces"),
            relations=tuple(self.relations(spec, place)),
            may_overlap=_listed(spec.get("may_overlap", [])),
            tolerance=self.tolerance(spec, task.tolerance, place),
            checks={**task.checks, **self.checks(spec, place)},
        )


def _references(entry: Entry) -> Iterator[tuple[str, str]]:
    if entry.parent:
        yield "parent", entry.parent
    yield from ((relation.kind, relation.target) for relation in entry.relations)
    yield from (("may_overlap", name) for name in entry.may_overlap)


def _resolve_references(entries: Sequence[Entry]) -> dict[str, tuple[Entry, ...]]:
    owners = [entry for entry in entries for _ in entry.names]
    index = NameIndex([name for entry in entries for name in entry.names])
    named: dict[str, tuple[Entry, ...]] = {}
    for entry in entries:
        for key, name in _references(entry):
            place: Place = ["objects", entry.index, key]
            if name not in named:
                named[name] = tuple(dict.fromkeys(owners[i] for i in _best(index, name, place)))
            if key != "may_overlap" and named[name] == (entry,) and entry.count.max == 1:
                raise TaskError(place, Text('"{name}" is this entry itself', name=name))
    return named


def _best(index: NameIndex, name: str, place: Place) -> list[int]:
    if not (fits := index.find(name)):
        nearest = some(get_close_matches(name, set(index.names), cutoff=0) or ["-"])
        text = Text('no entry is named "{name}"; nearest: {names}', name=name, names=nearest)
        raise TaskError(place, text)
    best = min(fits.values())
    return [i for i, fit in fits.items() if fit == best]
