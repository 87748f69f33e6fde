"""Each relation, measured for many pairs of bodies at once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...common.text import Length, Phrase, Text, point
from ...geometry import boxes, transforms
from ...geometry.arrays import Array
from ...geometry.proximity import Gaps
from ...report.finding import Marks
from ...scene import gaps
from ...task.bodies import Body
from ...task.model import Entry, Range, Relation
from .axes import filled, position_excess
from .check import Fault
from .contact import contact, own_contact
from .inspection import Inspection

_SIDES = {
    "left_of": (0, -1, Text("to the left of")),
    "right_of": (0, 1, Text("to the right of")),
    "in_front_of": (1, -1, Text("in front of")),
    "behind": (1, 1, Text("behind")),
    "below": (2, -1, Text("below")),
    "above": (2, 1, Text("above")),
}
_ROUNDING = 1e-5


@dataclass(frozen=True, slots=True)
class Question:
    entry: Entry
    body: Body
    relation: Relation
    target: Body

    @property
    def names(self) -> dict[str, str]:
        return {"name": self.body.name, "other": self.target.name}

    def fault(self, text: Phrase, ends: Array, advice: Phrase, **details: Any) -> Fault:
        marks = partial(Marks, points=ends[:1], wanted_lines=ends[None])
        known: dict[str, Any] = {
            "other": self.target,
            "cause": self.relation.kind,
            "unit": "length",
        }
        return Fault(self.body, text, advice=advice, marks=marks, **{**known, **details})


Answers = list[Fault | None]
Measure = Callable[[Inspection, Sequence[Question]], Answers]


def _contact(inspection: Inspection, question: Question) -> float:
    task, bodies = inspection.task, (question.body, question.target)
    entries = question.entry, inspection.entry_of(question.target.members[0])
    smaller = min((size for size in map(inspection.diagonal, bodies) if size), default=np.inf)
    return float(
        contact(task, own_contact(task, entries[0]), own_contact(task, entries[1]), smaller)
    )


def _sets(inspection: Inspection, questions: Sequence[Question]) -> list[tuple[Array, Array]]:
    return [(inspection.surface(q.body), inspection.surface(q.target)) for q in questions]


def _shortest(inspection: Inspection, questions: Sequence[Question]) -> Gaps:
    """A body with no faces, such as a light, is the point at its middle."""
    sets, found = _sets(inspection, questions), Gaps.unknown(len(questions))
    centres = np.array(
        [[inspection.box(b).mean(axis=0) for b in (q.body, q.target)] for q in questions]
    )
    centres = centres.reshape(-1, 2, 3)
    shaped = np.array([[len(a) > 0, len(b) > 0] for a, b in sets], bool).reshape(-1, 2)
    both, neither = np.flatnonzero(shaped.all(axis=1)), np.flatnonzero(~shaped.any(axis=1))
    measured = gaps.shortest(inspection.surfaces, [sets[i] for i in both])
    found.offer(both, measured.length, measured.ends)
    for side in 0, 1:
        at = np.flatnonzero(~shaped[:, side] & shaped[:, 1 - side])
        measured = gaps.from_points(
            inspection.surfaces, centres[at, side], [sets[i][1 - side] for i in at]
        )
        found.offer(at, measured.length, measured.ends[:: 1 - 2 * side])
    ends = centres[neither].transpose(1, 2, 0)
    found.offer(neither, np.linalg.norm(ends[0] - ends[1], axis=0), ends)
    return found


def on(inspection: Inspection, questions: Sequence[Question]) -> Answers:
    surfaces, sets = inspection.surfaces, _sets(inspection, questions)
    tolerance = np.array([_contact(inspection, question) for question in questions])
    fall = gaps.drops(surfaces, sets, tolerance, np.full(len(sets), np.inf))
    loose = np.flatnonzero(fall.length > tolerance + _ROUNDING)
    # A cup sunk into its table is on it all the same; `overlap` reports the rest.
    sunk = loose[gaps.penetrating(surfaces, [sets[i] for i in loose], tolerance[loose])]
    heights = np.array([boxes.sizes(inspection.box(questions[i].body))[2] for i in sunk])
    carried = gaps.drops(surfaces, [sets[i] for i in sunk], heights, tolerance[sunk])
    loose = np.setdiff1d(loose, sunk[np.isfinite(carried.length)])
    astray = loose[np.isinf(fall.length[loose])]
    apart = _shortest(inspection, [questions[i] for i in astray])
    answers: Answers = [None] * len(questions)
    for i in loose[np.isfinite(fall.length[loose])]:
        gap, names = float(fall.length[i]), questions[i].names
        text = Text("{name} hovers {gap} above {other}", gap=Length(gap), **names)
        advice = Text("Lower it until it rests there.")
        answers[i] = questions[i].fault(text, fall.ends[..., i], advice, expected=0, actual=gap)
    for i, gap, ends in zip(
        astray, apart.length.tolist(), apart.ends.transpose(2, 0, 1), strict=True
    ):
        question, touches = questions[i], gap <= tolerance[i]
        if not all(map(len, sets[i])) and gap <= question.entry.tolerance.location:
            continue
        if touches:
            text = Text("{name} touches {other}, but doesn't rest on it", **question.names)
        else:
            text = Text(
                "{name} is not on {other}, but {gap} away", gap=Length(gap), **question.names
            )
        advice = Text("Move it over its support, and lower it until it rests there.")
        answers[i] = question.fault(text, ends, advice, expected=0, actual=gap, cause="astray")
    return answers


def inside(inspection: Inspection, questions: Sequence[Question]) -> Answers:
    own = np.array([inspection.box(question.body) for question in questions])
    other = np.array([inspection.box(question.target) for question in questions])
    # The middle, and a point low down: a pencil stands in a cup with most of its length above it.
    points = np.repeat(own.mean(axis=1), 2, axis=0)
    points[1::2] = [_foot(inspection, question.body) for question in questions]
    sets = [inspection.surface(question.target) for question in questions for _ in range(2)]
    walls = gaps.walls_around(inspection.surfaces, points, sets)
    between = walls.all(axis=2).any(axis=1) & (walls.sum(axis=(1, 2)) >= 3)
    in_a_corner = walls[:, 2, 0] & walls[:, :2].any(axis=2).all(axis=1)
    held = (between | in_a_corner).reshape(-1, 2).any(axis=1)
    answers: Answers = [None] * len(questions)
    for i in np.flatnonzero(~held):
        question, centre = questions[i], points[2 * i]
        gap = float(boxes.gaps(np.array([centre, centre]), other[i]))
        if gap:
            text = Text("{name} is {gap} outside {other}", gap=Length(gap), **question.names)
        else:
            text = Text(
                "{name} is within the box of {other}, but no walls hold it", **question.names
            )
        ends = np.array([centre, other[i].mean(axis=0)])
        answers[i] = question.fault(text, ends, Text("Move it inside."), expected=0, actual=gap)
    return answers


def _foot(inspection: Inspection, body: Body) -> Array:
    """A fifth of the way up the body's own upright axis."""
    parts, axes = (
        inspection.surface(body),
        transforms.upright_axes(inspection.snapshot.matrices[inspection.anchor(body)]),
    )
    if not len(parts):
        return inspection.box(body).mean(axis=0)
    box = inspection.measures.extent(parts, axes)
    return axes @ (box[0] + boxes.sizes(box) * (0.5, 0.5, 0.2 if axes[2, 2] > 0 else 0.8))


def beside(inspection: Inspection, questions: Sequence[Question]) -> Answers:
    answers = [_beside(inspection, question) for question in questions]
    # A stool under a table is below it, though the table's legs reach just as low.
    stacked = [
        i
        for i, question in enumerate(questions)
        if answers[i] and _SIDES[question.relation.kind][0] == 2 and _lead(inspection, question) > 0
    ]
    sets = _sets(inspection, [questions[i] for i in stacked])
    above = [questions[i].relation.kind == "above" for i in stacked]
    sets = [(a, b) if upper else (b, a) for upper, (a, b) in zip(above, sets, strict=True)]
    tolerance = np.array([_contact(inspection, questions[i]) for i in stacked])
    over = gaps.drops(inspection.surfaces, sets, tolerance, np.full(len(sets), np.inf))
    for i, gap in zip(stacked, over.length, strict=True):
        if np.isfinite(gap):
            answers[i] = None
    return answers


def _lead(inspection: Inspection, question: Question) -> float:
    """How far the body's middle is past the target's, the wanted way."""
    axis, way, _ = _SIDES[question.relation.kind]
    own, other = inspection.box(question.body), inspection.box(question.target)
    return float(way * (own[:, axis].mean() - other[:, axis].mean()))


def _beside(inspection: Inspection, question: Question) -> Fault | None:
    axis, way, side = _SIDES[question.relation.kind]
    own, other = inspection.box(question.body), inspection.box(question.target)
    lead, tolerance = _lead(inspection, question), _contact(inspection, question)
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
    if inspection.snapshot.objects[anchor].type in ("LIGHT", "CAMERA"):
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
    found = _shortest(inspection, questions)
    return list(map(_distance, questions, found.length.tolist(), found.ends.transpose(2, 0, 1)))


def _distance(question: Question, gap: float, ends: Array) -> Fault | None:
    wanted = question.relation.distance
    slack = _ROUNDING + 1e-3 * gap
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
