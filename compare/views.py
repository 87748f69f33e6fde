"""Fair views: the cameras and render settings that both sides of a comparison are seen with.

Plain data, which loads without Blender and on Python 3.10. `rendering.read_views` makes it.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from ..common.errors import SceneCheckError
from ..common.text import Series, Text

Settings = dict[str, dict[str, Any]]
"""Blender's properties, by the path to their owner: {"cycles": {"seed": 0}}."""
Resolution = int | tuple[int, int]
"""Width and height, or the longer side of a picture that keeps its shape."""

SMALLEST_SIDE, LARGEST_SIDE = 4, 8192
MOST_SAMPLES = 2**16
DEVICES = ("CPU", "CUDA", "OPTIX", "HIP", "ONEAPI", "METAL")


@dataclass(frozen=True)
class View:
    name: str
    """`render1`, `render2`..."""
    camera: str
    """The name of the goal's camera, or of the direction that it was framed from."""
    matrix: list[list[float]]
    """Camera to world, in the goal's Blender units."""
    lens: Settings = field(default_factory=dict)
    """Of the camera's data. Its own properties are under ""."""
    hidden: bool = False

    @property
    def file(self) -> str:
        return f"{self.name}.png"


@dataclass(frozen=True)
class Views:
    views: tuple[View, ...]
    size: tuple[int, int]
    samples: int
    frame: int = 1
    unit: float = 1.0
    """Metres in one of the goal's Blender units."""
    studio: bool = False
    """For want of light, a standard one replaces the lamps and the world on both sides."""
    settings: Settings = field(default_factory=dict)

    def with_options(
        self, samples: int | None = None, resolution: Resolution | None = None
    ) -> Views:
        if isinstance(resolution, int):
            scale = resolution / max(self.size)
            width, height = (max(round(side * scale), SMALLEST_SIDE) for side in self.size)
            resolution = width, height
        return replace(self, samples=samples or self.samples, size=resolution or self.size)

    def hiding(self, names: Collection[str | int]) -> Views:
        marked = chosen({view.name: view.camera for view in self.views}, names)
        return replace(self, views=tuple(replace(v, hidden=v.name in marked) for v in self.views))

    def summary(self) -> dict[str, Any]:
        return {"samples": self.samples, "resolution": list(self.size), "frame": self.frame}

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @staticmethod
    def from_json(data: Mapping[str, Any]) -> Views:
        views = tuple(View(**view) for view in data["views"])
        return Views(**{**data, "views": views, "size": tuple(data["size"])})


def chosen(cameras: Mapping[str, str], names: Collection[str | int]) -> set[str]:
    """The views meant by `render3`, `render3.png`, `3` or a camera's name, in any letter case."""
    found = set()
    for name in names:
        typed = str(name).strip().casefold()
        spellings = typed, typed.removesuffix(".png"), f"render{typed}"
        meant = [view for view in cameras if view.casefold() in spellings]
        meant = meant or [view for view, camera in cameras.items() if camera.casefold() == typed]
        if not meant:
            known = Series([f"{v} ({camera})" if camera else v for v, camera in cameras.items()])
            text = Text('There is no view "{name}"; there are {views}', name=name, views=known)
            raise SceneCheckError(text)
        found.update(meant)
    return found
