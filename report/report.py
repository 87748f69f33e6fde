"""The result of one evaluation."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from ..task.tiers import Tiering
from .finding import FAILURE_TYPES, SEVERITIES, Finding, plain

FORMAT = 1


@dataclass
class Report:
    task_id: str
    tiering: Tiering
    findings: list[Finding]
    measure_objects: Callable[[], list[dict[str, Any]]]
    not_rendered: Sequence[str] = ()
    """The objects left out: disabled for render, or in an excluded collection."""
    scope: str = "scene"
    """`selection` if the findings are only those of some objects."""
    goal: dict[str, Any] | None = None
    """The distances to the task's goal, if it was compared."""

    def __post_init__(self) -> None:
        self.findings.sort(
            key=lambda finding: (
                SEVERITIES.index(finding.severity),
                FAILURE_TYPES.index(finding.failure_type),
                finding.object,
                finding.check,
                finding.other or "",
            )
        )

    @property
    def failure_type(self) -> str | None:
        return next((f.failure_type for f in self.findings if f.severity == "error"), None)

    @property
    def status(self) -> str:
        return "fail" if self.failure_type else "pass"

    @property
    def tier(self) -> str:
        return self.tiering.tier

    @cached_property
    def objects(self) -> list[dict[str, Any]]:
        """What was measured of each object, by name. Lengths are in metres."""
        return self.measure_objects()

    def count(self, severity: str) -> int:
        return sum(finding.severity == severity for finding in self.findings)

    def to_dict(self) -> dict[str, Any]:
        counts = self.tiering.counts
        return {
            "format": FORMAT,
            "task_id": self.task_id,
            "scope": self.scope,
            "status": self.status,
            "failure_type": self.failure_type,
            "tier": self.tier,
            "tier_source": self.tiering.source,
            "tier_thresholds": asdict(self.tiering.thresholds),
            "object_count": counts.objects,
            "material_count": counts.materials,
            "light_count": counts.lights,
            "objects": plain(self.objects),
            "not_rendered": list(self.not_rendered),
            **({"goal": self.goal} if self.goal else {}),
            "findings": [finding.to_dict() for finding in self.findings],
        }
