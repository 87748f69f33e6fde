"""A file that the scene needs, and whether it is there."""

import os
from dataclasses import dataclass
from enum import Enum, auto
from glob import escape, iglob


class Kind(Enum):
    LIBRARY = auto()
    IMAGE = auto()
    FONT = auto()
    CACHE = auto()
    POINT_CACHE = auto()
    """Its path is what the names of its files start with."""
    FILE = auto()


@dataclass(frozen=True, slots=True)
class Need:
    kind: Kind
    written: str
    """The path as Blender shows it."""
    path: str
    lost: str = ""
    """The data-block that Blender could not load from this library."""

    @property
    def name(self) -> str:
        return os.path.basename(self.path)


Needs = frozenset[Need]
NO_NEEDS: Needs = frozenset()


class Disk:
    """Looks each path up once, so it serves one evaluation."""

    def __init__(self) -> None:
        self._found: dict[str, bool] = {}

    def has(self, need: Need) -> bool:
        if need.path not in self._found:
            self._found[need.path] = (
                any(iglob(f"{escape(need.path)}*.bphys"))
                if need.kind == Kind.POINT_CACHE
                else os.path.isfile(need.path)
            )
        return self._found[need.path]
