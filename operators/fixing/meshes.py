"""The fixes that edit a mesh's faces, edges and vertices."""

from collections.abc import Callable
from functools import partial
from typing import Any

import bpy  # noqa: F401  # isort: skip  (it must load before bmesh)
import bmesh
import numpy as np

from ...common.text import Text
from ...geometry.arrays import NOTHING, Array, marked, owners
from ...geometry.mesh import Mesh
from ...geometry.survey import survey_of
from ...report.finding import Finding
from ...scene.arrays import read_mesh
from ..showing.origin import Elements, Suspect
from .guards import decline, require_editable
from .trial import Trial
from .upkeep import as_bmesh, keeping_normals, keeping_textures, materials_of, pick
from .welding import weld

Edit = Callable[[Any], None]
Plan = Callable[[Trial, Any, Mesh, Elements], Edit | None]
"""From an object, its editable mesh and the offending elements. None if there's nothing to do."""


def mend(plan: Plan, trial: Trial, finding: Finding) -> None:
    number, snapshot = trial.number(finding.targets[0]), trial.inspection.snapshot
    obj = trial.objects[number]
    if obj.data in trial.edited:  # mended along with an object that shares it
        trial.change.touched.update(trial.numbers.get(o, number) for o in trial.users[obj.data])
        return
    suspect = Suspect(snapshot, finding)
    if not finding.elements:
        source = finding.object if trial.sweeping else suspect.instanced_source(obj)
        if source == finding.object:
            decline(Text("The fault is in the instances that {name} makes", name=source))
        values = {"source": source, "name": obj.name}
        decline(Text("The fault is in {source}, which {name} instances. Fix it there", **values))
    users = trial.users[obj.data]
    for user in users:
        require_editable(user)
        for child in trial.children[user]:
            if child.parent_type in ("VERTEX", "VERTEX_3") and plan is not turn_normals:
                values = {"name": child.name, "other": user.name}
                decline(Text("{name} is parented to vertices of {other}", **values))
    mesh, evaluated = read_mesh(obj.data), snapshot.mesh_of(suspect.parts[0])
    mesh = evaluated if mesh.equals(evaluated) else mesh  # which is surveyed already
    flaws = survey_of(mesh).flaws
    if len(flaws.malformed_faces) or len(flaws.non_finite_verts):
        decline(Text("Mend the malformed faces or vertices of {name} first", name=obj.name))
    elements = suspect.editable_faults(obj)
    if not elements or not (edit := plan(trial, obj, mesh, elements)):
        if any(each.show_render for each in obj.modifiers):
            if not trial.sweeping and not elements:
                decline(suspect.maker(obj))
            decline(Text("The modifiers of {name} make this fault, not its mesh", name=obj.name))
        decline(Text("A shape key of {name} makes this fault, not its mesh", name=obj.name))
    materials = materials_of(users)

    def edit_with_care(data: Any) -> None:
        with keeping_textures(data, materials):
            edit(data)

    trial.edit_data(users, edit_with_care)
    if plan in (fill_holes, delete_shells):
        trial.reshaped.update(range(len(trial.objects)))  # instances and booleans follow


def weld_seams(_trial: Trial, obj: Any, mesh: Mesh, _elements: Elements) -> Edit | None:
    seams = survey_of(mesh).flaws.seam_edges
    return partial(weld, obj.name, mesh, bool(obj.vertex_groups)) if len(seams) else None


def turn_normals(trial: Trial, obj: Any, mesh: Mesh, elements: Elements) -> Edit | None:
    faces, survey = elements["FACE"], survey_of(mesh)
    if len(survey.flaws.twisted_faces):
        decline(
            Text("{name} has a twist, so its faces can't all point the same way", name=obj.name)
        )
    if trial.sweeping and not len(survey.shells.against) and obj.material_slots:
        slots = np.unique(mesh.face_slots[faces]) if len(mesh.face_slots) else np.zeros(1, int)
        used = [obj.material_slots[min(i, len(obj.material_slots) - 1)] for i in slots.tolist()]
        if all(slot.material and slot.material.use_backface_culling for slot in used):
            decline(Text("{name} may be meant as an outline or a backdrop", name=obj.name))

    def edit(data: Any) -> None:
        with keeping_normals(data, turned=marked(mesh.face_count, faces)):
            if len(faces) == mesh.face_count:
                data.flip_normals()
            else:
                with as_bmesh(data) as bm:
                    bmesh.ops.reverse_faces(bm, faces=pick(bm.faces, faces))

    return edit


def fill_holes(_trial: Trial, obj: Any, mesh: Mesh, elements: Elements) -> Edit | None:
    survey = survey_of(mesh)
    rims = np.intersect1d(survey.flaws.rim_edges, elements.get("EDGE", NOTHING))
    if not len(rims):
        return None
    if len(survey.flaws.seam_edges):
        decline(Text("Weld the seams of {name} first", name=obj.name))
    on_sheet = survey.shells.flat[survey.shells.of_face[owners(np.diff(mesh.face_starts))]]
    rims = np.setdiff1d(rims, mesh.corner_edges[on_sheet])
    if not len(rims):
        decline(Text("The open edges of {name} are the rim of a flat sheet", name=obj.name))

    def edit(data: Any) -> None:
        with keeping_normals(data), as_bmesh(data) as bm:
            bmesh.ops.holes_fill(bm, edges=pick(bm.edges, rims), sides=0)

    return edit


def delete_shells(_trial: Trial, _obj: Any, _mesh: Mesh, elements: Elements) -> Edit:
    def edit(data: Any) -> None:
        with keeping_normals(data), as_bmesh(data) as bm:
            bmesh.ops.delete(bm, geom=pick(bm.faces, elements["FACE"]), context="FACES")

    return edit


def delete_loose(_trial: Trial, obj: Any, mesh: Mesh, _elements: Elements) -> Edit | None:
    wires = survey_of(mesh).flaws.wire_edges
    verts: Array = np.flatnonzero(~marked(len(mesh.positions), mesh.corner_verts))
    if not len(wires) and not len(verts):
        return None
    if not mesh.face_count:
        decline(Text("Nothing would be left of {name}", name=obj.name))

    def edit(data: Any) -> None:
        with as_bmesh(data) as bm:
            edges, loose = pick(bm.edges, wires), pick(bm.verts, verts)
            bmesh.ops.delete(bm, geom=edges, context="EDGES_FACES")
            bmesh.ops.delete(bm, geom=loose, context="VERTS")

    return edit
