"""A BlenderGym run: tasks, and the scripts proposed for each. All paths are absolute."""

from dataclasses import dataclass
from pathlib import Path

CATEGORIES = "blendshape", "geometry", "lighting", "material", "placement"
START, GOAL = "start", "goal"


@dataclass(frozen=True)
class Proposal:
    name: str
    """Unique in its instance, and safe as a folder's name."""
    script: Path


@dataclass(frozen=True)
class Sources:
    """What the data set gives for one task."""

    blend: Path
    start: Path
    goal: Path


@dataclass(frozen=True)
class Instance:
    category: str
    id: str
    sources: Sources | None = None
    problem: str = ""
    """Why there are no sources."""
    proposals: tuple[Proposal, ...] = ()
    selected: str | None = None
    """A proposal's name, or `start`."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Run:
    name: str
    instances: tuple[Instance, ...]
    notices: tuple[str, ...] = ()
