"""Whether one body carries another: the relation `on`."""

from collections.abc import Sequence

import numpy as np

from ...common.text import Length, Text
from ...geometry import boxes
from ...geometry.arrays import Array
from ...scene import gaps
from .check import Fault
from .inspection import Inspection
from .questions import ROUNDING, Answers, Question, contact_of, part_sets, shortest_gaps

_THICKEST_LAYER = 0.025
"""Metres. A rug, a cloth or a saucer."""


def on(inspection: Inspection, questions: Sequence[Question]) -> Answers:
    sets = part_sets(inspection, questions)
    tolerance = np.array([contact_of(inspection, question) for question in questions])
    fall = gaps.drops(inspection.surfaces, sets, tolerance, np.full(len(sets), np.inf))
    loose = np.flatnonzero(fall.length > tolerance + ROUNDING)
    # A cup sunk into its table is on it all the same; `overlap` reports the rest.
    sunk = loose[gaps.penetrating(inspection.surfaces, [sets[i] for i in loose], tolerance[loose])]
    from_above = _sunk_from_above(inspection, [questions[i] for i in sunk], tolerance[sunk])
    loose = np.setdiff1d(loose, sunk[from_above])
    over, astray = loose[np.isfinite(fall.length[loose])], loose[np.isinf(fall.length[loose])]
    answers: Answers = [None] * len(questions)
    between = _carriers(
        inspection, [questions[i] for i in over], fall.length[over], tolerance[over]
    )
    for i, carrier in zip(over, between, strict=True):
        gap, ends = float(fall.length[i]), fall.ends[..., i]
        answers[i] = _over(inspection, questions[i], gap, ends, carrier)
    apart = shortest_gaps(inspection, [questions[i] for i in astray])
    for i, (gap, ends) in zip(astray, apart.each(), strict=True):
        if all(map(len, sets[i])) or gap > questions[i].entry.tolerance.location:
            answers[i] = _astray(questions[i], gap, ends, i in sunk, gap <= tolerance[i])
    return answers


def _sunk_from_above(inspection: Inspection, questions: list[Question], tolerance: Array) -> Array:
    """A table isn't on the cup that is sunk into it, nor a crate on the one that it runs into."""
    pairs = [[inspection.box(q.body), inspection.box(q.target)] for q in questions]
    own, other = np.array(pairs).reshape(-1, 2, 2, 3)[..., 2].transpose(1, 2, 0)
    deepest = np.maximum(own[1] - own[0] - tolerance, tolerance)
    carried = gaps.drops(inspection.surfaces, part_sets(inspection, questions), deepest, tolerance)
    mostly_out = own.mean(axis=0) >= carried.ends[1, 2] - tolerance
    return np.isfinite(carried.length) & (mostly_out | (own[0] > other[0] + tolerance))


def _carriers(
    inspection: Inspection, questions: list[Question], fall: Array, tolerance: Array
) -> list[int | None]:
    """The object that each body rests on, if that in turn reaches down to the target."""
    part_boxes, owner = inspection.measures.part_boxes, inspection.snapshot.parts.owner
    usable = np.flatnonzero(inspection.surfaces.tangible)
    own = np.array([inspection.box(question.body) for question in questions]).reshape(-1, 2, 3)
    asked, near = boxes.meeting(boxes.grown(own, tolerance), part_boxes[usable])
    near = usable[near]
    low = part_boxes[near, 0, 2] <= (own[:, 0, 2] - fall + tolerance)[asked]
    tried = [
        (i, obj)
        for i, obj in sorted(set(zip(asked[low].tolist(), owner[near[low]].tolist(), strict=True)))
        if obj not in questions[i].body.members and obj not in questions[i].target.members
    ]
    sets = []
    for i, obj in tried:
        between = inspection.snapshot.parts_of([obj])
        sets.append((inspection.surface(questions[i].body), between))
        sets.append((between, inspection.surface(questions[i].target)))
    limit = tolerance[[i for i, _ in tried]].repeat(2)
    sunk = limit + np.tile([0, _THICKEST_LAYER], len(tried))
    rests = np.isfinite(gaps.drops(inspection.surfaces, sets, sunk, limit + ROUNDING).length)
    found = dict(pair for pair, both in zip(tried, rests.reshape(-1, 2), strict=True) if both.all())
    return [found.get(i) for i in range(len(questions))]


def _over(
    inspection: Inspection, question: Question, gap: float, ends: Array, carrier: int | None
) -> Fault | None:
    if carrier is None:
        text = Text("{name} hovers {gap} above {other}", gap=Length(gap), **question.names)
        advice = Text("Lower it until it rests there.")
        return question.fault(text, ends, advice, expected=0, actual=gap)
    if gap <= _THICKEST_LAYER and not inspection.entry_of(carrier):
        return None
    text = Text(
        "{name} rests on {carrier}, {gap} above {other}",
        carrier=inspection.names[carrier],
        gap=Length(gap),
        **question.names,
    )
    advice = Text("Move it to a free spot, and lower it until it rests there.")
    return question.fault(text, ends, advice, expected=0, actual=gap, cause="astray")


def _astray(question: Question, gap: float, ends: Array, sunk: bool, touches: bool) -> Fault:
    if sunk:
        text, gap = Text("{name} runs into {other}, but doesn't rest on it", **question.names), 0
    elif touches:
        text = Text("{name} touches {other}, but doesn't rest on it", **question.names)
    else:
        text = Text("{name} is not on {other}, but {gap} away", gap=Length(gap), **question.names)
    advice = Text("Move it over its support, and lower it until it rests there.")
    return question.fault(text, ends, advice, expected=0, actual=gap, cause="astray")
