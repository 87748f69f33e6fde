"""An object's entry, key by key: what is expected beside what is there."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import bpy
import numpy as np

from ...checks.base.places import places_of
from ...common.stems import stem
from ...task.bodies import Body
from ...task.editing import value_at
from ...task.model import Entry
from ..result import Result
from .keys import KEYS, NESTED
from .measuring import current
from .typed import as_typed

_UNITS = {
    "KILOMETERS": "km",
    "CENTIMETERS": "cm",
    "MILLIMETERS": "mm",
    "MICROMETERS": "um",
    "MILES": "ft",
    "FEET": "ft",
    "INCHES": "in",
    "THOU": "in",
}


def scene_units(scene: bpy.types.Scene) -> str:
    """The task's unit that is nearest to the scene's."""
    units = scene.unit_settings
    if units.system == "NONE":
        return "m"
    return _UNITS.get(units.length_unit, "ft" if units.system == "IMPERIAL" else "m")


@dataclass(frozen=True)
class Line:
    key: str
    expected: Any
    """Lengths are in metres."""
    actual: Any
    fails: bool


class Sheet:
    def __init__(self, result: Result, obj: int) -> None:
        self.inspection, self.obj = result.inspection, obj
        self._findings = result.report.findings
        owner = self.inspection.match.owners.get(obj)
        self.entry: Entry | None = owner[0] if owner else None
        self.body = owner[1] if owner else Body(self.inspection.names[obj], obj, (obj,))
        surplus = self.inspection.match.surplus.items()
        spare = ((e, body) for e, bodies in surplus for body in bodies if obj in body.members)
        if not owner:
            self.entry, self.body = next(spare, (None, self.body))
        self.place = places_of(self.inspection, self.entry).get(self.body) if self.entry else None
        """Which of the entry's `locations` is this body's."""

    @cached_property
    def spec(self) -> Any:
        """The entry as it applies to this body: of `locations`, its own is the `location`."""
        spec = self.inspection.task.source["objects"][self.entry.index] if self.entry else {}
        own = {key: value for key, value in spec.items() if key != "locations"}
        return own if self.place is None else own | {"location": spec["locations"][self.place]}

    def current(self, key: str, units: str) -> Any:
        if key == "count" and self.entry:
            match = self.inspection.match
            return len(match.bodies[self.entry]) + len(match.surplus.get(self.entry, ()))
        if key == "name" and self.entry and self.current("count", units) > 1:
            return stem(self.body.name)
        with np.errstate(all="ignore"):
            return current(self.inspection, self.body, key, units)

    @cached_property
    def lines(self) -> list[Line]:
        keys = [
            step
            for key, value in self.spec.items()
            for step in ([f"{key}.{inner}" for inner in value] if key in NESTED else [key])
            if key != "meta"
        ]
        own = [
            finding
            for finding in self._findings
            if self.entry and finding.entry == self.entry.index and finding.severity != "info"
            if finding.object == self.body.name or finding.check == "presence"
        ]
        return [
            Line(key, self._expected(key), self.current(key, "m"), any(_fails(key, f) for f in own))
            for key in keys
        ]

    @cached_property
    def unused_keys(self) -> list[str]:
        used = {line.key for line in self.lines}
        lit = self.current("light.type", "m")
        return [key for key in KEYS if key not in used and (lit or not key.startswith("light"))]

    def _expected(self, key: str) -> Any:
        if key == "location" and self.entry and self.place is not None:
            return list(self.entry.locations[self.place])
        if key in ("dimensions", "location", "rotation"):
            return list(getattr(self.entry, key) or [None] * 3)
        if key in ("distance", "offset"):
            return as_typed(key, self.spec[key], self.inspection.task.units)
        return value_at(self.spec, key)


def _fails(key: str, finding: Any) -> bool:
    if finding.check == "relation":
        return key == finding.cause or (key, finding.cause) == ("on", "astray")
    if finding.check == "light":
        return key.startswith("light.") and key.removeprefix("light.") in (finding.expected or ())
    if finding.check == "material":
        return (key, finding.cause) in (("materials", "absent"), ("procedural", "image"))
    if finding.check == "presence":
        return key == ("name" if finding.cause == "words" else "count")
    return key == {"face_budget": "max_faces"}.get(finding.check, finding.check)


_last: WeakKeyDictionary[Result, tuple[int, Sheet | None]] = WeakKeyDictionary()


def sheet_of(result: Result, obj: bpy.types.Object) -> Sheet | None:
    """None if the evaluation didn't see the object. It is worked out once, not at each redraw."""
    uid = obj.session_uid
    if result not in _last or _last[result][0] != uid:
        objects = result.inspection.snapshot.objects
        index = next((i for i, item in enumerate(objects) if item.uid == uid), None)
        _last[result] = uid, None if index is None else Sheet(result, index)
    return _last[result][1]
