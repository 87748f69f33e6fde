"""A report arranged as the rows of the two lists."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..common.stems import FEWEST_FOLDED, stem

if TYPE_CHECKING:
    from ..report.finding import Finding


@dataclass(slots=True)
class Row:
    """An object, one of its findings, or a fold of like objects."""

    name: str
    """The object's name in the report, or the stem of a fold's names."""
    targets: tuple[str, ...]
    depth: int = 0
    finding: Finding | None = None
    group: Sequence[Finding] = ()
    """The findings listed under this row."""
    measured: Mapping[str, Any] | None = None
    members: Sequence[Row] = ()
    """The objects of a fold."""

    def identity(self, rename: Callable[[str], str] = str) -> tuple[str | None, ...]:
        """The same from one evaluation to the next."""
        if self.members:
            return self.name, self.group[0].severity
        if (finding := self.finding) is None:
            return (rename(self.name),)
        other = finding.other and rename(finding.other)
        return rename(self.name), finding.check, finding.cause, other


@dataclass
class Listing:
    rows: list[Row] = field(default_factory=list)
    """Those on show."""
    index: int = 0
    resized: Callable[[int], None] = lambda _length: None
    _outline: list[Row] = field(default_factory=list)
    _opened: set[object] = field(default_factory=set)

    @property
    def active(self) -> Row | None:
        return self.rows[self.index] if 0 <= self.index < len(self.rows) else None

    def is_open(self, fold: Row) -> bool:
        return fold.identity() in self._opened

    def replace(self, outline: list[Row], rename: Callable[[str], str] = str) -> None:
        """Stay on the same row if it is still there, or else on the finding that took its place."""
        active, self._outline = self.active, outline
        self._lay_out()
        if active:
            wanted = active.identity(rename)
            for index, row in enumerate(self.rows):
                if row.name == wanted[0] and row.identity() == wanted:
                    self.index = index
                    return
        start = max(0, min(self.index, len(self.rows) - 1)) if active else 0
        ahead = range(start, len(self.rows))
        self.index = next((i for i in ahead if self.rows[i].members or not self.rows[i].group), 0)

    def toggle(self, index: int) -> None:
        """Open or close the fold at this position."""
        if not (0 <= index < len(self.rows) and self.rows[index].members):
            return
        before = len(self.rows)
        self._opened ^= {self.rows[index].identity()}
        self._lay_out()
        if self.index > index:
            self.index = max(index, self.index + len(self.rows) - before)

    def step(self, direction: int) -> Row | None:
        """Go to the next (1) or previous (-1) finding, round the ends and into folds."""
        if not any(row.group for row in self._outline):
            return None
        if (row := self.active) and row.members and direction > 0 and not self.is_open(row):
            self.toggle(self.index)
        while True:
            self.index = (self.index + direction) % len(self.rows)
            row = self.rows[self.index]
            if row.finding:
                return row
            if row.members and not self.is_open(row):
                before = len(self.rows)
                self.toggle(self.index)
                if direction < 0:
                    self.index += len(self.rows) - before + 1

    def _lay_out(self) -> None:
        self.rows = list(self._unfolded(self._outline))
        self.resized(len(self.rows))

    def _unfolded(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            yield row
            if not row.members:
                yield from (Row(row.name, f.targets, row.depth + 1, f) for f in row.group)
            elif self.is_open(row):
                yield from self._unfolded(row.members)


def failure_rows(findings: Iterable[Finding]) -> list[Row]:
    """A row per object, or per fold of like objects. The report's order puts the worst first."""
    groups: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        groups[finding.object].append(finding)
    alike: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for name, group in groups.items():
        own = any(name in finding.targets for finding in group)
        row = Row(name, (name,) if own else group[0].targets, group=group)
        alike[stem(name), group[0].severity].append(row)
    rows = []
    for (name, _severity), members in alike.items():
        rows += members if len(members) < FEWEST_FOLDED else [_fold(name, members)]
    return rows


def _fold(name: str, members: list[Row]) -> Row:
    for member in members:
        member.depth = 1
    targets = dict.fromkeys(target for member in members for target in member.targets)
    group = [finding for member in members for finding in member.group]
    return Row(name, tuple(targets), group=group, members=members)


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
