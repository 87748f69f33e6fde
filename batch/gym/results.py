"""What scoring found for each script and each task."""

from dataclasses import dataclass, field
from pathlib import Path

from .model import START, Instance

MEASURES = {
    "pl": "PL",
    "pl_shown": "PL, shown views",
    "pl_hidden": "PL, hidden views",
    "n_clip": "N-CLIP",
    "n_clip_shown": "N-CLIP, shown views",
    "n_clip_hidden": "N-CLIP, hidden views",
    "cd": "Chamfer",
}
Distances = dict[str, float | None]


@dataclass(frozen=True)
class Candidate:
    """A proposal or the start script."""

    name: str
    script: Path
    failure: str | None = None
    detail: str = ""
    images: dict[str, Path] = field(default_factory=dict)
    """By file name, as is `views`."""
    views: dict[str, Distances] = field(default_factory=dict)
    distances: Distances = field(default_factory=dict)
    """By the keys of MEASURES."""


@dataclass(frozen=True)
class Result:
    instance: Instance
    folder: str
    problem: str = ""
    """Why it could not be scored."""
    goal_images: dict[str, Path] = field(default_factory=dict)
    hidden: tuple[str, ...] = ()
    candidates: tuple[Candidate, ...] = ()
    """`start` comes first."""

    @property
    def ran(self) -> list[Candidate]:
        return [candidate for candidate in self.candidates if not candidate.failure]

    @property
    def executable(self) -> int:
        return sum(candidate.name != START for candidate in self.ran)

    @property
    def start(self) -> Candidate | None:
        return self._named(START)

    @property
    def selected(self) -> Candidate | None:
        return self._named(self.instance.selected)

    def best(self, measure: str) -> Candidate | None:
        """The oracle's choice. `start` wins a tie, since then no edit did any good."""
        measured = [c for c in self.ran if c.distances[measure] is not None]
        return min(measured, key=lambda c: c.distances[measure] or 0, default=None)

    def improved(self, candidate: Candidate | None, measure: str) -> bool:
        new, old = value(candidate, measure), value(self.start, measure)
        return new is not None and old is not None and new < old

    def _named(self, name: str | None) -> Candidate | None:
        return next((candidate for candidate in self.ran if candidate.name == name), None)


def value(candidate: Candidate | None, measure: str) -> float | None:
    return candidate.distances.get(measure) if candidate else None


def by_category(results: list[Result]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(result.instance.category, []).append(result)
    return groups
