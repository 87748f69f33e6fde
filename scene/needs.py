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
    BAKE = auto()
    """Its path is a folder."""


@dataclass(frozen=True, slots=True)
class Need:
    kind: Kind
    written: str
    """The path as Blender shows it."""
    path: str
    lost: str = ""
    """The data-block that Blender could not load from this library."""
    files: str = ""
    """For a bake, a pattern that some file in the folder must fit."""

    @property
    def name(self) -> str:
        return os.path.basename(self.path)


Needs = frozenset[Need]
NO_NEEDS: Needs = frozenset()


class Disk:
    """Looks each path up once, so it serves one evaluation."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, str], bool] = {}

    def has(self, need: Need) -> bool:
        if (key := (need.path, need.files)) not in self._found:
            self._found[key] = _is_there(need)
        return self._found[key]


def _is_there(need: Need) -> bool:
    if need.kind == Kind.BAKE:
        return any(iglob(need.files, root_dir=need.path))
    if need.kind == Kind.POINT_CACHE:
        return any(iglob(f"{escape(need.path)}*.bphys"))
    return os.path.isfile(need.path)
