"""Compares image files: two of them, or two folders view by view."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from ..common.errors import SceneCheckError
from ..common.store import make_folder
from ..common.text import Text
from ..scene.formats import cannot_open
from .distances import difference, photometric_loss
from .result import Comparison, ViewDistance
from .views import chosen

IMAGE_ENDINGS = ".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tga", ".tif", ".tiff"
PICTURE_FOLDERS = "goal", "current", "difference"
NO_SURFACES = Text("Chamfer distance needs two scenes; images have no surfaces")


def is_image_name(path: str) -> bool:
    return Path(path).suffix.lower() in IMAGE_ENDINGS


def images_in(paths: Iterable[str]) -> dict[str, str]:
    """Each view's file. A folder stands for the images in it."""
    found: dict[str, str] = {}
    for file in (file for path in paths for file in _listed(path)):
        if (earlier := found.setdefault(Path(file).stem.casefold(), file)) != file:
            raise SceneCheckError(Text("{a} and {b} are the same view", a=earlier, b=file))
    return found


def _listed(path: str) -> list[str]:
    try:
        names = os.listdir(path) if os.path.isdir(path) else None
    except OSError as error:
        raise cannot_open(path, error.strerror) from None
    if names is None:
        return [path]
    names = [name for name in names if is_image_name(name) and not name.startswith(".")]
    names.sort(key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(9), name.casefold()))
    return [os.path.join(path, name) for name in names]


def goal_images(paths: Collection[str]) -> dict[str, str]:
    if not (found := images_in(paths)):
        raise SceneCheckError(Text("There is no image in {path}", path=", ".join(paths)))
    return found


def compare_images(
    candidate: str, goal: str, hidden: Collection[str | int] = (), out: Path | None = None
) -> Comparison:
    """Two files, or two folders in which a view has one name."""
    wanted = goal_images([goal])
    made = images_in([candidate]) if os.path.isdir(goal) else dict.fromkeys(wanted, candidate)
    marked = chosen(dict.fromkeys(wanted | made, ""), hidden)
    views = [
        ViewDistance(name, wanted.get(name), made.get(name), hidden=name in marked)
        for name in wanted | made
    ]
    for view in views:
        measure(view, out)
    return Comparison(views, reasons={"cd": NO_SURFACES})


def measure(view: ViewDistance, out: Path | None) -> None:
    """Sets the view's loss. With `out`, its three pictures are then those in that folder."""
    from .images import read_image, write_image  # here, so that the rest loads before Blender

    if not (view.current and view.goal):
        return
    current, goal = read_image(view.current), read_image(view.goal)
    view.pl = photometric_loss(current, goal, (view.current, view.goal))
    if out:
        for kind, rgb in zip(
            PICTURE_FOLDERS, (goal, current, difference(current, goal)), strict=True
        ):
            path = str(make_folder(out / kind) / f"{view.name}.png")
            write_image(path, rgb)
            setattr(view, kind, path)
