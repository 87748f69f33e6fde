"""The fixes that move, turn or reparent whole bodies."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mathutils import Matrix

from ...checks.base.axes import filled, position_excess
from ...checks.base.places import location_for
from ...checks.rotation import nearest_allowed, rotations_of
from ...common.text import Text
from ...geometry import transforms
from ...geometry.arrays import Array
from ...report.finding import Finding
from . import resting
from .guards import decline, require_free, require_local
from .posing import about, frame_of, inverse, place, unscaled
from .trial import Trial


def move(trial: Trial, finding: Finding) -> None:
    _, body = trial.body(finding)
    origin = transforms.apply(_since(trial, body.members[0]), trial.inspection.origin(body))
    _shift(trial, body.members, filled(finding.expected, origin) - origin)


def turn(trial: Trial, finding: Finding) -> None:
    entry, body = trial.body(finding)
    since = _since(trial, trial.inspection.anchor(body))
    now = since[:3, :3] @ rotations_of(trial.inspection, body)
    allowed, angles = nearest_allowed(entry.rotation, now)
    best = angles.argmin()
    pivot = transforms.apply(since, trial.inspection.origin(body)) / trial.unit
    _displace(trial, body.members, about(pivot, allowed[best] @ now[best].T))


def drop(trial: Trial, finding: Finding) -> None:
    members = [trial.number(name) for name in finding.targets]
    support = _named(trial, finding.other) if finding.other else None
    _raise(trial, members, support, -finding.actual)


def lift(trial: Trial, finding: Finding) -> None:
    lifts, pair = trial.measured(resting.lifts), resting.sides(trial, finding)
    choices = [each for each in (pair, pair[::-1]) if each in lifts]
    if not choices:
        values = {"name": finding.object, "other": finding.other}
        decline(Text("{name} doesn't stand on {other}, so lifting won't settle it", **values))
    upper, lower = min(choices, key=lambda each: round(lifts[each], 4))
    body = trial.inspection.layout.body(upper)
    if trial.sweeping and not trial.inspection.entry_of(upper):
        decline(Text("The task doesn't list {name}, so Fix All doesn't move it", name=body.name))
    trial.change.name = body.name
    _raise(trial, body.members, lower, lifts[upper, lower])


def _bodies_by_name(trial: Trial) -> dict[str, int]:
    inspection = trial.inspection
    return {body.name: inspection.anchor(body) for _, body in inspection.match.owners.values()}


def _named(trial: Trial, name: str) -> int:
    return trial.measured(_bodies_by_name)[name]


def _since(trial: Trial, number: int) -> Array:
    """How this step's earlier fixes have moved it, in metres."""
    now = trial.worlds[number].copy()
    now[:3] *= trial.unit
    return now @ inverse(trial.inspection.snapshot.matrices[number], trial.objects[number])


def _raise(trial: Trial, members: Sequence[int], support: int | None, metres: float) -> None:
    metres -= _since(trial, members[0])[2, 3]
    if support is not None:
        metres += _since(trial, support)[2, 3]
    _shift(trial, members, np.array([0, 0, metres]))


def _shift(trial: Trial, members: Sequence[int], metres: Array) -> None:
    motion = np.eye(4)
    motion[:3, 3] = metres / trial.unit
    _displace(trial, members, motion)


def _misparented(trial: Trial) -> set[str]:
    return {f.object for f in trial.result.report.findings if f.check == "parent"}


def _is_in_place(trial: Trial, number: int, motion: Array) -> bool:
    """Whether it is at the task's location, and would no longer be."""
    entry, body = trial.inspection.match.owners.get(number, (None, None))
    if not entry or not body or body.root != number:
        return False
    location = location_for(trial.inspection, entry, body)
    origin = trial.worlds[number, :3, 3]
    now, then = (
        position_excess(location, point * trial.unit, entry.tolerance.location)
        for point in (origin, transforms.apply(motion, origin))
    )
    return bool(now <= 0 < then)


def _company(trial: Trial, members: Sequence[int], motion: Array) -> dict[int, None]:
    """The objects that go along: children and, if asked, loads. Not those already in place."""
    inspection, going = trial.inspection, list(members)
    moving = dict.fromkeys(members)
    for number in going:
        followers = [
            [child]
            for child in inspection.cast.children.get(number, ())
            if inspection.names[child] not in trial.measured(_misparented)
        ]
        if trial.carry:
            loads = trial.measured(resting.loads).get(number, ())
            followers += [list(inspection.layout.body(load).members) for load in loads]
        for group in followers:
            if not any(each in moving or _is_in_place(trial, each, motion) for each in group):
                moving.update(dict.fromkeys(group))
                going += group
    return moving


def _displace(trial: Trial, members: Sequence[int], motion: Array) -> None:
    cast, moving = trial.inspection.cast, _company(trial, members, motion)
    own = set(members)
    for number in moving:
        obj, world = trial.objects[number], trial.worlds[number].copy()
        if cast.parents[number] not in moving:
            require_free(obj)
            _require_unlocked(obj, motion, world)
            place(trial, obj, frame_of(obj, world), motion @ world)
            if number not in own:
                trial.change.notes.append(("carried", obj.name))
        for child in cast.children.get(number, ()):
            if child not in moving:
                held, where = trial.objects[child], trial.worlds[child]
                require_free(held)
                place(trial, held, motion @ frame_of(held, where), where)
        trial.expect(number, motion @ world, motion)


def _turn_of_fields(obj: Any, motion: Array, world: Array) -> Array:
    """How far each of its Euler angles would change."""
    if np.allclose(motion[:3, :3], np.eye(3)):
        return np.zeros(3)
    order = obj.rotation_mode if len(obj.rotation_mode) == 3 else "XYZ"
    to_fields = inverse(frame_of(obj, world), obj)
    now, then = (Matrix(unscaled(to_fields @ each).tolist()) for each in (world, motion @ world))
    before = now.to_euler(order, obj.rotation_euler)
    return np.array(then.to_euler(order, before)) - np.array(before)


def _require_unlocked(obj: Any, motion: Array, world: Array) -> None:
    way = inverse(frame_of(obj, world), obj)[:3, :3] @ (motion @ world - world)[:3, 3]
    turn = _turn_of_fields(obj, motion, world)
    if (np.abs([*way, *turn]) > 1e-5)[[*obj.lock_location, *obj.lock_rotation]].any():
        decline(Text("The transform of {name} is locked", name=obj.name))


def _tops(trial: Trial, finding: Finding) -> list[int]:
    _, body = trial.body(finding)
    return trial.inspection.cast.tops(set(body.members)) if body.root is None else [body.root]


def _reparent(trial: Trial, number: int, parent: Any) -> None:
    obj = trial.objects[number]
    trial.remember(obj, "matrix_parent_inverse", "parent_bone", "parent_type", "parent")
    obj.parent, obj.parent_type = parent, "OBJECT"
    trial.change.touched.add(number)


def set_parent(trial: Trial, finding: Finding) -> None:
    assert finding.other
    holder = _named(trial, finding.other)
    parent = trial.objects[holder]
    for number in _tops(trial, finding):
        obj, above = trial.objects[number], parent
        require_local(obj)
        while above and above != obj:
            above = above.parent
        if above:
            values = {"name": obj.name, "other": parent.name}
            decline(Text("{other} is under {name}. Clear its parent first", **values))
        frame = frame_of(obj, trial.worlds[number])
        _reparent(trial, number, parent)
        trial.assign(obj, "matrix_parent_inverse", inverse(trial.worlds[holder], parent) @ frame)


def clear_parent(trial: Trial, finding: Finding) -> None:
    for number in _tops(trial, finding):
        require_free(trial.objects[number])
        _reparent(trial, number, None)
        place(trial, trial.objects[number], np.eye(4), trial.worlds[number])
