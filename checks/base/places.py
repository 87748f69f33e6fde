"""Which of an entry's `locations` belongs to which of its bodies."""

from collections.abc import Sequence
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from ...geometry.arrays import Array
from ...task.assignment import cheapest_pairs
from ...task.bodies import Body
from ...task.model import Axes, Entry
from .inspection import Inspection

if TYPE_CHECKING:
    from mathutils.kdtree import KDTree

_NEAREST_TRIED = 4
_MOST_WEIGHED = 300
"""Of displaced bodies or vacant places. More are paired in the order of their coordinates."""
_places: WeakKeyDictionary[Inspection, dict[Entry, dict[Body, int]]] = WeakKeyDictionary()


def location_for(inspection: Inspection, entry: Entry, body: Body) -> Axes | None:
    place = places_of(inspection, entry).get(body)
    return entry.location if place is None else entry.locations[place]


def places_of(inspection: Inspection, entry: Entry) -> dict[Body, int]:
    """Positions in `entry.locations`. Only for use once matching is over."""
    if not entry.locations:
        return {}
    known = _places.setdefault(inspection, {})
    if entry not in known:
        bodies = inspection.match.bodies[entry]
        pairs = _paired(entry, _origins(inspection, bodies))
        known[entry] = {bodies[body]: place for body, place in pairs.items()}
    return known[entry]


def distances_to_nearest(inspection: Inspection, entry: Entry, bodies: Sequence[Body]) -> Array:
    tree = _tree(entry)
    return np.array([tree.find(origin)[2] for origin in _origins(inspection, bodies)], float)


def _origins(inspection: Inspection, bodies: Sequence[Body]) -> Array:
    origins = np.array([inspection.origin(body) for body in bodies]).reshape(-1, 3)
    return np.nan_to_num(origins, nan=1e9).clip(-1e12, 1e12)


def _tree(entry: Entry) -> "KDTree":
    from mathutils.kdtree import KDTree  # here, so that a task can be loaded before Blender is

    tree = KDTree(len(entry.locations))
    for place, location in enumerate(entry.locations):
        tree.insert(location, place)
    tree.balance()
    return tree


def _paired(entry: Entry, origins: Array) -> dict[int, int]:
    """A body that is at a place keeps it, so one that moves far displaces no other."""
    tree = _tree(entry)
    near = sorted(
        (distance, body, place)
        for body, origin in enumerate(origins)
        for _, place, distance in tree.find_n(origin, _NEAREST_TRIED)
        if distance <= entry.tolerance.location
    )
    pairs: dict[int, int] = {}
    vacant = dict(enumerate(entry.locations))
    for _, body, place in near:
        if body not in pairs and place in vacant:
            del vacant[place]
            pairs[body] = place
    displaced, places = [body for body in range(len(origins)) if body not in pairs], list(vacant)
    if not (displaced and places):
        return pairs
    now, wanted = origins[displaced], np.array(list(vacant.values()), float)
    if (
        max(len(now), len(wanted)) <= _MOST_WEIGHED
    ):  # squared, so a group that moved keeps its order
        rest = cheapest_pairs(((now[:, None] - wanted) ** 2).sum(axis=2))
    else:
        rest = list(zip(np.lexsort(now.T), np.lexsort(wanted.T), strict=False))
    return pairs | {displaced[row]: places[column] for row, column in rest}
