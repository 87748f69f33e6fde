"""One entry with a `count` for like objects."""

from collections import defaultdict
from collections.abc import Collection

from ...common.stems import stem
from ...task.document import Json
from ...task.editing import pointers
from ...task.names import NameIndex, fold


def with_counts(source: Json, in_scene: NameIndex, apart: Collection[str]) -> list[Json]:
    """The draft's entries, with each family of numbered copies as one, if that asks no less.

    So its members must differ only in place, and nothing may name one of them, `apart` included.
    """
    entries = source["objects"]
    named = {*apart, *(name for spec in entries for name in pointers(spec))}
    named.update(name for waiver in source.get("allow", ()) for name in waiver.values())
    families: dict[str, list[Json]] = defaultdict(list)
    for spec in entries:
        families[fold(stem(spec["name"]))].append(spec)
    written = []
    for family in families.values():
        name, names = stem(family[0]["name"]), {spec["name"] for spec in family}
        if (
            len(family) > 1
            and "*" not in name
            and names.isdisjoint(named)
            and all(_is_like(spec, family[0]) for spec in family)
            and names == {in_scene.names[obj] for obj in in_scene.find(name)}
        ):
            places = [spec["location"] for spec in family]
            counted = {"name": name, "count": len(family)} | _shared(family[0])
            family = [counted | {"locations": places}]
        written += family
    return written


def _shared(spec: Json) -> Json:
    return {key: value for key, value in spec.items() if key not in ("name", "location")}


def _is_like(spec: Json, other: Json) -> bool:
    return None not in spec.get("location", [None]) and _shared(spec) == _shared(other)
