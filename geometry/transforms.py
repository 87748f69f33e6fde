"""Reading and applying 4 x 4 matrices. Points here are rows."""

import numpy as np

from .arrays import Array, divide

MIRRORS = np.array([(-1, 1, 1), (1, -1, 1), (1, 1, -1), (-1, -1, -1)])
"""The ways that a mirrored matrix can be read as a scale and a rotation."""


def apply(matrix: Array, points: Array) -> Array:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def scales(matrices: Array) -> Array:
    """Each matrix's scale. A mirror is put on the axis that leaves the least rotation."""
    linear = matrices[:, :3, :3]
    lengths = np.linalg.norm(linear, axis=1)
    mirrored = np.flatnonzero(np.linalg.det(linear) < 0)
    diagonal = divide(np.diagonal(linear[mirrored], axis1=1, axis2=2), lengths[mirrored])
    lengths[mirrored] *= MIRRORS[np.argmax(diagonal @ MIRRORS.T, axis=1)]
    return lengths


def own_axes(matrix: Array) -> Array:
    """The object's axes as unit columns, or the world's if it is scaled to nothing."""
    axes = divide(matrix[:3, :3], np.linalg.norm(matrix[:3, :3], axis=0))
    return axes if abs(np.linalg.det(axes)) > 1e-6 else np.eye(3)


def upright_axes(matrix: Array) -> Array:
    """The object's axes, with the one nearest to up as Z. The other two stay where they can."""
    axes = own_axes(matrix)
    up = 2 - int(np.argmax(np.abs(axes[2, ::-1]).round(6)))
    if up == 2:
        return axes
    sign = np.sign(axes[2, up])
    upright = axes.copy()
    upright[:, 2], upright[:, up] = sign * axes[:, up], -sign * axes[:, 2]
    return upright


def from_euler(degrees: Array) -> Array:
    """Rotation matrices from rows of XYZ Euler angles."""
    radians = np.radians(np.moveaxis(degrees, -1, 0))
    (sx, sy, sz), (cx, cy, cz) = np.sin(radians), np.cos(radians)
    rows = [
        [cy * cz, sx * sy * cz - cx * sz, cx * sy * cz + sx * sz],
        [cy * sz, sx * sy * sz + cx * cz, cx * sy * sz - sx * cz],
        [-sy, sx * cy, cx * cy],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def to_euler(rotations: Array) -> Array:
    """Rows of XYZ Euler angles, in degrees, with Y between -90 and 90."""
    r = np.moveaxis(rotations, (-2, -1), (0, 1))
    level = np.hypot(r[0, 0], r[1, 0])
    locked = level < 1e-6
    x = np.where(locked, np.arctan2(-r[1, 2], r[1, 1]), np.arctan2(r[2, 1], r[2, 2]))
    z = np.where(locked, 0, np.arctan2(r[1, 0], r[0, 0]))
    return np.degrees(np.stack([x, np.arctan2(-r[2, 0], level), z], axis=-1))
