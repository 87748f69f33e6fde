"""A fault in the elements of an object's meshes: its own, or those that it instances."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from ...common.text import Phrase, Text, some
from ...geometry.arrays import NOTHING, Array, marked
from ...geometry.triangulation import triangles_of
from ...report.finding import Domain, Marks
from ...scene.snapshot import Placing, Snapshot
from .check import Fault

Offenders = Mapping[int, dict[Domain, Array]]
"""By part, one for each mesh at fault."""

_MOST_INSTANCE_MARKS = 200_000


def subject(snapshot: Snapshot, obj: int, offenders: Offenders) -> Phrase | str:
    """The object's name, and where in its instances the fault is."""
    name = snapshot.objects[obj].name
    instanced = [part for part in offenders if snapshot.parts.placing[part] != Placing.OWN]
    if not instanced:
        return name
    sources = sorted({snapshot.source_of(part).name for part in instanced} - {name})
    if not sources:
        return Text("{name} (with its instances)", name=name)
    return Text("{name} (instancing {sources})", name=name, sources=some(sources))


def mesh_fault(
    snapshot: Snapshot, obj: int, offenders: Offenders, text: Phrase, **details: Any
) -> Fault:
    own = [found for p, found in offenders.items() if snapshot.parts.placing[p] == Placing.OWN]
    elements = {kind: found for kind, found in (own[0] if own else {}).items() if len(found)}
    marks = partial(_marks, snapshot, obj, offenders)
    return Fault(obj, text, elements=elements, marks=marks, **{"expected": 0, **details})


def _marks(snapshot: Snapshot, obj: int, offenders: Offenders) -> Marks:
    parts = snapshot.parts_of([obj])
    drawn: list[list[Array]] = [[], [], []]
    for part, found in offenders.items():
        mesh = snapshot.mesh_of(part)
        triangles = np.empty((0, 3), np.intp)
        if len(faces := found.get("FACE", NOTHING)):
            whole = triangles_of([mesh])[0]
            triangles = whole.verts[:, marked(mesh.face_count, faces)[whole.faces()]].T
        shapes = found.get("VERT", NOTHING), mesh.edges[found.get("EDGE", NOTHING)], triangles
        copies = parts[snapshot.parts.mesh[parts] == snapshot.parts.mesh[part]]
        most = max(1, _MOST_INSTANCE_MARKS // (len(offenders) * max(1, sum(map(len, shapes)))))
        matrices = snapshot.parts.matrix[copies[:most]]
        for kind, verts in zip(drawn, shapes, strict=True):
            points = mesh.positions[verts.ravel()] @ matrices[:, :3, :3].transpose(0, 2, 1)
            kind.append((points + matrices[:, None, :3, 3]).reshape(-1, *verts.shape[1:], 3))
    return Marks(*map(np.concatenate, drawn))
