"""Compares a scene with a goal. It opens both, so it is for a Blender with nothing to lose."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from pathlib import Path

from ..common.errors import SceneCheckError
from ..common.steps import relayed
from ..common.text import Text
from ..scene.formats import scene_format
from ..scene.opening import open_scene
from ..task.model import Goal
from .cameras import is_unlit
from .distances import chamfer, object_distances
from .goals import rendered_goal
from .images import read_image
from .pictures import NO_SURFACES, goal_images, measure
from .rendering import read_views, render_each
from .result import Comparison, ViewDistance
from .sampling import sample_surfaces
from .surfaces import OBJECT_SAMPLES, SAMPLES, SURFACES_FILE, Surfaces
from .views import Views, chosen

Step = tuple[Text, float]
"""What is being done, and the share that is done."""
_GOAL = Text("Rendering the goal")
_CURRENT = Text("Rendering the scene")
_MEASURING = Text("Measuring the distances")


def compare_scene(
    open_candidate: Callable[[], None],
    goal: Goal,
    scratch: Path,
    out: Path | None,
    device: str,
    studio: bool = False,
) -> Generator[Step, None, Comparison]:
    """All but N-CLIP. The pictures go to `out`; without it they last as long as `scratch`.

    With `studio`, the standard light replaces even that of a goal scene which has its own.
    """
    if goal.scene:
        steps = rendered_goal(goal.scene, goal, studio, device, scratch)
        known = yield from relayed(steps, lambda share: (_GOAL, 0.45 * share))
        views, files = known.views.hiding(goal.hidden), known.files
        pictures = {view.name: str(known.folder / view.file) for view in views.views}
        wanted = Surfaces.load(known.folder / SURFACES_FILE)
        open_candidate()
    else:
        views, pictures = _views_of_images(open_candidate, goal)
        files, wanted = [*goal.files, *pictures.values()], None
    found: list[ViewDistance] = []
    yield _CURRENT, 0.45
    for view, path in zip(views.views, render_each(views, scratch / "made", device), strict=True):
        seen = ViewDistance(view.name, pictures[view.name], str(path), None, view.camera)
        found.append(replace(seen, hidden=view.hidden))
        measure(found[-1], out)
        yield _CURRENT, 0.45 + 0.5 * len(found) / len(views.views)
    yield _MEASURING, 0.95
    settings = views.summary() | {"standard_light": views.studio}
    comparison = Comparison(found, settings=settings, files=files)
    if wanted:
        _add_chamfer(comparison, sample_surfaces(views.frame), wanted)
    else:
        comparison.reasons["cd"] = NO_SURFACES
    return comparison


def is_bare_model(path: str) -> bool:
    """Whether it is an export with no light, as any OBJ is, which would render black."""
    if scene_format(path) == ".blend":
        return False
    open_scene(path)
    return is_unlit()


def _add_chamfer(comparison: Comparison, current: Surfaces, goal: Surfaces) -> None:
    comparison.cd = chamfer(current.points, goal.points)
    comparison.objects = object_distances(current, goal)
    comparison.settings |= {"cd_samples": SAMPLES, "cd_samples_per_object": OBJECT_SAMPLES}
    if comparison.cd is None:
        comparison.reasons["cd"] = (
            Text("The scene has no surface") if goal.objects else Text("The goal has no surface")
        )


def _views_of_images(
    open_candidate: Callable[[], None], goal: Goal
) -> tuple[Views, dict[str, str]]:
    """Images hold no cameras, so those come from the goal's `cameras` or else the candidate."""
    images = goal_images(goal.images)
    height, width, _ = read_image(next(iter(images.values()))).shape
    if goal.cameras:
        open_scene(goal.cameras)
    else:
        open_candidate()
    views = read_views(goal.samples, (width, height))
    if goal.cameras:
        open_candidate()
    pictures = dict(_matched(views, images))
    shown = tuple(view for view in views.views if view.name in pictures)
    return replace(views, views=shown, studio=False).hiding(goal.hidden), pictures


def _matched(views: Views, images: dict[str, str]) -> Iterator[tuple[str, str]]:
    cameras = {view.name: view.camera for view in views.views}
    for name, path in images.items():
        try:
            view = min(chosen(cameras, [name]))
        except SceneCheckError:
            # A lone image may have any name, but one that says which view it is must be right.
            if len(images) > 1 or name.removeprefix("render").isdecimal():
                raise
            view = views.views[0].name
        del cameras[view]
        yield view, path
