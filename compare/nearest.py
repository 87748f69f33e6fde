"""The exact distance from each of many points to the nearest of many others, without SciPy."""

import numpy as np

from ..geometry.arrays import Array, blocks

_LEAF = 32
_LEAF_PAIRS = 2**20


def nearest_squared(queries: Array, points: Array) -> Array:
    """Both are (n, 3). Each leaf of queries visits the leaves of points, the closest first."""
    order = _leaves(queries)
    asked, leaves = (
        np.ascontiguousarray(cloud[own].transpose(2, 0, 1), float)
        for cloud, own in ((queries, order), (points, _leaves(points)))
    )
    found = np.empty(len(queries))
    for span in blocks(len(order), max(_LEAF_PAIRS // leaves.shape[1], 1)):
        found[order[span]] = _search(asked[:, span], leaves)
    return found


def _leaves(points: Array) -> Array:
    """Indices, a row for each leaf of a k-d tree. Some points come twice, to fill the rows."""
    levels = ((len(points) - 1) // _LEAF).bit_length()
    size = -(-len(points) // 2**levels) * 2**levels
    order = (np.arange(size) * len(points) // size)[None]
    axes = np.ascontiguousarray(points.T)
    for _ in range(levels):
        cells = axes.take(order, axis=1)
        along = cells[np.ptp(cells, axis=2).argmax(axis=0), np.arange(len(order))]
        halves = np.argpartition(along, order.shape[1] // 2, axis=1)
        order = np.take_along_axis(order, halves, axis=1).reshape(2 * len(order), -1)
    return order


def _gaps(low: Array, high: Array, other_low: Array, other_high: Array) -> Array:
    return np.square(np.maximum(np.maximum(other_low - high, low - other_high), 0)).sum(axis=0)


def _search(asked: Array, leaves: Array) -> Array:
    """Both are (3, leaves, points in a leaf)."""
    low, high = leaves.min(axis=2), leaves.max(axis=2)
    own = asked.min(axis=2, keepdims=True), asked.max(axis=2, keepdims=True)
    bounds = _gaps(*own, low[:, None], high[:, None])
    best, active = np.full(asked.shape[1:], np.inf), np.arange(asked.shape[1])
    for turn in bounds.argsort(axis=1).T:
        active = active[bounds[active, turn[active]] < best[active].max(axis=1)]
        if not len(active):
            break
        leaf, these = turn[active], asked[:, active]
        hopeful = _gaps(these, these, low[:, leaf, None], high[:, leaf, None]) < best[active]
        rows, columns = np.nonzero(hopeful)
        apart = leaves[:, leaf[rows]] - these[:, rows, columns, None]
        closest = np.einsum("ijk,ijk->jk", apart, apart).min(axis=1)
        best[active[rows], columns] = np.minimum(best[active[rows], columns], closest)
    return best
