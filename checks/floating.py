from collections.abc import Iterator
from functools import partial

import numpy as np

from ..common.text import Length, Text, counted
from ..geometry import boxes
from ..geometry.arrays import Array, best, components, marked, offsets
from ..geometry.forest import ROUNDING
from ..geometry.proximity import Gaps, shortest_gaps, touches
from ..report.finding import Marks
from ..scene import gaps
from .base.check import Check, Fault
from .base.inspection import Inspection
from .base.layout import Layout

_TRIED_FIRST = 2
_NEAR_MISS = 0.1
"""Metres."""
_MOST_EXPLAINED = 20
"""With more afloat than this, the scene is a cloud of things, and near misses mean nothing."""


def run(inspection: Inspection) -> Iterator[Fault]:
    layout = inspection.layout
    count = len(layout.boxes)
    judged = marked(count, layout.body_of_part[layout.surfaced & ~layout.scattered])
    if not judged.any():
        return
    bottom, top = layout.boxes[:, 0, 2], layout.boxes[:, 1, 2]
    lowest, every = bottom[judged].min(), np.arange(count)
    slack = layout.contact(every, every) + ROUNDING * np.abs(np.where(judged, bottom, 0))
    grounded = ~judged | (bottom <= lowest + slack) | ((bottom <= slack) & (top >= -slack))
    if grounded.all():
        return
    stack = _stacks(inspection, grounded)
    afloat = np.flatnonzero(stack[:-1] != stack[-1])
    bases = afloat[best(stack[afloat], -bottom[afloat])]
    bases = np.array([n for n in bases.tolist() if not _relation_reports_it(layout, n)], np.intp)
    ground = np.where(bottom[bases] > 0, max(lowest, 0), lowest)
    fall, landing = _falls(inspection, bases, stack, bottom[bases] - ground)
    misses = _near_misses(inspection, bases, stack, np.minimum(fall.length, bottom[bases] - ground))
    carried = np.bincount(stack)[stack[bases]] - 1
    for i, number in enumerate(bases.tolist()):
        body, gap, ends = layout.body(number), float(fall.length[i]), fall.ends[..., i]
        if np.isinf(gap):
            gap, foot = float(bottom[number] - ground[i]), layout.boxes[number].mean(axis=0)[:2]
            ends = np.array([[*foot, bottom[number]], [*foot, ground[i]]])
            text = Text("{name} floats {gap} above the ground", name=body.name, gap=Length(gap))
        else:
            other = layout.body(int(layout.body_of_part[landing[i]])).name
            text = Text(
                "{name} floats {gap} above {other}", name=body.name, gap=Length(gap), other=other
            )
        advice = None
        if near := misses.get(number):
            names = {"problem": text, "other": layout.body(near[1]).name}
            text = Text("{problem} and misses {other} by {gap}", gap=Length(near[0]), **names)
            advice = Text("If it hangs or is mounted there, move it until they touch.")
        if carried[i]:
            load = counted(carried[i], "{n} other object", "{n} other objects")
            text = Text("{problem}, with {load}", problem=text, load=load)
        marks = partial(Marks, points=ends[:1], wanted_lines=ends[None])
        company = (
            tuple(np.flatnonzero(stack[layout.body_of] == stack[number]).tolist())
            if carried[i]
            else ()
        )
        yield Fault(
            body,
            text,
            expected=0,
            actual=gap,
            unit="length",
            marks=marks,
            also=company,
            advice=advice,
        )


def _stacks(inspection: Inspection, grounded: Array) -> Array:
    """A label for each body, equal for those in a chain of contacts. The last is the ground's."""
    layout, ground = inspection.layout, len(grounded)
    near, standing = layout.neighbours, np.flatnonzero(grounded)
    known = [layout.bodies_of(overlap) for overlap in layout.all_overlaps()]
    links = np.concatenate(
        [np.array(known, np.intp).reshape(-1, 2).T, [standing, 0 * standing + ground]], axis=1
    )
    ends = layout.body_of_part[np.array([near.a, near.b])]
    waiting = np.argsort(-near.reach, kind="stable")
    most = _TRIED_FIRST
    while True:
        stack, _ = components(ground + 1, *links)
        waiting = waiting[stack[ends[0, waiting]] != stack[ends[1, waiting]]]
        if not len(waiting):
            return stack
        # One contact joins two stacks, so most of each one's other pairs never need testing.
        turn = np.tile(np.arange(len(waiting)), 2)
        now = np.unique(turn[best(stack[ends[:, waiting]].ravel(), -turn, most)])
        pairs, waiting, most = waiting[now], np.delete(waiting, now), 8 * most
        touch = inspection.surfaces.ask(
            touches, near.a[pairs], near.b[pairs], near.tolerance[pairs]
        )
        links = np.concatenate([links, ends[:, pairs[touch]]], axis=1)


def _relation_reports_it(layout: Layout, number: int) -> bool:
    if number not in layout.listed:
        return False
    entry = layout.listed[number][0]
    return entry.checks.get("relation") != "off" and any(r.kind == "on" for r in entry.relations)


def _falls(
    inspection: Inspection, bases: Array, stack: Array, to_ground: Array
) -> tuple[Gaps, Array]:
    """How far each base can fall before something outside its own stack stops it."""
    layout, usable = inspection.layout, np.flatnonzero(inspection.layout.surfaced)
    columns = layout.boxes[bases]
    columns[:, 0, 2] -= to_ground
    base, below = boxes.meeting(columns, inspection.measures.part_boxes[usable])
    below = usable[below]
    apart = stack[layout.body_of_part[below]] != stack[bases[base]]
    under = np.split(below[apart], offsets(np.bincount(base[apart], minlength=len(bases)))[1:-1])
    sets = [
        (inspection.surface(layout.body(n)), parts)
        for n, parts in zip(bases.tolist(), under, strict=False)
    ]
    return gaps.landings(inspection.surfaces, sets, np.zeros(len(sets)), to_ground * (1 + 1e-5))


def _near_misses(
    inspection: Inspection, bases: Array, stack: Array, falls: Array
) -> dict[int, tuple[float, int]]:
    """By base, the gap to a body that is far nearer than its fall, as a wall is to its picture."""
    if len(bases) > _MOST_EXPLAINED:
        return {}
    layout, part_boxes = inspection.layout, inspection.measures.part_boxes
    body, within = layout.body_of_part, np.zeros(len(layout.boxes))
    within[bases] = np.minimum(_NEAR_MISS, falls / 4)
    usable = np.flatnonzero(layout.surfaced)
    own = usable[within[body[usable]] > 0]
    i, j = boxes.meeting(boxes.grown(part_boxes[own], within[body[own]]), part_boxes[usable])
    apart = stack[body[own[i]]] != stack[body[usable[j]]]
    a, b = own[i[apart]], usable[j[apart]]
    found = inspection.surfaces.ask(shortest_gaps, a, b, within[body[a]], np.zeros(len(a)))
    rows = zip((gap for gap, _ in found), body[a].tolist(), body[b].tolist(), strict=True)
    furthest_first = sorted(rows, reverse=True)
    return {base: (gap, other) for gap, base, other in furthest_first if gap < within[base]}


CHECK = Check(
    id="floating",
    title="Floating",
    failure_type="misplaced",
    severity="warning",
    finds=Text(
        "No chain of contacts leads from a body to the ground: z = 0, or the scene's lowest "
        "surface. A floating stack is reported once, at its base."
    ),
    why=Text("A gap under an object shows as a detached shadow, even when it is small."),
    fix=Text("Lower it onto its support. If it is meant to fly or hang, allow that in the task."),
    run=run,
)
