"""A report arranged as the rows of the two lists."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..report.finding import Finding


@dataclass(slots=True)
class Row:
    """An object, or one of its findings."""

    name: str
    """The object's name in the report."""
    targets: tuple[str, ...]
    depth: int = 0
    finding: Finding | None = None
    group: Sequence[Finding] = ()
    """The findings listed under this row."""
    measured: Mapping[str, Any] | None = None

    @property
    def identity(self) -> tuple[str | None, ...]:
        """The same from one evaluation to the next."""
        if self.finding is None:
            return (self.name,)
        return self.name, self.finding.check, self.finding.cause, self.finding.other


@dataclass
class Listing:
    rows: list[Row] = field(default_factory=list)
    index: int = 0

    @property
    def active(self) -> Row | None:
        return self.rows[self.index] if 0 <= self.index < len(self.rows) else None

    def replace(self, rows: list[Row]) -> None:
        """Stay on the same row if it is still there, or else go to the first finding."""
        wanted = self.active.identity if self.active else None
        first = next((i for i, row in enumerate(rows) if not row.group), 0)
        self.index = next((i for i, row in enumerate(rows) if row.identity == wanted), first)
        self.rows = rows


def failure_rows(findings: Iterable[Finding]) -> list[Row]:
    """A row per object, followed by its findings. The report's order puts the worst first."""
    groups: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        groups[finding.object].append(finding)
    rows = []
    for name, group in groups.items():
        own = any(name in finding.targets for finding in group)
        rows.append(Row(name, (name,) if own else group[0].targets, group=group))
        rows.extend(Row(name, finding.targets, 1, finding) for finding in group)
    return rows


def hierarchy_rows(objects: Sequence[Mapping[str, Any]]) -> list[Row]:
    """Each object, followed by its descendants."""
    names = {measured["name"] for measured in objects}
    children = defaultdict(list)
    for measured in sorted(objects, key=lambda item: item["name"].casefold(), reverse=True):
        children[measured["parent"] if measured["parent"] in names else None].append(measured)
    rows = []
    pending = [(measured, 0) for measured in children.pop(None, [])]
    while pending:
        measured, depth = pending.pop()
        name = measured["name"]
        rows.append(Row(name, (name,), depth, measured=measured))
        pending.extend((child, depth + 1) for child in children.pop(name, []))
    return rows
