"""How much of the horizon a surface takes up, seen from a point."""

import numpy as np

from .arrays import Array, divide

_WIDEST_GAP = np.radians(25)
"""Bars this close together count as a wall. A table's legs don't."""
_WITH_A_FLOOR = np.radians(170)
_WITHOUT = np.radians(300)


def walls_along(corners: Array, point: Array, heading: float) -> Array:
    """For two level axes, the first at this angle, and each way: whether a wall lies that way."""
    first, last = _stretches(corners, point)
    ways = heading + np.radians([[180, 0], [270, 90]])
    return ((ways[..., None] - first) % (2 * np.pi) <= last - first).any(axis=-1)


def is_fenced(corners: Array, point: Array, floored: bool) -> bool:
    first, last = _stretches(corners, point)
    if not len(first):
        return False
    # Each stretch is compared with the furthest before it, those that wrap around included.
    openings = first - np.maximum.accumulate(np.append(last.max() - 2 * np.pi, last[:-1]))
    walled = 2 * np.pi - openings[openings > _WIDEST_GAP].sum()
    return bool(walled >= (_WITH_A_FLOOR if floored else _WITHOUT))


def _stretches(corners: Array, point: Array) -> tuple[Array, Array]:
    """The bearings between which each triangle crosses the point's level, in order."""
    start = corners - point[:, None]
    end = np.roll(start, 1, axis=0)
    cut = (start[:, 2] > 0) != (end[:, 2] > 0)
    met = start + divide(start[:, 2], start[:, 2] - end[:, 2])[:, None] * (end - start)
    a, b = np.arctan2(met[:, 1], met[:, 0]).T[cut.T].reshape(-1, 2).T
    turn = (b - a + np.pi) % (2 * np.pi) - np.pi
    first = np.where(turn > 0, a, b)
    order = np.argsort(first)
    return first[order], (first + np.abs(turn))[order]
