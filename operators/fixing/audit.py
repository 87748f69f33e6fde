"""Judging a trial by the evaluation that follows it: which changes must be taken back, and why."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from ...common.text import Phrase, Text
from ...geometry.arrays import Array, marked
from ...geometry.mesh import Mesh
from ...report.finding import SEVERITIES, Finding
from ..result import Result
from .offers import MESH_FIXES, SCALE, amount, fixes_for
from .outcome import key_of
from .trial import Change, Trial

_SAME_SHAPE = 1e-4
"""As a share of the size."""
_ROUNDING = 2e-6
"""Of 32-bit coordinates, as a share of their distance from the origin."""
_VIEWS = np.array([(0.37, 0.58, 0.72), (-0.81, 0.53, -0.23)])


def caused(before: Result, after: Result) -> list[Finding]:
    """The errors and warnings that are new, or graver. No trial is compared with the goal."""
    known = {key_of(f): SEVERITIES.index(f.severity) for f in reversed(before.report.findings)}
    return [
        finding
        for finding in after.report.findings
        if finding.check != "goal"
        and SEVERITIES.index(finding.severity)
        < known.get(key_of(finding), SEVERITIES.index("info"))
    ]


def objections(trial: Trial) -> dict[Change, Phrase]:
    """A single fix may cause another fault, which is then told. Fix All may not."""
    if trial.inspection.names != trial.start.inspection.names:
        return dict.fromkeys(trial.changes, Text("That would change which objects are rendered"))
    by_object = defaultdict(list)
    for change in trial.changes:
        for number in change.touched:
            by_object[number].append(change)
    found: dict[Change, Phrase] = {}
    for number in _disturbed(trial):
        obj = trial.objects[number]
        culprits = by_object.get(number) or [
            change for used in _used_by(trial, obj) for change in by_object.get(used, ())
        ]
        for change in culprits or trial.changes:
            found.setdefault(change, _disturbance(change, obj))
    if trial.sweeping and not found:
        for finding in caused(trial.start, trial.result):
            text = Text("That would cause another fault: {fault}", fault=finding.text)
            for number in map(trial.number, finding.targets):
                # Scale is reported by family, so applying one can bring another to light.
                changes = by_object.get(number, ())
                found |= {c: text for c in changes if c.fix != SCALE or finding.check != "scale"}
    return found or dict(_in_vain(trial))


def _in_vain(trial: Trial) -> Iterator[tuple[Change, Phrase]]:
    left = {key_of(finding): finding for finding in trial.result.report.findings}
    for change in trial.changes:
        if not (still := left.get(key_of(change.finding))):
            continue
        if change.fix in MESH_FIXES:
            if change.fix not in fixes_for(trial.inspection, still):
                continue
            before = amount(trial.start.inspection, change.finding, change.fix)
            if amount(trial.inspection, still, change.fix) < before:
                change.notes.append(("partly", change.name))
                continue
        yield change, Text("That wouldn't mend it: {fault}", fault=still.text)


def _disturbance(change: Change, obj: Any) -> Phrase:
    if obj.name not in change.finding.targets:
        return Text("That would also move or reshape {name}", name=obj.name)
    if any(modifier.show_render for modifier in obj.modifiers):
        return Text("That would change what the modifiers of {name} make", name=obj.name)
    return Text("That would change the shape of {name}", name=obj.name)


def _uses(trial: Trial) -> dict[Any, list[Any]]:
    uses = defaultdict(list)
    for block, users in trial.user_map.items():
        for user in users:
            if not isinstance(user, bpy.types.Scene):
                uses[user].append(block)
    return uses


def _used_by(trial: Trial, obj: Any) -> list[int]:
    uses, found, seen = trial.measured(_uses), [obj], {obj}
    for block in found:
        new = set(uses.get(block, ())) - seen
        seen |= new
        found += new
    return [trial.numbers[block] for block in found if block in trial.numbers]


def _same_matrices(a: Array, b: Array) -> Array:
    size = np.abs(b[:, :3, :3]).max(axis=(1, 2))
    off = np.abs(np.nan_to_num(a - b))
    far = np.abs(b[:, :3, 3]).max(axis=1)
    turned = off[:, :3, :3].max(axis=(1, 2)) > _SAME_SHAPE * size
    return ~turned & ~(off[:, :3, 3].max(axis=1) > 1e-5 + 5 * _ROUNDING * far)


@np.errstate(all="ignore")
def _disturbed(trial: Trial) -> list[int]:
    """The objects that aren't where, or what, they were meant to be."""
    before, after = trial.start.inspection.snapshot, trial.inspection.snapshot
    metres, count = np.diag([trial.unit] * 3 + [1]), len(trial.objects)
    wrong = ~_same_matrices(after.matrices, metres @ trial.worlds)
    judged = ~marked(count, np.array(list(trial.reshaped), np.intp))
    wrong |= judged & (np.diff(before.first_part) != np.diff(after.first_part))
    old, new = (np.flatnonzero((judged & ~wrong)[s.parts.owner]) for s in (before, after))
    owner = before.parts.owner[old]
    meant = (metres @ trial.motions @ np.linalg.inv(metres))[owner] @ before.parts.matrix[old]
    serials = [np.array([mesh.serial for mesh in s.meshes], np.intp) for s in (before, after)]
    same = serials[0][before.parts.mesh[old]] == serials[1][after.parts.mesh[new]]
    for i in np.flatnonzero(~(same & _same_matrices(after.parts.matrix[new], meant))).tolist():
        if not wrong[owner[i]]:
            was = _profile(before.mesh_of(old[i]), meant[i])
            now = _profile(after.mesh_of(new[i]), after.parts.matrix[new[i]])
            wrong[owner[i]] = was.shape != now.shape or _differ(was, now)
    return list(np.flatnonzero(wrong).tolist())


def _profile(mesh: Mesh, matrix: Array) -> Array:
    """The faces' corners as seen along two lines: the same however they are joined or numbered."""
    seen = (_VIEWS @ matrix[:3, :3]) @ mesh.positions.T + (_VIEWS @ matrix[:3, 3])[:, None]
    return np.sort(seen[:, mesh.corner_verts] if mesh.face_count else seen, axis=1)


def _differ(a: Array, b: Array) -> bool:
    if not a.size:
        return False
    allowed = _SAME_SHAPE * (a[:, -1] - a[:, 0]).max() + _ROUNDING * np.abs(a).max()
    return bool(np.abs(a - b).max() > allowed)
