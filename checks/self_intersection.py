from collections.abc import Iterator
from functools import cache

from ..common.text import Text, counted
from ..geometry.arrays import Array
from ..geometry.self_crossing import crossing_faces
from .base.check import Check, Fault
from .base.elements import Offenders, mesh_fault, subject
from .base.inspection import Inspection


def run(inspection: Inspection) -> Iterator[Fault]:
    snapshot, measures = inspection.snapshot, inspection.measures

    @cache
    def crossing(mesh: int) -> Array:
        return crossing_faces(snapshot.meshes[mesh], measures.surveys[mesh].shells)

    usable = measures.under_mesh_rules & (inspection.surfaces.triangle_counts > 0)
    for obj, parts in measures.distinct_meshes(usable).items():
        if (inspection.entry_of(obj) or inspection.task).checks.get(CHECK.id, "off") == "off":
            continue
        found = {part: crossing(int(snapshot.parts.mesh[part])) for part in parts}
        offenders: Offenders = {
            part: {"FACE": faces} for part, faces in found.items() if len(faces)
        }
        if offenders:
            count = sum(map(len, found.values()))
            text = Text(
                "{name} passes through itself at {faces}",
                name=subject(snapshot, obj, offenders),
                faces=counted(count, "{n} face", "{n} faces"),
            )
            yield mesh_fault(snapshot, obj, offenders, text, actual=count)


CHECK = Check(
    id="self_intersection",
    title="Self-Intersection",
    failure_type="bad_geometry",
    severity="off",
    finds=Text(
        "Faces of one shell cross each other. It runs only when a task gives it a severity."
    ),
    why=Text("Printing, booleans and cloth need a surface that doesn't pass through itself."),
    fix=Text("Pull the crossing faces apart, or remesh the object."),
    run=run,
)
