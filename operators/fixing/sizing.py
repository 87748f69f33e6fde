"""Applying scale and resizing: both move a transform into the mesh."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from mathutils import Matrix

from ...checks.base.axes import wanted
from ...checks.base.places import location_for
from ...checks.dimensions import Reading, readings
from ...common.errors import SceneCheckError
from ...common.text import Text
from ...geometry.arrays import Array
from ...report.finding import Finding
from ...task.bodies import Body
from . import guards
from .guards import decline
from .posing import about, frame_of, inverse, is_close, is_rigid, place, reframe, unscaled
from .trial import Trial
from .upkeep import keeping_normals, keeping_textures, materials_of

MOST_COPIES = 8
"""Fix All splits a shared mesh into no more than this. Past it, the sharing is the point."""
_IDENTITY = np.eye(4)


def apply_scale(trial: Trial, finding: Finding) -> None:
    number = trial.number(finding.targets[0])
    heirs = _heirs(trial, number)
    if not heirs or trial.objects[number].type in ("MESH", "EMPTY"):
        _apply(trial, number)
    for heir in heirs:
        _apply(trial, heir)
    # An Empty above would keep the scale, and hand it to the next child.
    for above in trial.inspection.cast.ancestors(number):
        if _is_plain_empty(trial.objects[above]):
            try:
                _require_scalable(trial, trial.objects[above])
            except SceneCheckError:
                break
            _apply(trial, above)


def _reported(trial: Trial) -> set[int]:
    findings = trial.result.report.findings
    return {trial.number(f.targets[0]) for f in findings if f.check == "scale" and f.targets}


def _heirs(trial: Trial, number: int) -> list[int]:
    """The descendants that its finding stands for."""
    inspection = trial.inspection
    _, *family = inspection.cast.family([number], trial.measured(_reported))
    return [
        each
        for each in family
        if inspection.entry_of(each) is inspection.entry_of(number)
        and np.abs(inspection.measures.scales[each] - 1).max() > inspection.tolerance_of(each).scale
        and (inspection.measures.object_faces[each] or _is_plain_empty(trial.objects[each]))
    ]


def _is_plain_empty(obj: Any) -> bool:
    is_field = obj.field and obj.field.type != "NONE"
    return obj.type == "EMPTY" and obj.instance_type == "NONE" and not obj.data and not is_field


def _rest(trial: Trial, number: int) -> tuple[Array, Array]:
    """Its world matrix without scale, and what is left for the mesh to take."""
    obj, world = trial.objects[number], trial.worlds[number]
    inverse(world, obj)
    rigid = unscaled(world, np.sign(obj.scale * obj.delta_scale))
    return rigid, np.linalg.inv(rigid) @ world


def _sharers(trial: Trial) -> Callable[[Any], dict[bytes, list[int]]]:
    @cache
    def by_scale(data: Any) -> dict[bytes, list[int]]:
        groups = defaultdict(list)
        for user in trial.users[data]:
            try:
                _require_scalable(trial, user)
                if (number := trial.numbers.get(user)) is not None:
                    groups[_likeness(_rest(trial, number)[1])].append(number)
            except SceneCheckError:
                continue
        return groups

    return by_scale


def _likeness(matrix: Array) -> bytes:
    linear = matrix[:3, :3]
    size = np.abs(linear).max()
    return (np.append(linear / size, np.log(size)).round(5) + 0.0).tobytes()


def _apply(trial: Trial, number: int) -> None:
    obj = trial.objects[number]
    if is_rigid(trial.worlds[number]):  # done along with another
        trial.change.touched.add(number)
        return
    _require_scalable(trial, obj)
    rest, group = _rest(trial, number)[1], [number]
    if obj.data and len(trial.users[obj.data]) > 1:
        groups = trial.measured(_sharers)(obj.data)
        if trial.sweeping and len(groups) > MOST_COPIES:
            values = {"name": obj.name, "n": len(groups)}
            decline(Text("{name} shares its mesh at {n} scales, each needing a copy", **values))
        group = groups[_likeness(rest)]
    for each in group:
        _repose(trial, each, _rest(trial, each)[0])
        _rescale_modifiers(trial, trial.objects[each], rest)
    _bake(trial, [trial.objects[each] for each in group], rest)


def _require_bakeable(obj: Any) -> None:
    if _is_plain_empty(obj):
        return
    if obj.instance_type != "NONE":
        decline(Text("The scale of {name} is what sizes its instances", name=obj.name))
    if obj.type not in ("MESH", "CURVE", "SURFACE", "FONT"):
        decline(
            Text(
                "Only a mesh, a curve or a text can take its scale, and {name} is none",
                name=obj.name,
            )
        )
    guards.require_editable(obj)


def _object_space_readers(_trial: Trial) -> Callable[[Any], bool]:
    return cache(guards.reads_object_space)


def _require_scalable(trial: Trial, obj: Any) -> None:
    guards.require_free(obj)
    _require_bakeable(obj)
    guards.require_no_projector(obj, trial.user_map[obj])
    for child in trial.children[obj]:
        guards.require_local(child)
    for material in filter(trial.measured(_object_space_readers), materials_of([obj])):
        values = {"name": obj.name, "material": material.name}
        decline(Text("{material} is laid out by the scale of {name}, and would change", **values))


def _repose(trial: Trial, number: int, world: Array, motion: Array | None = None) -> None:
    """Give it this world matrix, and leave its children where they are."""
    obj, before = trial.objects[number], trial.worlds[number].copy()
    frame = frame_of(obj, before)
    if is_rigid(world):
        if not is_rigid(frame):
            reframe(trial, obj, frame, frame := unscaled(frame))
        trial.assign(obj, "delta_scale", (1, 1, 1))
        trial.assign(obj, "scale", (1, 1, 1))
    place(trial, obj, frame, world)
    trial.expect(number, world, motion)
    lost = inverse(world, obj) @ before
    for child in trial.children[obj]:
        if child.parent_type != "VERTEX":
            guards.require_local(child)
            own = lost @ np.array(child.matrix_parent_inverse, float)
            trial.assign(child, "matrix_parent_inverse", own)


def _bake(trial: Trial, objects: list[Any], matrix: Array) -> None:
    if objects[0].type == "EMPTY":
        size = objects[0].empty_display_size * np.abs(matrix[:3, :3]).max()
        trial.assign(objects[0], "empty_display_size", size)
    elif not is_close(matrix, _IDENTITY):
        trial.edit_data(
            objects, partial(_transform, objects[0].type, materials_of(objects), matrix)
        )


def _transform(kind: str, materials: list[Any], matrix: Array, data: Any) -> None:
    if kind == "FONT":  # the audit tells whether these few lengths can express it
        for name, axis in ("size", 0), ("bevel_depth", 0), ("offset", 0), ("extrude", 2):
            setattr(data, name, getattr(data, name) * abs(matrix[axis, axis]))
        return
    if kind != "MESH":
        data.transform(Matrix(matrix.tolist()), shape_keys=True)
        return
    with keeping_textures(data, materials, matrix), keeping_normals(data, matrix):
        data.transform(Matrix(matrix.tolist()), shape_keys=True)
        if np.linalg.det(matrix) < 0:
            data.flip_normals()
        data.update()


def _rescale_modifiers(trial: Trial, obj: Any, matrix: Array) -> None:
    """Lengths in a modifier are in the mesh's units. The audit tells whether this was enough."""
    factors = np.diagonal(matrix)[:3]
    even = is_close(np.abs(factors), np.abs(factors[[0, 0, 0]]))
    for modifier in obj.modifiers:
        if obj.animation_data and (obj.animation_data.action or obj.animation_data.drivers):
            values = {"name": obj.name, "modifier": modifier.name}
            decline(Text("The {modifier} modifier of {name} may be animated", **values))
        if modifier.type == "ARRAY":
            offset = np.array(modifier.constant_offset_displace) * factors
            trial.assign(modifier, "constant_offset_displace", offset)
            turned = np.array(modifier.relative_offset_displace) * np.sign(factors)
            trial.assign(modifier, "relative_offset_displace", turned)
        if even and getattr(modifier, "offset_type", "") != "PERCENT":
            for each in modifier.bl_rna.properties:
                is_length = each.unit == "LENGTH" and not each.is_readonly and not each.is_array
                if is_length and each.identifier != "width_pct":
                    value = getattr(modifier, each.identifier) * abs(factors[0])
                    trial.assign(modifier, each.identifier, value)


def _log_factors(goal: Array, size: Array) -> Array:
    """A free axis keeps its proportion to the others. Not finite if no stretch will do."""
    size = np.where(size <= 1e-6 * size.max(), 0, size)
    given = ~np.isnan(goal) & ((size > 0) | (goal > 0))
    with np.errstate(all="ignore"):
        logs = np.log(goal / size)
        return np.where(given, logs, logs[given].sum() / max(given.sum(), 1))


def _reading(trial: Trial, body: Body, goal: Array) -> Reading:
    """The one that needs the least stretching. The world's axes would shear a slanted body."""
    found = list(readings(trial.inspection, body))
    slanted = [each for each in found if np.abs(each.axes).max(axis=0).min() < 1 - 1e-6]
    return min(slanted or found, key=lambda r: round(np.abs(_log_factors(goal, r.size)).max(), 5))


def resize(trial: Trial, finding: Finding) -> None:
    entry, body = trial.body(finding)
    inspection, (goal,) = trial.inspection, wanted([entry.dimensions])
    reading = _reading(trial, body, goal)
    logs = _log_factors(goal, reading.size)
    if not np.isfinite(logs).all():
        decline(Text("Stretching can't give {name} a thickness, or take it away", name=body.name))
    factors = np.exp(logs)
    foot = reading.axes @ [*reading.box.mean(axis=0)[:2], reading.box[0, 2]]
    (location,) = wanted([location_for(inspection, entry, body)])
    pivot = np.where(np.isnan(location), foot, inspection.origin(body))
    stretch = about(pivot / trial.unit, reading.axes * factors @ np.linalg.inv(reading.axes))
    for number in body.members:
        _stretch(trial, number, stretch)
    trial.reshaped.update(body.members)


def _stretch(trial: Trial, number: int, stretch: Array) -> None:
    obj, world = trial.objects[number], stretch @ trial.worlds[number]
    guards.require_free(obj)
    rigid = _rest(trial, number)[0]
    rigid[:3, 3] = world[:3, 3]
    if not trial.inspection.measures.shows[number]:
        kept = trial.worlds[number].copy()
        kept[:3, 3] = world[:3, 3]
        _repose(trial, number, kept, stretch)
        return
    try:
        _require_scalable(trial, obj)
    except SceneCheckError:  # only its scale can size it, which `scale` will then report
        _repose(trial, number, world, stretch)
    else:
        _repose(trial, number, rigid, stretch)
        _rescale_modifiers(trial, obj, rest := np.linalg.inv(rigid) @ world)
        _bake(trial, [obj], rest)
