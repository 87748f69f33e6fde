"""Photometric loss and Chamfer distance, on arrays. Loads without Blender."""

from dataclasses import dataclass

import numpy as np

from ..common.errors import SceneCheckError
from ..common.text import Text
from ..geometry.arrays import Array
from ..task.assignment import cheapest_pairs
from .nearest import nearest_squared
from .surfaces import Surfaces

_MOST_PAIRS = 250_000
"""With more ways than this to pair renamed objects, they are left unpaired."""


def require_same_size(one: Array, other: Array, names: tuple[object, object]) -> None:
    if one.shape[:2] != other.shape[:2]:
        first, second = (f"{image.shape[1]} × {image.shape[0]}" for image in (one, other))
        text = Text(
            "Images of different sizes can't be compared: {a} is {a_size} and {b} is {b_size}",
            a=names[0],
            a_size=first,
            b=names[1],
            b_size=second,
        )
        raise SceneCheckError(text)


def difference(
    current: Array, goal: Array, names: tuple[object, object] = ("the candidate", "the goal")
) -> Array:
    """Images are (height, width, 3 or 4) bytes. Alpha is dropped."""
    require_same_size(current, goal, names)
    a, b = current[..., :3], goal[..., :3]
    return np.maximum(a, b) - np.minimum(a, b)


def photometric_loss(
    current: Array, goal: Array, names: tuple[object, object] = ("the candidate", "the goal")
) -> float:
    """The mean squared difference of 8-bit RGB over 255: 0 for equal, 1 for black against white."""
    apart = difference(current, goal, names)
    return int(np.square(apart, dtype=np.uint16).sum(dtype=np.int64)) / (apart.size * 255**2)


def chamfer(one: Array, other: Array) -> float | None:
    """The mean squared distance to the other set's nearest point, summed over both directions.

    None if only one set is empty.
    """
    if np.array_equal(one, other):
        return 0.0
    if not len(one) or not len(other):
        return None
    return _mean_nearest(one, other) + _mean_nearest(other, one)


def _mean_nearest(own: Array, other: Array) -> float:
    """What is alike in two scenes has the same points in both, and those need no search."""
    keys, other_keys = (x + y * np.e + z * np.pi for x, y, z in (own.T, other.T))
    order = np.argsort(other_keys)
    twins = order[np.searchsorted(other_keys[order], keys).clip(max=len(other) - 1)]
    apart = own[(own != other[twins]).any(axis=1)]
    return float(nearest_squared(apart, other).sum() / len(own)) if len(apart) else 0.0


@dataclass(frozen=True)
class ObjectDistance:
    object: str | None
    """None if the candidate lacks it."""
    goal: str | None
    """None if the goal lacks it."""
    cd: float | None
    """Without a partner it is measured one way, to the whole of the other scene."""

    @property
    def name(self) -> str:
        return self.object or self.goal or ""


def object_distances(current: Surfaces, goal: Surfaces) -> list[ObjectDistance]:
    """Every object of both scenes, the most off first."""
    pairs = _pairs(current.objects, goal.objects)
    found = [
        ObjectDistance(name, partner, chamfer(current.objects[name], goal.objects[partner]))
        for name, partner in pairs.items()
    ]
    extra = _one_way(current, set(pairs), goal)
    found += [ObjectDistance(name, None, cd) for name, cd in extra.items()]
    missing = _one_way(goal, set(pairs.values()), current)
    found += [ObjectDistance(None, name, cd) for name, cd in missing.items()]
    return sorted(found, key=lambda each: (-(np.inf if each.cd is None else each.cd), each.name))


def _one_way(own: Surfaces, paired: set[str], other: Surfaces) -> dict[str, float | None]:
    names = [name for name in own.objects if name not in paired]
    if not names or not len(other.points):
        return dict.fromkeys(names)
    squares = nearest_squared(np.concatenate([own.objects[name] for name in names]), other.points)
    return dict(zip(names, squares.reshape(len(names), -1).mean(axis=1).tolist(), strict=True))


def _pairs(current: dict[str, Array], goal: dict[str, Array]) -> dict[str, str]:
    """By equal surfaces, then by name, then by place and size: a new name is no difference."""
    free: dict[bytes, list[str]] = {}
    for name, points in goal.items():
        free.setdefault(points.tobytes(), []).append(name)
    pairs = {}
    for name, points in current.items():
        if twins := free.get(points.tobytes()):
            pairs[name] = twins.pop(twins.index(name) if name in twins else 0)
    left = goal.keys() - pairs.values()
    pairs |= {name: name for name in current if name not in pairs and name in left}
    rows, columns = sorted(current.keys() - pairs.keys()), sorted(goal.keys() - pairs.values())
    if 0 < len(rows) * len(columns) <= _MOST_PAIRS:
        a, b = (
            np.array([[side[name].min(axis=0), side[name].max(axis=0)] for name in names])
            for side, names in ((current, rows), (goal, columns))
        )
        costs = np.linalg.norm(a[:, None] - b, axis=3).sum(axis=2)
        pairs |= {rows[row]: columns[column] for row, column in cheapest_pairs(costs)}
    return pairs
