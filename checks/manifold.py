from collections.abc import Iterator

import numpy as np

from ..common.text import Phrase, Series, Text, counted
from ..geometry.survey import Survey
from .base.check import Check, Fault
from .base.elements import Offenders, mesh_fault, subject
from .base.inspection import Inspection

ADVICE = {
    "malformed": Text("Delete the marked faces and build them again, each on distinct vertices."),
    "seams": Text("Weld the seams: in Edit Mode, Mesh > Clean Up > Merge by Distance."),
    "holes": Text("Close the holes: in Edit Mode, Mesh > Clean Up > Fill Holes."),
    "shared": Text("Delete the inner faces at these edges, or split the solids apart."),
    "wires": Text("Remove them: in Edit Mode, Mesh > Clean Up > Delete Loose."),
    "pinched": Text("Rip each marked vertex apart, or bridge the two sides with faces."),
    "sheet": Text("A floor or a backdrop can stay flat. To give it thickness, add Solidify."),
}


def run(inspection: Inspection) -> Iterator[Fault]:
    snapshot, measures = inspection.snapshot, inspection.measures
    for obj, parts in measures.flawed.items():
        surveys = {part: measures.survey_of(part) for part in parts}
        offenders: Offenders = {
            part: {"EDGE": edges, "VERT": flaws.pinched_verts, "FACE": flaws.malformed_faces}
            for part, flaws in ((part, survey.flaws) for part, survey in surveys.items())
            if len(edges := flaws.non_manifold_edges)
            or len(flaws.pinched_verts)
            or len(flaws.malformed_faces)
        }
        if not offenders:
            continue
        at_fault = [surveys[part] for part in offenders]
        name, causes = subject(snapshot, obj, offenders), _causes(at_fault)
        edge_count = sum(len(found["EDGE"]) for found in offenders.values())
        if all(map(_is_flat_sheet, at_fault)):
            cause, severity = "sheet", "warning"
            text = Text("{name} is a flat sheet with no thickness", name=name)
        else:
            cause, severity = next(iter(causes)), None
            text = Text("{name} has {faults}", name=name, faults=Series(list(causes.values())))
        details = {"actual": edge_count, "cause": cause, "advice": ADVICE[cause]}
        yield mesh_fault(snapshot, obj, offenders, text, severity=severity, **details)


def _is_flat_sheet(survey: Survey) -> bool:
    flaws, shells = survey.flaws, survey.shells
    others = flaws.seam_edges, flaws.wire_edges, flaws.shared_edges, flaws.malformed_faces
    only_rims = len(flaws.rim_edges) > 0 and not any(map(len, others))
    return only_rims and bool(np.all(shells.flat | shells.closed))


def _causes(surveys: list[Survey]) -> dict[str, Phrase]:
    """What is wrong, in the order that it is best mended."""

    def total(kind: str) -> int:
        return sum(len(getattr(survey.flaws, kind)) for survey in surveys)

    causes: dict[str, Phrase] = {}
    if n := total("malformed_faces"):
        causes["malformed"] = counted(n, "{n} malformed face", "{n} malformed or doubled faces")
    if n := total("seam_edges"):
        causes["seams"] = counted(n, "{n} edge on an unwelded seam", "{n} edges on unwelded seams")
    if n := total("rim_edges"):
        causes["holes"] = Text(
            "{holes} ({edges})",
            holes=counted(sum(survey.flaws.holes for survey in surveys), "{n} hole", "{n} holes"),
            edges=counted(n, "{n} open edge", "{n} open edges"),
        )
    if n := total("shared_edges"):
        causes["shared"] = counted(
            n, "{n} edge shared by three or more faces", "{n} edges shared by three or more faces"
        )
    if n := total("wire_edges"):
        causes["wires"] = counted(n, "{n} wire edge with no face", "{n} wire edges with no face")
    if n := total("pinched_verts"):
        causes["pinched"] = counted(
            n, "{n} vertex where two surfaces pinch", "{n} vertices where two surfaces pinch"
        )
    return causes


CHECK = Check(
    id="manifold",
    title="Not Watertight",
    failure_type="bad_geometry",
    severity="error",
    finds=Text(
        "An edge lacks exactly two faces, a vertex joins two fans of faces, or a face is "
        "malformed. A flat sheet, such as a floor, only warns."
    ),
    why=Text("Booleans, physics, glass and 3D printing all need a surface with a clear inside."),
    fix=Text("Weld seams, fill holes, and delete loose edges and inner faces."),
    run=run,
)
