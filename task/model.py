"""A task after loading: every length in metres, every default filled in."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

Axes = tuple[float | None, ...]
"""X, Y and Z. None leaves that axis free."""

DIRECTIONS = ("above", "below", "left_of", "right_of", "in_front_of", "behind")
NAMED_RELATIONS = ("on", "inside", *DIRECTIONS, "facing")
BESIDE_BLEND = "//"
"""Starts a path that is relative to the open .blend file."""


@dataclass(frozen=True)
class Range:
    min: float = 0
    max: float = math.inf

    def __contains__(self, value: float) -> bool:
        return self.min <= value <= self.max

    def to_json(self) -> float | dict[str, float]:
        if self.min == self.max:
            return self.min
        return {"min": self.min} | ({"max": self.max} if self.max < math.inf else {})


@dataclass(frozen=True)
class Tolerance:
    dimensions: float = 0.05
    location: float = 0.02
    rotation: float = 5.0
    scale: float = 0.001
    contact: float | None = None
    """None: it follows the size of the bodies."""


@dataclass(frozen=True)
class LightSpec:
    type: str | None = None
    energy: float | Range | None = None
    color: tuple[float, ...] | None = None


@dataclass(frozen=True)
class Relation:
    kind: str
    """One of NAMED_RELATIONS, `distance` or `offset`."""
    target: str
    distance: Range = Range()
    offset: Axes = ()


@dataclass(frozen=True, eq=False)
class Entry:
    index: int
    label: str
    """Its name, or for an entry without one, its place in the task."""
    names: tuple[str, ...] = ()
    """The name, then the aliases."""
    parts: tuple[str, ...] = ()
    type: str | None = None
    count: Range = Range(1, 1)
    count_given: bool = False
    dimensions: Axes | None = None
    location: Axes | None = None
    locations: tuple[tuple[float, ...], ...] = ()
    """One for each of its bodies, in any order."""
    rotation: Axes | None = None
    parent_given: bool = False
    parent: str | None = None
    materials: tuple[str, ...] = ()
    procedural: bool = False
    light: LightSpec | None = None
    max_faces: int | None = None
    relations: tuple[Relation, ...] = ()
    may_overlap: tuple[str, ...] = ()
    tolerance: Tolerance = Tolerance()
    """The task's, with this entry's own on top."""
    checks: Mapping[str, str] = field(default_factory=dict)
    """The task's, with this entry's own on top."""


@dataclass(frozen=True)
class Goal:
    """A scene or images. Its paths are absolute, or start with BESIDE_BLEND."""

    scene: str | None = None
    images: tuple[str, ...] = ()
    """Files and folders."""
    cameras: str | None = None
    """The scene that has the images' cameras and settings."""
    hidden: tuple[str | int, ...] = ()
    samples: int | None = None
    resolution: int | tuple[int, int] | None = None
    limits: Mapping[str, float] = field(default_factory=dict)
    """By `pl`, `n_clip` and `cd`."""
    clip_model: str | None = None

    @property
    def files(self) -> list[str]:
        return [path for path in (self.scene, self.cameras, *self.images) if path]


@dataclass(frozen=True, eq=False)
class Task:
    task_id: str = ""
    prompt: str = ""
    family: str | None = None
    entries: tuple[Entry, ...] = ()
    units: str = "m"
    tolerance: Tolerance = Tolerance()
    checks: Mapping[str, str] = field(default_factory=dict)
    allowed: frozenset[tuple[str, str, str | None]] = frozenset()
    """Single findings that are waived: object, check, and the other object or None for any."""
    goal: Goal | None = None
    named: Mapping[str, tuple[Entry, ...]] = field(default_factory=dict)
    """For each name that an entry points at, the entries that it means."""
    source: Mapping[str, Any] = field(default_factory=dict)
    """The task as it was written."""
