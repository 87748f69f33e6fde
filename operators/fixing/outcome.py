"""What the last fix did and left, for the status bar and the panel."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from ...common.text import Phrase, Series

if TYPE_CHECKING:
    from ...report.finding import Finding
    from ..result import Result

Key = tuple[str, str, str | None, str]


def key_of(finding: Finding) -> Key:
    """The same while a fault lasts, though a mesh's first cause or the nearest parent changes."""
    if finding.check == "overlap":
        first, second = sorted([finding.object, finding.other or ""])
        return finding.check, first, second, ""
    relation = finding.cause.replace("astray", "on") if finding.check == "relation" else ""
    return finding.check, finding.object, None, relation


@dataclass
class Outcome:
    done: list[Phrase] = field(default_factory=list)
    caused: list[Phrase] = field(default_factory=list)
    """Faults that weren't there before."""
    left: list[Phrase] = field(default_factory=list)
    reasons: dict[Key, Phrase | str] = field(default_factory=dict)
    """Why a finding's fix was not made."""

    @property
    def summary(self) -> Phrase:
        return Series([*self.done, *self.caused, *self.left], ". ")


outcomes: WeakKeyDictionary[Result, Outcome] = WeakKeyDictionary()
"""By the result that followed, so that it goes when the result does."""
