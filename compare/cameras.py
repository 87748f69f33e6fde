"""The goal's cameras as views, or views framed for a goal that has none. Runs on Blender 3.6."""

import math
from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from .contents import rendered_instances, switch
from .settings import camera_settings
from .views import View

NUMBERED = {f"Camera{k}": k for k in range(1, 6)}
"""BlenderGym's names."""
DIRECTIONS = {
    "Front Right": (0.55, -0.7, 0.45),
    "Back": (0.3, 0.85, 0.45),
    "Left": (-0.95, -0.15, 0.25),
}
_LENS, _SENSOR = 50.0, 36.0
_MARGIN = 1.15
_WITH_EXTENT = "MESH", "CURVES", "POINTCLOUD", "VOLUME"


def camera_views() -> list[View]:
    """`Camera1` to `Camera5` if there is any of them. Otherwise all, the active one first."""
    scene: Any = bpy.context.scene
    cameras = [obj for obj in scene.objects if obj.type == "CAMERA"]
    numbered = {NUMBERED[obj.name]: obj for obj in cameras if obj.name in NUMBERED}
    cameras.sort(key=lambda obj: (obj != scene.camera, obj.name))
    return [view_from(obj, k) for k, obj in sorted(numbered.items()) or enumerate(cameras, 1)]


def view_from(camera: Any, number: int = 1) -> View:
    context: Any = bpy.context
    linked = context.scene.collection.objects
    with ExitStack() as undo:
        # Blender doesn't work out where a disabled or excluded camera is.
        if not camera.visible_get():
            switch(undo, camera, "hide_viewport", False)
            if camera.name not in linked:
                linked.link(camera)
                undo.callback(linked.unlink, camera)
        seen = camera.evaluated_get(context.evaluated_depsgraph_get())
        matrix, lens = seen.matrix_world.normalized(), camera_settings(seen.data)
        matrix.translation = seen.matrix_world.translation
        if focus := seen.data.dof.focus_object:
            point = focus.matrix_world.translation
            if focus.pose and (bone := focus.pose.bones.get(seen.data.dof.focus_subtarget)):
                point = focus.matrix_world @ bone.head
            lens["dof"]["focus_distance"] = abs((point - matrix.translation).dot(matrix.col[2].xyz))
        return View(f"render{number}", camera.name, [list(row) for row in matrix], lens)


def framed_views(size: tuple[int, int]) -> list[View]:
    """Three views from around the scene, each of which shows all of it."""
    low, high = _bounds()
    radius = max((high - low).length / 2, 1e-4) * _MARGIN
    distance = radius / math.sin(math.atan(_SENSOR / 2 / _LENS * min(size) / max(size)))
    lens = {"lens": _LENS, "sensor_width": _SENSOR}
    lens |= {"clip_start": distance / 100, "clip_end": distance * 100}
    views = []
    for number, (name, direction) in enumerate(DIRECTIONS.items(), 1):
        back = Vector(direction).normalized()
        place = Matrix.Translation((low + high) / 2 + back * distance)
        matrix: Any = place @ back.to_track_quat("Z", "Y").to_matrix().to_4x4()
        views.append(View(f"render{number}", name, [list(row) for row in matrix], {"": lens}))
    return views


def has_lamps() -> bool:
    with rendered_instances() as instances:
        return any(instance.object.type == "LIGHT" for _, instance in instances)


def is_unlit() -> bool:
    scene: Any = bpy.context.scene
    return scene.world is None and not has_lamps()


def _bounds() -> tuple[Vector, Vector]:
    boxes, matrices = [], []
    with rendered_instances() as instances:
        for _, instance in instances:
            obj = instance.object
            if obj.type in _WITH_EXTENT and (obj.type != "MESH" or len(obj.data.polygons)):
                boxes.append(np.array(obj.bound_box))
                matrices.append(np.array(instance.matrix_world))
    placed = np.reshape(matrices, (-1, 4, 4))
    turned = np.reshape(boxes, (-1, 8, 3)) @ placed[:, :3, :3].transpose(0, 2, 1)
    corners = (turned + placed[:, None, :3, 3]).reshape(-1, 3)
    corners = corners[np.isfinite(corners).all(axis=1)]
    if not len(corners):
        return Vector((-1, -1, -1)), Vector((1, 1, 1))
    return Vector(corners.min(axis=0).tolist()), Vector(corners.max(axis=0).tolist())
