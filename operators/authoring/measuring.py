"""What a body is like now, as the values of an entry's keys."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ...checks.base.inspection import Inspection
from ...checks.dimensions import readings
from ...geometry import boxes, transforms
from ...scene import gaps
from ...scene.snapshot import Lamp
from ...task.bodies import Body
from ...task.lengths import LARGEST, METRES_PER

_FINEST = 1e-4
"""Metres. A smaller body is measured to a thousandth of its size."""
_MOST_SUPPORTS_TRIED = 8
LIGHT_KEYS = ("light.type", "light.energy", "light.color")


def rounded(value: float, step: float) -> float | None:
    """To the next power of ten below the step. None for what a task can't hold."""
    if not abs(value) <= LARGEST:
        return None
    short = round(value, math.ceil(-math.log10(step) - 1e-9))
    return int(short) if short == int(short) else short


def length(metres: float, units: str, step: float = _FINEST) -> float | None:
    return rounded(metres / METRES_PER[units], step / METRES_PER[units])


def current(inspection: Inspection, body: Body, key: str, units: str) -> Any:
    """None if the body has no such value, except for `parent`, where None is one."""
    snapshot, anchor = inspection.snapshot, inspection.anchor(body)
    match key:
        case "name":
            return body.name
        case "type":
            entry = inspection.entry_of(anchor)
            fits = entry and entry.type and inspection.cast.suits(body.members, entry)
            return entry.type if entry and fits else snapshot.objects[anchor].type
        case "dimensions":
            return _dimensions(inspection, body, units)
        case "location":
            step = min(_FINEST, inspection.task.tolerance.location / 100) or _FINEST / 1e4
            return _axes(length(v, units, step) for v in inspection.origin(body).tolist())
        case "rotation":
            return _rotation(snapshot.matrices[anchor])
        case "parent":
            owners = (inspection.match.owners.get(a) for a in inspection.cast.ancestors(anchor))
            holders = (o[0] for o in owners if o and o[0].names and not o[1].is_same(body))
            return next((entry.label for entry in holders), None)
        case "on":
            return supports(inspection, [body]).get(body)
        case "materials":
            used = snapshot.materials_of(snapshot.parts_of(body.members))
            return sorted(name for name in used if name.strip()) or None
        case "max_faces":
            return int(inspection.measures.object_faces[list(body.members)].sum())
    lights = [light for m in body.members for light in snapshot.lights_by_owner.get(m, ())]
    return _of_lamp(lights[0].lamp, key) if lights and key in LIGHT_KEYS else None


def _axes(values: Iterable[float | None]) -> list[float | None] | None:
    axes = list(values)
    return None if axes == [None] * 3 else axes


def _dimensions(inspection: Inspection, body: Body, units: str) -> list[float | None] | None:
    """Along its own axes, so that turning it is no change of size."""
    parts = inspection.snapshot.parts_of(body.members)
    shows = any(inspection.measures.shows[member] for member in body.members)
    if not (shows and inspection.measures.measurable[parts].any()):
        return None
    size = [each for each in readings(inspection, body) if not each.alone][-1].size.tolist()
    noise = max(*size, 1e-9) * 1e-5
    return _axes(length(v, units, min(_FINEST, max(v / 1000, noise))) for v in size)


def _rotation(matrix: Any) -> list[float | None] | None:
    if not np.isfinite(matrix).all():
        return None
    axes = transforms.own_axes(matrix)
    left, _, right = np.linalg.svd(axes * (transforms.MIRRORS[0] if np.linalg.det(axes) < 0 else 1))
    return _axes(rounded(v, 0.1) for v in transforms.to_euler(left @ right).tolist())


def _of_lamp(lamp: Lamp, key: str) -> Any:
    if key == "light.type":
        return lamp.type
    if key == "light.energy":
        usable = 0 <= lamp.energy <= LARGEST
        return rounded(lamp.energy, min(lamp.energy / 1000, 1) or 1) if usable else None
    color = [rounded(channel, 0.001) for channel in lamp.color]
    return None if any(channel is None or channel < 0 for channel in color) else color


def supports(inspection: Inspection, bodies: Sequence[Body]) -> dict[Body, str]:
    """For those that rest on a listed body, its entry's name."""
    layout = inspection.layout
    near, bounds = layout.neighbours, layout.boxes
    fixed = ~layout.scattered[near.b]
    pairs = layout.body_of_part[np.array([near.a[fixed], near.b[fixed]])]
    upper, lower = np.unique(np.concatenate([pairs, pairs[::-1]], axis=1), axis=1)
    named = [number for number, (entry, _) in layout.listed.items() if entry.names]
    tolerance = layout.contact(upper, lower)
    rise = bounds[upper, 0, 2] - bounds[lower, 0, 2]
    flat = bounds[lower, 1, 2] <= bounds[upper, 0, 2] + tolerance
    around = (bounds[lower, 0, :2] < bounds[upper, 0, :2]).all(axis=1)
    around &= (bounds[lower, 1, :2] > bounds[upper, 1, :2]).all(axis=1)
    taller = bounds[upper, 1, 2] > bounds[lower, 1, 2] + tolerance
    # Level with it, only a floor or a room can carry it: a neighbour merely touches.
    likely = (rise > tolerance) | ((rise >= -tolerance) & (around | (flat & taller)))
    likely &= np.isin(upper, [body.members[0] for body in bodies]) & np.isin(lower, named)
    upper, lower, tolerance, rise = upper[likely], lower[likely], tolerance[likely], rise[likely]
    shared = np.maximum(boxes.reach(bounds[upper], bounds[lower])[:, :2], 0).prod(axis=1)
    order = np.lexsort((rise, -shared.round(6), upper))
    rank = np.arange(len(order)) - np.searchsorted(upper[order], upper[order])
    found: dict[int, int] = {}
    for turn in range(_MOST_SUPPORTS_TRIED):
        asked = [i for i in order[rank == turn].tolist() if upper[i] not in found]
        if not asked:
            break
        sets = [
            (inspection.surface(layout.body(upper[i])), inspection.surface(layout.body(lower[i])))
            for i in asked
        ]
        fall = gaps.drops(inspection.surfaces, sets, tolerance[asked], tolerance[asked])
        resting = np.array(asked)[fall.length <= 0.9 * tolerance[asked]]
        found.update(zip(upper[resting].tolist(), lower[resting].tolist(), strict=True))
    inspection.surfaces.release()
    return {layout.body(a): layout.listed[b][0].label for a, b in found.items()}
