"""Giving an object a world matrix through the fewest of its own fields."""

from typing import Any

import numpy as np
from mathutils import Matrix

from ...common.text import Text
from ...geometry import transforms
from ...geometry.arrays import Array
from .guards import decline
from .trial import Trial

_ROUNDING = 1e-5
_TURNS = "rotation_euler", "rotation_quaternion", "rotation_axis_angle"


def is_close(a: Array, b: Array) -> bool:
    return bool(np.abs(a - b).max() <= _ROUNDING * np.abs(b).max())


def is_rigid(matrix: Array) -> bool:
    linear = matrix[:3, :3]
    return is_close(linear.T @ linear, np.eye(3)) and bool(np.linalg.det(linear) > 0)


def inverse(matrix: Array, obj: Any) -> Array:
    if not np.isfinite(matrix).all() or abs(np.linalg.det(matrix)) < 1e-30:
        decline(Text("{name} is scaled to nothing, or its transform is broken", name=obj.name))
    return np.linalg.inv(matrix)


def unscaled(matrix: Array, signs: Array | None = None) -> Array:
    """Without scale, mirror or shear. `signs` says which axes to take as mirrored."""
    if signs is None or np.prod(signs) * np.linalg.det(matrix) < 0:
        signs = np.sign(transforms.scales(matrix[None])[0])
    left, _, right = np.linalg.svd(transforms.own_axes(matrix) * signs)
    rigid = matrix.copy()
    rigid[:3, :3] = left @ right
    return rigid


def about(pivot: Array, linear: Array) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = linear, pivot - linear @ pivot
    return matrix


def frame_of(obj: Any, world: Array) -> Array:
    """The space that its own fields act in."""
    return world @ inverse(np.array(obj.matrix_basis, float), obj) if obj.parent else np.eye(4)


def reframe(trial: Trial, obj: Any, frame: Array, wanted: Array) -> None:
    own = np.array(obj.matrix_parent_inverse, float)
    trial.assign(obj, "matrix_parent_inverse", own @ inverse(frame, obj) @ wanted)


def place(trial: Trial, obj: Any, frame: Array, world: Array) -> None:
    now, basis = np.array(obj.matrix_basis, float), inverse(frame, obj) @ world
    scale = np.linalg.norm(basis[:3, :3], axis=0) * np.sign(obj.scale * obj.delta_scale)
    if np.prod(scale) * np.linalg.det(basis) < 0:
        scale = transforms.scales(basis[None])[0]
    pose = basis / [*scale, 1]
    if not is_close(basis[:3, :3], now[:3, :3]):
        if not is_rigid(pose):  # only the parent's inverse can hold a shear
            if not obj.parent:
                decline(Text("{name} would be sheared, which its fields can't hold", name=obj.name))
            reframe(trial, obj, frame, world @ inverse(now, obj))
            return
        trial.remember(obj, "location", "scale", *_TURNS)
        if not is_close(pose[:3, :3], now[:3, :3] / (obj.scale * obj.delta_scale)):
            obj.matrix_basis = Matrix(pose.tolist())
        obj.scale = (
            (scale / obj.delta_scale).round(6) if scale.min() > 0.1 else scale / obj.delta_scale
        )
    if not is_close(basis[:3, 3], now[:3, 3]):
        trial.assign(obj, "location", basis[:3, 3] - obj.delta_location)
