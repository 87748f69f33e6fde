"""Bodies: the objects that together answer to one entry."""

from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..geometry.arrays import Array
from .model import Entry
from .names import Fit, NameIndex

WHOLE_SCENE = "Scene"
SHOWN = "SHOWN"
"""A kind, beside Blender's types: what an entry with no type asks for."""
GEOMETRY = "GEOMETRY"
"""A kind: has, or should have, a shape."""
LOST = "LOST"
"""A kind: its library is missing, so it might be anything."""


@dataclass(frozen=True, slots=True)
class Body:
    name: str
    root: int | None
    """The matched object. A collection or a whole scene may have none."""
    members: tuple[int, ...]

    def is_same(self, other: "Body") -> bool:
        """Its members may still change while matching goes on."""
        return self.root == other.root and self.name == other.name


@dataclass
class Cast:
    """The scene, as far as matching needs it."""

    names: Sequence[str]
    parents: Sequence[int]
    kinds: Sequence[frozenset[str]]
    centres: Array
    collections: Mapping[str, Sequence[int]]

    @cached_property
    def index(self) -> NameIndex:
        return NameIndex(self.names)

    @cached_property
    def children(self) -> dict[int, list[int]]:
        """The objects with no parent are under -1."""
        children: dict[int, list[int]] = {}
        for child, parent in enumerate(self.parents):
            children.setdefault(parent, []).append(child)
        return children

    def family(self, tops: Sequence[int], stop_at: Container[int]) -> list[int]:
        """These objects and their descendants, short of the ones to stop at."""
        members, seen = list(tops), set(tops)
        for member in members:
            children = self.children.get(member, ())
            members += [c for c in children if c not in stop_at and c not in seen]
        return members

    def ancestors(self, obj: int) -> Iterator[int]:
        while (obj := self.parents[obj]) >= 0:
            yield obj

    def tops(self, members: Collection[int]) -> list[int]:
        """Those with no ancestor among the others."""
        return [m for m in members if not any(a in members for a in self.ancestors(m))]

    def suits(self, members: Sequence[int], entry: Entry) -> bool:
        wanted = entry.type or SHOWN
        return any(wanted in self.kinds[i] or LOST in self.kinds[i] for i in members)

    def group(self, name: str, members: Sequence[int]) -> Body:
        """A body with no matched object, unless one of them holds all the others."""
        tops = self.tops(set(members))
        return Body(name, tops[0] if len(tops) == 1 else None, tuple(members))


@dataclass
class Match:
    bodies: dict[Entry, list[Body]] = field(default_factory=dict)
    fits: dict[Body, Fit] = field(default_factory=dict)
    surplus: dict[Entry, list[Body]] = field(default_factory=dict)
    """Bodies past an entry's count. They are not judged against it."""
    unsuited: dict[Entry, list[int]] = field(default_factory=dict)
    """Objects with an entry's name, but not its type."""

    @cached_property
    def owners(self) -> dict[int, tuple[Entry, Body]]:
        """By object, for those in a body."""
        return {
            member: (entry, body)
            for entry, bodies in self.bodies.items()
            for body in bodies
            for member in body.members
        }
