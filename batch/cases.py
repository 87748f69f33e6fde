"""All that is known of one task of a suite, and its row in the records."""

import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..common.store import digest
from ..task.model import Task
from ..task.tiers import UNKNOWN, Counts, Thresholds, Tiering, tier_of
from .outputs import Attempt
from .runs import FAILURE_TYPES, Row


@dataclass
class Case:
    task: Task
    name: str
    """The id, as it is safe in a file's name."""
    attempt: Attempt
    output_hash: str | None
    log_hash: str | None
    counts: Counts | None = None
    findings: list[dict[str, Any]] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)
    """The failures that are no finding, by type."""
    files: list[str] = field(default_factory=list)
    goal: dict[str, Any] | None = None
    """The distances to the task's goal."""
    notes: list[str] = field(default_factory=list)
    step: int | None = None
    log_excerpt: str | None = None
    log_holds_code: bool = False
    scene: Path | None = None
    """The file to preview. A script's scene is saved, since a second run might build another."""
    preview: Path | None = None

    def tiering(self, thresholds: Thresholds) -> Tiering:
        return tier_of(self.task, self.counts, thresholds)

    def failures(self) -> list[tuple[str, str]]:
        """The type and the message of each, the main one first."""
        found = [
            (f["failure_type"], f["message"]) for f in self.findings if f["severity"] == "error"
        ]
        return sorted([*self.problems.items(), *found], key=lambda f: FAILURE_TYPES.index(f[0]))

    def row(self, thresholds: Thresholds, folder: Path) -> Row:
        tiering, failures, attempt = self.tiering(thresholds), self.failures(), self.attempt
        is_counted = tiering.tier != UNKNOWN or self.counts is not None
        return {
            "task_id": self.task.task_id,
            "tier": tiering.tier,
            "object_count": tiering.counts.objects if is_counted else None,
            "material_count": tiering.counts.materials if is_counted else None,
            "light_count": tiering.counts.lights if is_counted else None,
            "status": "fail" if failures else "pass",
            "failure_type": failures[0][0] if failures else None,
            "first_error_step": self.step,
            "elapsed_sec": attempt.seconds,
            "blend_path": shown_path(attempt.output, folder),
            "log_path": shown_path(attempt.log, folder),
            "render_path": shown_path(self.preview, folder),
            "note": self._note(failures),
            "family": self.task.family,
            "prompt": self.task.prompt or None,
            "tier_source": tiering.source,
            "findings": self.findings,
            **({"goal": self.goal} if self.goal else {}),
            "log_excerpt": self.log_excerpt,
            "hashes": {
                "task": digest(self.task.source),
                "output": self.output_hash,
                "log": self.log_hash,
            },
        }

    def _note(self, failures: list[tuple[str, str]]) -> str | None:
        sentences = [message for _, message in failures[:1]]
        if others := Counter(kind for kind, _ in failures[1:]):
            sentences.append(f"Also: {', '.join(f'{kind} ({n})' for kind, n in others.items())}")
        if self.step is not None and not failures:
            sentences.append(f"Step {self.step} raised, but the output passed")
        sentences += *self.attempt.notes, *self.notes
        return ". ".join(sentence.removesuffix(".") for sentence in sentences) or None


def shown_path(path: Path | None, folder: Path) -> str | None:
    if path is None:
        return None
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else os.fspath(path)
