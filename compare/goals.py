"""A goal scene's views, renders and surface samples, kept between runs by content hash."""

import glob
import os
import shutil
import tempfile
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import bpy

from ..common.store import Store, digest, file_digest, make_folder
from ..scene.formats import files_named_in, scene_format
from ..scene.opening import open_scene
from ..task.model import Goal
from .rendering import read_views, render_each
from .sampling import sample_surfaces
from .surfaces import SURFACES_FILE
from .views import Views

CACHE_VARIABLE = "SCENECHECK_CACHE"
CACHE_BYTES = 2**30


@dataclass(frozen=True)
class RenderedGoal:
    views: Views
    folder: Path
    """It holds each view's file, and SURFACES_FILE."""
    files: list[str]
    """The scene, and the files that it reads."""


def rendered_goal(
    scene: str, goal: Goal, studio: bool, device: str, spare: Path
) -> Generator[float, None, RenderedGoal]:
    """Yields the share done. It may replace the open scene.

    `studio` asks for the standard light even if the scene has its own. `spare` is used where the
    cache can't be written.
    """
    scene_format(scene)
    scene, root = os.path.abspath(scene), _cache_folder() or spare
    # Its folder counts, since the same bytes elsewhere would read other textures.
    content = file_digest(scene), os.path.dirname(scene)
    quality = goal.samples, goal.resolution
    key = digest(content, quality, studio, device, bpy.app.version_string, _code_digest())
    folder = make_folder(root / key)
    os.utime(folder)
    store = Store(folder)
    if known := store.get("goal"):
        return RenderedGoal(Views.from_json(known["views"]), folder, known["files"])
    yield 0
    open_scene(scene)
    views, files = read_views(*quality), sorted({scene, *_needed_by(scene)})
    views = replace(views, studio=views.studio or studio)
    made = [folder / SURFACES_FILE]
    sample_surfaces().save(made[0])
    for path in render_each(views, folder, device):
        yield len(made) / len(views.views)
        made.append(path)
    store.put("goal", {"views": views.to_json(), "files": files}, [*files, *made])
    _trim(root, folder)
    return RenderedGoal(views, folder, files)


def _needed_by(scene: str) -> list[str]:
    paths = [os.path.normpath(path) for path in bpy.utils.blend_paths(absolute=True) if path]
    tiled = (glob.escape(path).replace("<UDIM>", "*").replace("<UVTILE>", "*") for path in paths)
    tiles = [tile for pattern in tiled for tile in glob.glob(pattern)]
    return [*paths, *tiles, *files_named_in(Path(scene))]


def _code_digest() -> str:
    """Another version of Scene Check may frame, light or sample differently."""
    return digest([file_digest(path) for path in sorted(Path(__file__).parent.glob("*.py"))])


def _cache_folder() -> Path | None:
    base = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or "~/.cache"
    own = os.environ.get(CACHE_VARIABLE) or os.path.join(base, "scenecheck")
    folder = Path(os.path.abspath(os.path.expanduser(own)), "goal-renders")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


def _trim(root: Path, keep: Path) -> None:
    """Drops the goals used longest ago."""
    with suppress(OSError):  # another process is trimming too
        total = 0
        for folder in sorted(root.glob("?" * 64), key=os.path.getmtime, reverse=True):
            total += sum(file.stat().st_size for file in folder.iterdir())
            if total > CACHE_BYTES and folder != keep:
                shutil.rmtree(folder)
