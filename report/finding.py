"""One fault of one object, and where to see it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..common.text import Phrase

SEVERITIES = ("error", "warning", "info")

# A report's main failure type is the first of these that has an error.
FAILURE_TYPES = (
    "no_output",
    "missing_object",
    "bad_geometry",
    "wrong_size",
    "misplaced",
    "wrong_hierarchy",
    "overlap",
    "lighting",
    "material",
    "missing_dependency",
    "goal_mismatch",
)

Domain = Literal["VERT", "EDGE", "FACE"]
Unit = Literal["", "length", "angle"]


@dataclass(frozen=True)
class Marks:
    """What the viewport draws for a finding, in world space and metres."""

    points: NDArray[Any] = field(default_factory=lambda: np.empty((0, 3)))
    lines: NDArray[Any] = field(default_factory=lambda: np.empty((0, 2, 3)))
    triangles: NDArray[Any] = field(default_factory=lambda: np.empty((0, 3, 3)))
    wanted_lines: NDArray[Any] = field(default_factory=lambda: np.empty((0, 2, 3)))
    """What the task asks for (a ghost box, a line to the parent), as against what is wrong."""


@dataclass(slots=True)
class Finding:
    object: str
    check: str
    severity: str
    failure_type: str
    text: Phrase
    advice: Phrase
    """How to fix it."""
    other: str | None = None
    expected: Any = None
    actual: Any = None
    unit: Unit = ""
    """Of `expected` and `actual`: metres, degrees, or none."""
    cause: str = ""
    """Which of the check's faults this is, such as `seams` or `holes`."""
    entry: int | None = None
    """Position of the task's entry that the object answers to."""
    targets: tuple[str, ...] = ()
    """The scene's objects to select. Empty when the object is missing."""
    elements: dict[Domain, NDArray[Any]] = field(default_factory=dict)
    """The offending elements of the object's own mesh, after modifiers."""
    marks: Callable[[], Marks] = Marks
    """Built on demand: most findings are never drawn."""

    @property
    def message(self) -> str:
        return str(self.text)

    def to_dict(self) -> dict[str, Any]:
        return {
            "object": self.object,
            "check": self.check,
            "severity": self.severity,
            "failure_type": self.failure_type,
            "other": self.other,
            "expected": plain(self.expected),
            "actual": plain(self.actual),
            "message": self.message,
        }


def plain(value: Any) -> Any:
    """The value as strict JSON holds it, without the noise of 32-bit floats."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return float(f"{round(value, 9):.7g}") + 0.0 if abs(value) < np.inf else None
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return value
