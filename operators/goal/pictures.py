"""The pictures of one view, as previews: they are no part of the .blend file."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import bpy

from ...common.errors import SceneCheckError
from ...common.text import Text
from ..state import state_of

if TYPE_CHECKING:
    from ...compare.result import ViewDistance

KINDS = {"goal": Text("Goal"), "current": Text("Current"), "difference": Text("Difference")}
LONGEST_SIDE = 1024

_previews: dict[int, Any] = {}


def views_of(scene: bpy.types.Scene) -> list[ViewDistance]:
    """The hidden ones last."""
    compared = state_of(scene).compared
    found = compared.comparison if compared else None
    return found.group(False) + found.group(True) if found else []


def shown_view(scene: bpy.types.Scene) -> ViewDistance | None:
    views = views_of(scene)
    return views[state_of(scene).goal_view % len(views)] if views else None


def icon_of(scene: bpy.types.Scene, kind: str) -> int:
    preview = _previews.get(scene.session_uid, {}).get(kind)
    return preview.icon_id if preview else 0


def show_first(scene: bpy.types.Scene) -> None:
    """The view that differs most. Comparing again keeps the one on show."""
    views = views_of(scene)
    losses = [(not view.hidden, view.pl or 0) for view in views]
    if scene.session_uid not in _previews and views:
        state_of(scene).goal_view = losses.index(max(losses))
    show(scene, state_of(scene).goal_view)


def show(scene: bpy.types.Scene, number: int) -> None:
    from bpy.utils import previews

    known = state_of(scene)
    known.goal_view = number
    _drop(scene.session_uid)
    if bpy.app.background or not (view := shown_view(scene)):
        return
    # `previews.load` would leave thumbnails in the user's cache.
    own = _previews[scene.session_uid] = previews.new()
    with known.edits.ignoring(), suppress(SceneCheckError):  # the temporary folder was emptied
        for kind in KINDS:
            _fill(own.new(kind), getattr(view, kind))


def forget() -> None:
    for key in list(_previews):
        _drop(key)


def _drop(key: int) -> None:
    if key in _previews:
        bpy.utils.previews.remove(_previews.pop(key))


def _fill(preview: Any, path: str) -> None:
    import numpy as np

    from ...compare.images import read_image

    rgb = read_image(path)[::-1]
    step = min(math.ceil(max(rgb.shape) / LONGEST_SIDE), *rgb.shape[:2])
    height, width = rgb.shape[0] // step, rgb.shape[1] // step
    blocks = rgb[: height * step, : width * step].reshape(height, step, width, step, 3)
    rgba = np.full((height, width, 4), 255, np.uint8)
    rgba[..., :3] = blocks.mean(axis=(1, 3))
    preview.image_size = width, height
    preview.image_pixels.foreach_set(rgba.view(np.int32).ravel())
