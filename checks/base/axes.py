"""A task's [x, y, z], in which an axis may be free."""

from collections.abc import Iterable

import numpy as np

from ...geometry.arrays import Array
from ...geometry.forest import ROUNDING
from ...task.model import Axes

_CLOSENESS = 1e-3
"""Far less than one failure: among failing matches, it only favours the nearer miss."""


def wanted(axes: Iterable[Axes | None]) -> Array:
    """Rows, with NaN for a free axis."""
    return np.array([each or (None,) * 3 for each in axes], float)


def filled(axes: Axes | None, otherwise: Array) -> Array:
    (given,) = wanted([axes])
    return np.where(np.isnan(given), otherwise, given)


def as_cost(excess: Array) -> Array:
    """One failure wherever the excess over the tolerance is positive."""
    over = np.maximum(np.nan_to_num(excess, nan=1e9, posinf=1e9), 0)
    return (over > 0) + _CLOSENESS * over / (1 + over)


def position_excess(axes: Axes | None, positions: Array, tolerance: float) -> Array:
    """How far past the tolerance each position is from the wanted one. Axes come first."""
    given = [(axis, value) for axis, value in enumerate(axes or ()) if value is not None]
    squared = sum(((positions[axis] - value) ** 2 for axis, value in given), 0 * positions[0])
    rounding = ROUNDING * max([1.0, *(abs(value) for _, value in given)])
    return squared**0.5 - tolerance - rounding
