"""What a comparison found. Loads without Blender."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from statistics import fmean
from typing import Any

from ..common.text import Phrase, Text, some
from .clip import n_clip
from .distances import ObjectDistance

OF_VIEWS = "pl", "n_clip"


@dataclass
class ViewDistance:
    name: str
    goal: str | None
    """The picture's path, as are the next two. None if that side lacks the view."""
    current: str | None
    difference: str | None = None
    camera: str = ""
    hidden: bool = False
    pl: float | None = None
    n_clip: float | None = None

    def to_dict(self) -> dict[str, Any]:
        missing = None if self.goal and self.current else "candidate" if self.goal else "goal"
        own = {"name": self.name, "camera": self.camera or None, "missing_from": missing}
        return own | {"pl": self.pl, "n_clip": self.n_clip}


@dataclass
class Comparison:
    views: list[ViewDistance]
    """The hidden ones too."""
    cd: float | None = None
    objects: list[ObjectDistance] = field(default_factory=list)
    """The most off first."""
    settings: dict[str, Any] = field(default_factory=dict)
    """The sample counts and the size that were used."""
    reasons: dict[str, Phrase] = field(default_factory=dict)
    """For each distance that is None, why."""
    files: list[str] = field(default_factory=list)
    """The goal's files, and those that it reads."""
    keeper: object = field(default=None, repr=False, compare=False)
    """Pictures in a temporary folder last as long as this does."""

    def __post_init__(self) -> None:
        if lacking := [view.name for view in self.views if not view.current]:
            text = Text("The candidate has no picture for {views}", views=some(lacking))
            self.reasons |= dict.fromkeys(OF_VIEWS, text)

    def group(self, hidden: bool | None) -> list[ViewDistance]:
        """None stands for all views."""
        return [view for view in self.views if hidden in (view.hidden, None)]

    def mean(self, distance: str, hidden: bool | None = False) -> float | None:
        """Of `pl` or `n_clip`. Leaving a view out must not improve it, so then there is none."""
        values = [getattr(view, distance) for view in self.group(hidden) if view.goal]
        return fmean(values) if values and None not in values else None

    def add_n_clip(self, model: str | None) -> None:
        views = [view for view in self.views if view.goal and view.current]
        found = n_clip([(str(view.current), str(view.goal)) for view in views], model)
        for view, value in zip(views, found.values, strict=True):
            view.n_clip = value
        if found.reason:
            self.reasons["n_clip"] = found.reason

    def to_dict(self) -> dict[str, Any]:
        shown, hidden = (
            {distance: self.mean(distance, hidden) for distance in OF_VIEWS}
            | {"views": [view.to_dict() for view in self.group(hidden)]}
            for hidden in (False, True)
        )
        return shown | {
            "cd": self.cd,
            "hidden": hidden if hidden["views"] else None,
            "all_views": {distance: self.mean(distance, None) for distance in OF_VIEWS},
            "objects": [asdict(each) for each in self.objects],
            "settings": self.settings,
            "reasons": {distance: str(reason) for distance, reason in self.reasons.items()},
        }

    def pack(self) -> dict[str, Any]:
        """As JSON, for another process."""
        reasons = {distance: pack_text(reason) for distance, reason in self.reasons.items()}
        return asdict(self) | {"reasons": reasons}

    @staticmethod
    def unpack(data: Mapping[str, Any]) -> Comparison:
        nested = {
            "views": [ViewDistance(**view) for view in data["views"]],
            "objects": [ObjectDistance(**each) for each in data["objects"]],
            "reasons": {key: unpack_text(text) for key, text in data["reasons"].items()},
        }
        return Comparison(**{**data, **nested})


def pack_text(text: object) -> Any:
    """With its template, so that the panel can still translate it."""
    if not isinstance(text, Text):
        return str(text)
    return [text.template, {key: pack_text(value) for key, value in text.values.items()}]


def unpack_text(packed: str | list[Any]) -> Any:
    if isinstance(packed, str):
        return packed
    return Text(packed[0], **{key: unpack_text(value) for key, value in packed[1].items()})
