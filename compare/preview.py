"""A small picture of the open scene, whatever state its cameras and lights are in."""

from dataclasses import replace
from typing import Any

import bpy

from ..common.files import StrPath
from .cameras import framed_views, has_lamps, view_from
from .rendering import read_views, render_view

SIZE = 320, 240
SAMPLES = 12


def render_preview(path: StrPath) -> None:
    """A PNG, from the scene's camera or else from one that shows everything."""
    scene: Any = bpy.context.scene
    views = replace(read_views(SAMPLES, SIZE), studio=not has_lamps())
    views.settings["cycles"]["use_denoising"] = False
    has_camera = scene.camera and scene.camera.type == "CAMERA"
    render_view(views, view_from(scene.camera) if has_camera else framed_views(SIZE)[0], path)
