"""Each relation, measured for many pairs of bodies at once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...common.text import Length, Text, point
from ...geometry import boxes, transforms
from ...geometry.arrays import Array
from ...scene import gaps
from ...task.model import Range
from .axes import filled, position_excess
from .check import Fault
from .enclosure import held, inside
from .inspection import Inspection
from .questions import ROUNDING, Answers, Measure, Question, contact_of, part_sets, shortest_gaps
from .support import on

_SIDES = {
    "left_of": (0, -1, Text("to the left of")),
    "right_of": (0, 1, Text("to the right of")),
    "in_front_of": (1, -1, Text("in front of")),
    "behind": (1, 1, Text("behind")),
    "below": (2, -1, Text("below")),
    "above": (2, 1, Text("above")),
}


def beside(inspection: Inspection, questions: Sequence[Question]) -> Answers:
    answers = [_beside(inspection, question) for question in questions]
    # A stool under a table is below it, though the table's legs reach just as low.
    stacked = [i for i, q in enumerate(questions) if answers[i] and _SIDES[q.relation.kind][0] == 2]
    downward = [
        q if q.relation.kind == "above" else replace(q, body=q.target, target=q.body)
        for q in (questions[i] for i in stacked)
    ]
    over = _is_over(inspection, downward)
    # A pillow is above its bed, though the headboard is taller. A book isn't above its shelves.
    lower = np.flatnonzero(
        over & np.array([_lead(inspection, questions[i]) <= 0 for i in stacked], bool)
    )
    doubtful = [downward[i] for i in lower]
    covered = _is_over(inspection, [replace(q, body=q.target, target=q.body) for q in doubtful])
    over[lower[covered | held(inspection, doubtful)]] = False
    for i in np.flatnonzero(over):
        answers[stacked[i]] = None
    return answers


def _is_over(inspection: Inspection, questions: Sequence[Question]) -> Array:
    """Whether a surface of the target lies straight under the body. Either may be a point."""
    sets = part_sets(inspection, questions)
    tolerance = np.array([contact_of(inspection, question) for question in questions])
    fall = gaps.drops(inspection.surfaces, sets, tolerance, np.full(len(sets), np.inf))
    over = np.isfinite(fall.length)
    for side in 0, 1:
        at = [i for i, pair in enumerate(sets) if not len(pair[side])]
        bodies = ((questions[i].body, questions[i].target)[side] for i in at)
        points = np.array([inspection.box(body).mean(axis=0) for body in bodies]).reshape(-1, 3)
        walls = gaps.walls_around(inspection.surfaces, points, [sets[i][1 - side] for i in at])
        over[at] = walls[:, 2, side]
    return over


def _lead(inspection: Inspection, question: Question) -> float:
    """How far the body's middle is past the target's, the wanted way."""
    axis, way, _ = _SIDES[question.relation.kind]
    own, other = inspection.box(question.body), inspection.box(question.target)
    return float(way * (own[:, axis].mean() - other[:, axis].mean()))


def _beside(inspection: Inspection, question: Question) -> Fault | None:
    axis, way, side = _SIDES[question.relation.kind]
    own, other = inspection.box(question.body), inspection.box(question.target)
    lead, tolerance = _lead(inspection, question), contact_of(inspection, question)
    # Each one's middle must be past the other's edge, so a chair may be partly tucked in.
    short = max(boxes.sizes(own)[axis], boxes.sizes(other)[axis]) / 2 - lead
    aside = float(np.linalg.norm(np.minimum(boxes.reach(own, other)[:2], 0))) if axis == 2 else 0
    ends = np.array([own.mean(axis=0), other.mean(axis=0)])
    if short > tolerance or lead <= 0:
        ends[1] = ends[0] + np.eye(3)[axis] * way * short
        text = Text(
            "{name} is {gap} short of being {side} {other}",
            gap=Length(short),
            side=side,
            **question.names,
        )
        advice = Text("Move it. Directions are as in the front view: left is -X, and front is -Y.")
        return question.fault(text, ends, advice, expected=0, actual=float(short))
    if aside > lead + tolerance:
        text = Text(
            "{name} is not {side} {other}, but {gap} to one side",
            gap=Length(aside),
            side=side,
            **question.names,
        )
        return question.fault(
            text, ends, Text("Move it sideways, into line."), expected=0, actual=aside
        )
    return None


def facing(inspection: Inspection, questions: Sequence[Question]) -> Answers:
    return [_facing(inspection, question) for question in questions]


def _facing(inspection: Inspection, question: Question) -> Fault | None:
    anchor = inspection.anchor(question.body)
    matrix, target = inspection.snapshot.matrices[anchor], inspection.box(question.target)
    kind = inspection.snapshot.objects[anchor].type
    if kind == "LIGHT" and any(
        light.type == "POINT" for light in inspection.snapshot.lights_by_owner.get(anchor, ())
    ):
        return None  # it shines every way
    if kind in ("LIGHT", "CAMERA"):
        start, front = matrix[:3, 3], -transforms.own_axes(matrix)[:, 2]
    else:
        # Furniture faces a thing whatever their heights, so it is judged from above.
        start, front = (
            inspection.box(question.body).mean(axis=0),
            -transforms.upright_axes(matrix)[:, 1],
        )
        front[2] = 0
        target = np.where([True, True, False], target, start)
    angle = boxes.angle_to(target, start, front)
    if angle <= question.entry.tolerance.rotation:
        return None
    text = Text("{name} faces {angle}° away from {other}", angle=f"{angle:.0f}", **question.names)
    advice = Text("Turn it. An object's front is its -Y side; a light or a camera points along -Z.")
    ends = np.array([start, target.mean(axis=0)])
    return question.fault(text, ends, advice, expected=0, actual=angle, unit="angle")


def distance(inspection: Inspection, questions: Sequence[Question]) -> Answers:
    found = shortest_gaps(inspection, questions)
    return list(map(_distance, questions, found.length.tolist(), found.ends.transpose(2, 0, 1)))


def _distance(question: Question, gap: float, ends: Array) -> Fault | None:
    wanted = question.relation.distance
    slack = ROUNDING + 1e-3 * gap
    if gap in Range(wanted.min - slack, wanted.max + slack):
        return None
    if gap > wanted.max:
        limit, advice = Text("at most {gap}", gap=Length(wanted.max)), Text("Move them closer.")
    else:
        limit, advice = Text("at least {gap}", gap=Length(wanted.min)), Text("Move them apart.")
    text = Text(
        "{name} is {gap} from {other}, but should be {limit}",
        gap=Length(gap),
        limit=limit,
        **question.names,
    )
    return question.fault(text, ends, advice, expected=wanted.to_json(), actual=gap)


def offset(inspection: Inspection, questions: Sequence[Question]) -> Answers:
    return list(_offsets(inspection, questions))


def _offsets(inspection: Inspection, questions: Sequence[Question]) -> Iterator[Fault | None]:
    for question in questions:
        origin, wanted = inspection.origin(question.body), question.relation.offset
        actual = origin - inspection.origin(question.target)
        if position_excess(wanted, actual, question.entry.tolerance.location) <= 0:
            yield None
            continue
        move = filled(wanted, actual) - actual
        text = Text(
            "{name} is {actual} from {other}, which is {gap} off {expected}",
            actual=point(actual),
            gap=Length(float(np.linalg.norm(move))),
            expected=point(wanted),
            **question.names,
        )
        advice = Text("Move it. The offset runs between the two origins, along the world's axes.")
        ends = np.array([origin, origin + move])
        yield question.fault(text, ends, advice, expected=wanted, actual=actual.tolist())


MEASURES: dict[str, Measure] = {
    "on": on,
    "inside": inside,
    "facing": facing,
    "distance": distance,
    "offset": offset,
    **dict.fromkeys(_SIDES, beside),
}
