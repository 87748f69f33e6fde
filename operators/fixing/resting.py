"""What stands on what, and how far a sunk body must rise."""

from collections import defaultdict

import numpy as np

from ...checks.base.inspection import Inspection
from ...geometry import boxes
from ...report.finding import Finding
from ...scene import gaps
from .trial import Trial

_DEEPEST = 0.6
"""Of its height. A body further in than this is beside or inside the other, not on it."""
_RUG = 0.1
"""Of the height of what stands in it."""


def _is_declared_on(inspection: Inspection, upper: int, lower: int) -> bool:
    entry, support = inspection.entry_of(upper), inspection.entry_of(lower)
    relations = entry.relations if entry else ()
    return any(r.kind == "on" and support in inspection.task.named[r.target] for r in relations)


def loads(trial: Trial) -> dict[int, list[int]]:
    """By body: those that rest on it alone, or that the task puts on it and are over it."""
    inspection, layout = trial.inspection, trial.inspection.layout
    near, bounds = layout.neighbours, layout.boxes
    a, b = np.append(near.a, near.b), np.append(near.b, near.a)
    upper, lower = layout.body_of_part[a], layout.body_of_part[b]
    tolerance = np.tile(near.tolerance, 2)
    chosen = (bounds[upper, 0, 2] >= bounds[lower, 0, 2] - tolerance) & (upper != lower)
    chosen &= ~layout.scattered[a] & ~layout.scattered[b]
    sets = list(zip(a[chosen, None], b[chosen, None], strict=True))
    fall = gaps.drops(inspection.surfaces, sets, tolerance[chosen], tolerance[chosen])
    supports = defaultdict(set)
    for pair in np.array([upper, lower]).T[chosen][np.isfinite(fall.length)].tolist():
        supports[pair[0]].add(pair[1])
    for entry, bodies in inspection.match.bodies.items():
        names = [relation.target for relation in entry.relations if relation.kind == "on"]
        under = [body.members[0] for name in names for body in inspection.bodies_named(name)]
        for number in (body.members[0] for body in bodies if under):
            over = (boxes.reach(bounds[under], bounds[number][None])[:, :2] > 0).all(axis=1)
            over &= bounds[under, 0, 2] < bounds[number, :, 2].mean()
            over &= np.not_equal(under, number)
            if over.any():
                apart = np.where(over, boxes.gaps(bounds[under], bounds[number]), np.inf)
                supports[number] = {under[apart.argmin()]}
    found = defaultdict(list)
    for number, own in supports.items():
        if len(own) == 1:
            found[own.pop()].append(number)
    return found


def sides(trial: Trial, finding: Finding) -> tuple[int, int]:
    """The two bodies of an overlap."""
    body_of = trial.inspection.layout.body_of
    return tuple(int(body_of[trial.number(finding.targets[end])]) for end in (0, -1))  # type: ignore[return-value]


def lifts(trial: Trial) -> dict[tuple[int, int], float]:
    """Metres, by upper and lower body, for the step's overlaps that a lift can settle."""
    inspection, layout = trial.inspection, trial.inspection.layout
    pairs = [sides(trial, finding) for finding in trial.findings]
    pairs += [pair[::-1] for pair in pairs]
    upper, lower = np.array(pairs).T
    heights, tolerance = boxes.sizes(layout.boxes[upper])[:, 2], layout.contact(upper, lower)
    declared = np.array([_is_declared_on(inspection, *pair) for pair in pairs])
    # Two things that stand on one floor meet sideways, unless one is as low as a rug.
    stacked = np.abs(layout.boxes[upper, 0, 2] - layout.boxes[lower, 0, 2]) > tolerance
    stacked |= boxes.sizes(layout.boxes[lower])[:, 2] < _RUG * heights
    asked = np.flatnonzero(declared | stacked & ~np.roll(declared, len(pairs) // 2))
    sets = [
        (inspection.surface(layout.body(pairs[i][0])), inspection.surface(layout.body(pairs[i][1])))
        for i in asked
    ]
    rise = -gaps.drops(inspection.surfaces, sets, heights[asked], tolerance[asked]).length
    most = (heights * np.where(declared, 1.001, _DEEPEST))[asked]
    return {
        pairs[i]: float(up) for i, up, top in zip(asked, rise, most, strict=True) if 0 < up <= top
    }
