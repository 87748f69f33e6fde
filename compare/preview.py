"""A small picture of the open scene, whatever state its cameras and lights are in."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ..common.files import StrPath
from ..geometry import boxes
from ..geometry.arrays import Array
from ..scene.measures import Measures
from ..scene.memory import Memory
from ..scene.reader import read_scene

SIZE = 320, 240
SAMPLES = 12
_FROM = Vector((0.55, -0.7, 0.45)).normalized()


def render_preview(path: StrPath) -> None:
    """A PNG, from the scene's camera or else from one that shows everything."""
    snapshot = read_scene(memory := Memory())
    box = boxes.union(Measures(snapshot, memory).object_boxes) / snapshot.unit
    with ExitStack() as stack:

        def made(collection: Any, *arguments: Any) -> Any:
            return stack.enter_context(_temporary(collection, collection.new(*arguments)))

        scene: Any = bpy.context.scene
        stage = stack.enter_context(_temporary(bpy.data.scenes, scene.copy()))
        if stage.camera is None:
            stage.camera = made(bpy.data.objects, "Preview", made(bpy.data.cameras, "Preview"))
            stage.collection.objects.link(stage.camera)
            _frame(stage.camera, box)
        if not snapshot.lights:
            stage.world = made(bpy.data.worlds, "Preview")
            sun = made(bpy.data.objects, "Preview", made(bpy.data.lights, "Preview", "SUN"))
            sun.data.energy, sun.rotation_euler = 3, (0.7, 0.2, 0.3)
            stage.collection.objects.link(sun)
        _set_quick(stage)
        bpy.ops.render.render(scene=stage.name)
        bpy.data.images["Render Result"].save_render(str(path), scene=stage)


@contextmanager
def _temporary(collection: Any, block: Any) -> Iterator[Any]:
    try:
        yield block
    finally:
        collection.remove(block)


def _frame(camera: Any, box: Array) -> None:
    box = box if np.isfinite(box).all() else np.array([[-1.0] * 3, [1.0] * 3])
    radius = max(float(boxes.diagonals(box)) / 2, 1e-4)
    half_view = math.atan(math.tan(camera.data.angle / 2) * SIZE[1] / SIZE[0])
    distance = radius / math.sin(half_view)
    camera.location = Vector(box.mean(axis=0).tolist()) + _FROM * distance
    camera.rotation_euler = _FROM.to_track_quat("Z", "Y").to_euler()
    camera.data.clip_start, camera.data.clip_end = distance / 100, distance * 3


def _set_quick(stage: Any) -> None:
    render = stage.render
    render.engine, stage.cycles.device, stage.cycles.samples = "CYCLES", "CPU", SAMPLES
    stage.cycles.use_denoising = False
    render.resolution_x, render.resolution_y, render.resolution_percentage = *SIZE, 100
    render.use_compositing = render.use_sequencer = render.use_border = False
    if hasattr(render.image_settings, "media_type"):
        render.image_settings.media_type = "IMAGE"
    render.image_settings.file_format, render.image_settings.color_mode = "PNG", "RGB"
