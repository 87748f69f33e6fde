"""Axis-aligned boxes, as rows of shape (n, 2, 3): the low corner, then the high one."""

import numpy as np

from .arrays import NOTHING, Array, batches, owners, ranges

EMPTY = np.array([[np.inf] * 3, [-np.inf] * 3])
_PAIRS_AT_A_TIME = 2**15
_SWEEP_WITHOUT_STRIPS = 16
_CORNERS = np.array([(x, y, z) for x in (0, 1) for y in (0, 1) for z in (0, 1)])
_EDGES = np.array([(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit])


def corners(box: Array) -> Array:
    """Eight rows."""
    return np.where(_CORNERS, box[1], box[0])


def outline(box: Array) -> Array:
    """The twelve edges, as pairs of points."""
    return corners(box)[_EDGES]


def union(boxes: Array) -> Array:
    return np.array([boxes[:, 0].min(0, initial=np.inf), boxes[:, 1].max(0, initial=-np.inf)])


def unions(boxes: Array, groups: Array, count: int) -> Array:
    """The box around each group's boxes."""
    merged = np.tile(EMPTY, (count, 1, 1))
    order = np.argsort(groups, kind="stable")
    present, starts = np.unique(groups[order], return_index=True)
    if len(present):
        merged[present, 0] = np.minimum.reduceat(boxes[order, 0], starts)
        merged[present, 1] = np.maximum.reduceat(boxes[order, 1], starts)
    return merged


def shared(a: Array, b: Array) -> Array:
    low, high = np.maximum(a[..., 0, :], b[..., 0, :]), np.minimum(a[..., 1, :], b[..., 1, :])
    return np.stack([low, high], axis=-2)


def sizes(boxes: Array) -> Array:
    return np.maximum(boxes[..., 1, :] - boxes[..., 0, :], 0)


def diagonals(boxes: Array) -> Array:
    return np.linalg.norm(sizes(boxes), axis=-1)


def reach(a: Array, b: Array) -> Array:
    """Per axis, how far one box must move to clear the other. Negative: the gap between them."""
    return np.minimum(a[..., 1, :] - b[..., 0, :], b[..., 1, :] - a[..., 0, :])


def gaps(a: Array, b: Array) -> Array:
    return np.linalg.norm(np.minimum(reach(a, b), 0), axis=-1)


def holds(outer: Array, inner: Array, slack: Array | float) -> Array:
    margins = np.minimum(inner[..., 0, :] - outer[..., 0, :], outer[..., 1, :] - inner[..., 1, :])
    return margins.min(axis=-1) >= -slack


def grown(boxes: Array, margin: Array | float) -> Array:
    return boxes + np.multiply.outer(margin, [[-1], [1]])


def moved(boxes: Array, matrices: Array) -> Array:
    """Boxes around these boxes after each is transformed."""
    linear = matrices[:, :3, :3]
    centres = np.einsum("nij,nj->ni", linear, boxes.mean(axis=1)) + matrices[:, :3, 3]
    halves = np.einsum("nij,nj->ni", np.abs(linear), sizes(boxes) / 2)
    return np.stack([centres - halves, centres + halves], axis=1)


def meeting(boxes: Array, others: Array | None = None) -> tuple[Array, Array]:
    """Sort and sweep for the pairs that meet: among `boxes` (a < b), or one from each set.

    A crowd is first cut into strips along a second axis. One sweep over a whole floor of objects
    would compare each with its entire row.
    """
    every = boxes if others is None else np.concatenate([boxes, others])
    valid = np.flatnonzero((every[:, 0] <= every[:, 1]).all(axis=1))
    if len(valid) < 2:
        return NOTHING, NOTHING
    low, high = every.transpose(1, 2, 0).take(valid, axis=2)
    del every
    typical = np.maximum(np.median(high - low, axis=1), 1e-9)
    sweep_axis, strip_axis, _ = np.argsort(-(low + high).std(axis=1) / typical, kind="stable")
    first_strip, last_strip = _strips(low[strip_axis], high[strip_axis])
    copies = last_strip - first_strip + 1
    box, strip = owners(copies), ranges(first_strip, copies)
    ordered_low = np.sort(low[sweep_axis])
    begin = np.searchsorted(ordered_low, low[sweep_axis], "left")[box] + strip * (len(valid) + 1)
    end = np.searchsorted(ordered_low, high[sweep_axis], "right")[box] + strip * (len(valid) + 1)
    order = np.argsort(begin, kind="stable")
    for column in box, strip, begin, end:
        column[:] = column[order]
    del order, ordered_low, copies, last_strip
    in_first = valid[box] < len(boxes)
    sides = np.flatnonzero(in_first), np.flatnonzero(~in_first)
    found = [np.empty((2, 0), np.intp)]
    for own, rest in [(sides[0], sides[0])] if others is None else [sides, sides[::-1]]:
        starts = np.searchsorted(rest, own, "right")
        counts = np.maximum(np.searchsorted(begin[rest], end[own], "left") - starts, 0)
        for span in batches(counts, _PAIRS_AT_A_TIME):
            at = own[span][owners(counts[span])]
            a, b = box[at], box[rest[ranges(starts[span], counts[span])]]
            keep = strip[at] == np.maximum(first_strip[a], first_strip[b])
            for axis in range(3):
                keep &= (low[axis, a] <= high[axis, b]) & (low[axis, b] <= high[axis, a])
            found.append(np.sort(valid[[a[keep], b[keep]]], axis=0))
    a, b = np.concatenate(found, axis=1)
    order = np.lexsort((b, a))
    return a[order], b[order] - (0 if others is None else len(boxes))


def _strips(low: Array, high: Array) -> tuple[Array, Array]:
    """The first and last strip of each box. Strips are wide enough that few boxes span many."""
    borders = np.sort(low)[:: max(_SWEEP_WITHOUT_STRIPS, int(len(low) ** 0.5))][1:]
    while True:
        first, last = (
            np.searchsorted(borders, low, "right"),
            np.searchsorted(borders, high, "right"),
        )
        if (last - first).sum() <= 2 * len(low):
            return first, last
        borders = borders[1::2]


def angle_to(box: Array, start: Array, direction: Array) -> float:
    """The least angle, in degrees, between a ray and any point of a box."""
    direction = direction / max(float(np.linalg.norm(direction)), 1e-300)
    # From within a box every way hits it, so there the aim is its middle.
    target = (
        box - start
        if gaps(np.array([start, start]), box)
        else np.tile(box.mean(axis=0) - start, (2, 1))
    )
    entry, leave = np.sort(
        grown(target, 1e-9) / np.where(direction == 0, 1e-300, direction), axis=0
    )
    if max(entry.max(), 0) <= leave.min():
        return 0.0
    ends = outline(target)
    points = (
        ends[:, 0] + np.linspace(0, 1, 65)[:, None, None] * (ends[:, 1] - ends[:, 0])
    ).reshape(-1, 3)
    cosines = points @ direction / np.maximum(np.linalg.norm(points, axis=1), 1e-300)
    return float(np.degrees(np.arccos(cosines.max().clip(-1, 1))))
