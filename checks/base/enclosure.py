"""Whether one body's walls hold another: the relation `inside`."""

from collections.abc import Sequence

import numpy as np

from ...common.text import Length, Text
from ...geometry import boxes, fences, transforms
from ...geometry.arrays import Array
from ...scene import gaps
from ...task.bodies import Body
from .inspection import Inspection
from .questions import ROUNDING, Answers, Question

_REACHED_IN = 0.25
"""Of the container's height: how far below its rim a stem must end."""


def inside(inspection: Inspection, questions: Sequence[Question]) -> Answers:
    answers: Answers = [None] * len(questions)
    for i in np.flatnonzero(~held(inspection, questions)):
        question = questions[i]
        centre, other = inspection.box(question.body).mean(axis=0), inspection.box(question.target)
        gap = float(boxes.gaps(np.array([centre, centre]), other))
        if _is_around(inspection, question):
            text = Text("{name} is around {other}, not inside it", **question.names)
        elif gap:
            text = Text("{name} is {gap} outside {other}", gap=Length(gap), **question.names)
        else:
            text = Text(
                "{name} is within the box of {other}, but no walls hold it", **question.names
            )
        ends = np.array([centre, other.mean(axis=0)])
        answers[i] = question.fault(text, ends, Text("Move it inside."), expected=0, actual=gap)
    return answers


def held(inspection: Inspection, questions: Sequence[Question]) -> Array:
    """Tried at the middle, then low down: a pencil in a cup has most of its length above it."""
    found = np.zeros(len(questions), bool)
    for spot in _middle, _foot, _stem:
        spots = ((i, spot(inspection, questions[i])) for i in np.flatnonzero(~found))
        if points := {i: point for i, point in spots if point is not None}:
            targets = [questions[i].target for i in points]
            found[list(points)] = _walled(inspection, np.array(list(points.values())), targets)
    return found


def _walled(inspection: Inspection, points: Array, targets: list[Body]) -> Array:
    sets = [inspection.surface(target) for target in targets]
    walls = gaps.walls_around(inspection.surfaces, points, sets)
    found = np.array(list(map(_are_enough, walls)), bool)
    # Lines along the axes slip between bars, and past the walls of a room that is turned.
    for i in np.flatnonzero(~found):
        if boxes.holds(inspection.box(targets[i]), points[[i, i]], 0):
            corners = gaps.triangles_across(inspection.surfaces, sets[i], points[i, 2])
            matrix = inspection.snapshot.matrices[inspection.anchor(targets[i])]
            x, y, _ = transforms.upright_axes(matrix)[:, 0]
            walls[i, :2] = fences.walls_along(corners, points[i], np.arctan2(y, x))
            found[i] = _are_enough(walls[i]) or fences.is_fenced(corners, points[i], walls[i, 2, 0])
    return found


def _are_enough(walls: Array) -> bool:
    """Two opposite sides and a third, or a floor and a corner."""
    between = walls.all(axis=1).any() and walls.sum() >= 3
    return bool(between or (walls[2, 0] and walls[:2].any(axis=1).all()))


def _is_around(inspection: Inspection, question: Question) -> bool:
    own, other = inspection.box(question.body), inspection.box(question.target)
    return bool(boxes.holds(own, other, ROUNDING) and not boxes.holds(other, own, ROUNDING))


def _middle(inspection: Inspection, question: Question) -> Array | None:
    return None if _is_around(inspection, question) else inspection.box(question.body).mean(axis=0)


def _foot(inspection: Inspection, question: Question) -> Array | None:
    """A fifth of the way up the body's own upright axis."""
    parts = inspection.surface(question.body)
    if not len(parts) or _is_around(inspection, question):
        return None
    axes = transforms.upright_axes(inspection.snapshot.matrices[inspection.anchor(question.body)])
    box = inspection.measures.extent(parts, axes)
    return axes @ (box[0] + boxes.sizes(box) * (0.5, 0.5, 0.2 if axes[2, 2] > 0 else 0.8))


def _stem(inspection: Inspection, question: Question) -> Array | None:
    """A little above the lowest corner: a flower is many times as tall as its vase, and wider."""
    own, other = inspection.box(question.body), inspection.box(question.target)
    parts = inspection.surface(question.body)
    if not len(parts) or own[1, 2] <= other[1, 2] or boxes.gaps(own, other):
        return None
    lowest = gaps.lowest_point(inspection.surfaces, parts)
    point = lowest + (0, 0, _REACHED_IN * boxes.sizes(other)[2])
    clear = (point > other[0] + ROUNDING).all() and (point < other[1] - ROUNDING).all()
    return point if clear and lowest[2] >= other[0, 2] - ROUNDING else None
