"""Grouping, ranges and connected components, each in a few numpy calls."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

NOTHING = np.empty(0, np.intp)
BLOCK = 2**15
"""Elements worked on at a time, so that temporary arrays stay in the processor's cache."""


def blocks(count: int, size: int = BLOCK) -> Iterator[slice]:
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def batches(weights: Sequence[int] | Array, budget: int) -> Iterator[slice]:
    """Runs of items that together weigh at most `budget`. A heavier item stands alone."""
    ends = offsets(weights)
    start = 0
    while start < len(weights):
        stop = max(start + 1, int(np.searchsorted(ends, ends[start] + budget, "right")) - 1)
        yield slice(start, stop)
        start = stop


def offsets(counts: Sequence[int] | Array) -> Array:
    """Where each run starts, and after them the total."""
    starts = np.zeros(len(counts) + 1, np.intp)
    np.cumsum(counts, out=starts[1:])
    return starts


def owners(counts: Array) -> Array:
    """For runs of these lengths, the run that each element is in."""
    return np.repeat(np.arange(len(counts)), counts)


def ranges(starts: Array, counts: Array) -> Array:
    """Each `range(start, start + count)`, one after another."""
    before = offsets(counts)
    return np.arange(before[-1]) + np.repeat(starts - before[:-1], counts)


def run_of(starts: Array, elements: Array) -> Array:
    """The run that each element is in, given where the runs start."""
    return np.searchsorted(starts, elements, "right") - 1


def run_starts(groups: Array) -> Array:
    """Where the value changes, counting the first."""
    changes = np.ones(len(groups), bool)
    np.not_equal(groups[1:], groups[:-1], out=changes[1:])
    return np.flatnonzero(changes)


def places_in_runs(groups: Array) -> tuple[Array, Array]:
    """For each element, its position in its run of equal values, and that run's length."""
    starts = run_starts(groups)
    sizes = np.diff(starts, append=len(groups))
    return np.arange(len(groups)) - np.repeat(starts, sizes), np.repeat(sizes, sizes)


def spread(groups: Array, most: int) -> Array:
    """Indices of at most `most` evenly spaced elements from each run."""
    place, size = places_in_runs(groups)
    return np.flatnonzero(place * most // size != (place + 1) * most // size)


def best(groups: Array, values: Array, most: int = 1) -> Array:
    """Indices of the `most` largest values in each group, in order of group."""
    order = np.lexsort((-values, groups))
    return order[places_in_runs(groups[order])[0] < most]


def lower_to(bounds: Array, groups: Array, values: Array) -> None:
    """Lower each group's bound to its least value. Quick when equal groups are neighbours."""
    if len(groups):
        starts = run_starts(groups)
        np.minimum.at(bounds, groups[starts], np.minimum.reduceat(values, starts))


def marked(count: int, indices: Array) -> Array:
    mask = np.zeros(count, bool)
    mask[indices] = True
    return mask


def renumbered(count: int, indices: Array) -> tuple[Array, Array]:
    """The distinct indices, and each one's place among them: `np.unique` without its sort."""
    distinct = np.flatnonzero(marked(count, indices))
    places = np.empty(count, np.intp)
    places[distinct] = np.arange(len(distinct))
    return distinct, places.take(indices)


def count_each(values: Array, count: int) -> Array:
    """`np.bincount`, without its 64-bit copy of all the values."""
    counts = np.zeros(count, np.intp)
    for span in blocks(len(values), max(4 * BLOCK, count // 4)):
        low = values[span].min()
        own = np.bincount(values[span] - low)
        counts[low : low + len(own)] += own
    return counts


def components(
    count: int, a: Array, b: Array, *, node_of: Callable[[Array], Array] = np.asarray
) -> tuple[Array, int]:
    """Label the nodes joined by links a-b, in order of each component's lowest node.

    `node_of` turns links' ends into nodes a block at a time, which spares two whole arrays.
    """
    if not len(a):
        return np.arange(count), count
    parent = np.arange(count)
    for span in blocks(len(a)):
        ends = node_of(a[span]), node_of(b[span])
        higher = np.maximum(*ends).astype(np.intp, copy=False)
        parent[higher] = np.minimum(*ends).astype(np.intp, copy=False)
    # Parents come before their children, so earlier blocks already point at their roots.
    for span in blocks(count, BLOCK // 4):
        own = parent[span]
        while not np.array_equal(jumped := parent.take(own), own):
            own[:] = jumped
    if not parent.any():
        return parent, 1
    roots = np.flatnonzero(parent == np.arange(count))
    numbers = np.empty(count, np.intp)
    numbers[roots] = np.arange(len(roots))
    labels = numbers.take(parent)
    left = []
    for span in blocks(len(a)):
        ends = labels.take(node_of(a[span])), labels.take(node_of(b[span]))
        apart = np.flatnonzero(ends[0] != ends[1])
        left.append([end.take(apart) for end in ends])
    links = np.concatenate(left, axis=1)
    if not links.size:
        return labels, len(roots)
    # In a fixed order, a star of links could lose just one node each round.
    links = links.take(np.random.default_rng(0).permutation(links.shape[1]), axis=1)
    merged, total = components(len(roots), links[0], links[1])
    return merged.take(labels), total


def dot(a: Array, b: Array) -> Array:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def scramble(points: Array) -> Array:
    """A number from 0 to 1 for each point, with no pattern: a repeatable shuffle."""
    return dot(points, np.array([9171.37, 6137.91, 3593.53])) % 1


def cross(a: Array, b: Array) -> Array:
    return np.array(
        [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
    )


def norm(a: Array) -> Array:
    return np.sqrt(dot(a, a))


def divide(a: Array, b: Array) -> Array:
    """a / b, and 0 where b is 0."""
    return np.divide(a, np.where(b == 0, np.inf, b))


def unit(a: Array) -> Array:
    return divide(a, norm(a))
