"""A task's `goal`, with its paths made whole."""

import os
from typing import Any

from ..common.text import Text
from .model import BESIDE_BLEND, Goal
from .validation import TaskError


def parse_goal(spec: dict[str, Any], folder: str | None) -> Goal:
    """`folder` is the task file's, or BESIDE_BLEND for a text block, or None for a dict."""
    if ("scene" in spec) == ("images" in spec):
        raise TaskError(["goal"], Text('give either "scene" or "images"'))
    if "images" in spec and "resolution" in spec:
        raise TaskError(["goal", "resolution"], Text("the images set the resolution"))
    if "scene" in spec and "cameras" in spec:
        raise TaskError(["goal", "cameras"], Text("the goal scene has the cameras"))
    images, hidden, resolution = (
        spec.get("images", []),
        spec.get("hidden", []),
        spec.get("resolution"),
    )
    if isinstance(resolution, list):
        resolution = int(resolution[0]), int(resolution[1])
    elif resolution:
        resolution = int(resolution)
    model = spec.get("clip_model")
    if model and (model.startswith((".", "~", "/")) or os.path.isdir(_whole(model, folder))):
        model = _whole(model, folder)
    return Goal(
        scene=_whole(spec["scene"], folder) if "scene" in spec else None,
        images=tuple(_whole(p, folder) for p in ([images] if isinstance(images, str) else images)),
        cameras=_whole(spec["cameras"], folder) if "cameras" in spec else None,
        hidden=tuple(hidden if isinstance(hidden, list) else [hidden]),
        samples=int(spec.get("samples", 0)) or None,
        resolution=resolution,
        limits=spec.get("limits", {}),
        clip_model=model,
    )


def _whole(typed: str, folder: str | None) -> str:
    path = os.path.expanduser(typed.strip().strip('"'))
    if path.startswith(BESIDE_BLEND):
        # Never beside the scene if there is a task file: a candidate could supply its own goal.
        path, folder = path.removeprefix(BESIDE_BLEND), folder or BESIDE_BLEND
    if os.path.isabs(path):
        return path
    path = path.replace("\\", "/")
    if folder == BESIDE_BLEND:
        return BESIDE_BLEND + path
    return os.path.abspath(os.path.join(folder or os.curdir, path))
