from collections.abc import Iterator

import numpy as np

from ..common.text import Series, Text, counted
from ..geometry.survey import Flaws
from .base.check import Check, Fault
from .base.elements import Offenders, mesh_fault, subject
from .base.inspection import Inspection


def run(inspection: Inspection) -> Iterator[Fault]:
    snapshot, measures = inspection.snapshot, inspection.measures
    lost = ~np.isfinite(snapshot.matrices).all(axis=(1, 2))
    lost[snapshot.parts.owner[~np.isfinite(snapshot.parts.matrix).all(axis=(1, 2))]] = True
    for obj in np.flatnonzero(lost).tolist():
        text = Text(
            "{name} has a transform that is not a finite number", name=inspection.names[obj]
        )
        advice = Text("Type a number into each of its location, rotation and scale fields.")
        yield Fault(obj, text, cause="non_finite", severity="error", advice=advice)
    for obj, parts in measures.flawed.items():
        flaws = {part: measures.survey_of(part).flaws for part in parts}
        if not lost[obj] and (
            fault := _non_finite(inspection, obj, flaws) or _sizeless(inspection, obj, flaws)
        ):
            yield fault


def _non_finite(inspection: Inspection, obj: int, flaws: dict[int, Flaws]) -> Fault | None:
    offenders: Offenders = {
        part: {"VERT": own.non_finite_verts}
        for part, own in flaws.items()
        if len(own.non_finite_verts)
    }
    if not offenders:
        return None
    count = sum(len(found["VERT"]) for found in offenders.values())
    text = Text(
        "{name} has {vertices} with coordinates that are not finite numbers",
        name=subject(inspection.snapshot, obj, offenders),
        vertices=counted(count, "{n} vertex", "{n} vertices"),
    )
    advice = Text("Delete those vertices, or mend the script or the nodes that made them.")
    details = {"actual": count, "cause": "non_finite", "severity": "error", "advice": advice}
    return mesh_fault(inspection.snapshot, obj, offenders, text, **details)


def _sizeless(inspection: Inspection, obj: int, flaws: dict[int, Flaws]) -> Fault | None:
    offenders: Offenders = {
        part: {"FACE": own.zero_area_faces, "EDGE": own.zero_length_edges, "VERT": own.loose_verts}
        for part, own in flaws.items()
        # Bare points are `empty_mesh`'s to report, or else they carry instances.
        if inspection.measures.part_faces[part]
        and (len(own.zero_area_faces) or len(own.zero_length_edges) or len(own.loose_verts))
    }
    if not offenders:
        return None
    faces, edges, verts = np.sum([list(map(len, f.values())) for f in offenders.values()], axis=0)
    faults = [
        (faces, counted(faces, "{n} zero-area face", "{n} zero-area faces")),
        (edges, counted(edges, "{n} zero-length edge", "{n} zero-length edges")),
        (verts, counted(verts, "{n} loose vertex", "{n} loose vertices")),
    ]
    text = Text(
        "{name} has {faults}",
        name=subject(inspection.snapshot, obj, offenders),
        faults=Series([phrase for count, phrase in faults if count]),
    )
    details = {"actual": faces + edges + verts, "cause": "sizeless" if faces or edges else "loose"}
    return mesh_fault(inspection.snapshot, obj, offenders, text, **details)


CHECK = Check(
    id="degenerate",
    title="Degenerate Geometry",
    failure_type="bad_geometry",
    severity="warning",
    finds=Text(
        "Zero-area faces, zero-length edges or loose vertices, relative to the mesh's size. "
        "Coordinates that aren't finite are an error."
    ),
    why=Text("They have no direction, so they spoil shading, bevels and exports."),
    fix=Text("In Edit Mode, use Mesh > Clean Up > Degenerate Dissolve, then Delete Loose."),
    run=run,
)
