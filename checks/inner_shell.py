from collections.abc import Iterator

import numpy as np

from ..common.text import Text, counted
from .base.check import Check, Fault
from .base.elements import Offenders, mesh_fault, subject
from .base.inspection import Inspection


def run(inspection: Inspection) -> Iterator[Fault]:
    snapshot, measures = inspection.snapshot, inspection.measures
    for obj, facings in inspection.facings.items():
        offenders: Offenders = {
            part: {"FACE": np.flatnonzero(facing.buried[measures.survey_of(part).shells.of_face])}
            for part, facing in facings.items()
            if facing.buried.any()
        }
        if offenders:
            count = sum(int(facing.buried.sum()) for facing in facings.values())
            text = Text(
                "{name} has {shells} hidden inside its own solid",
                name=subject(snapshot, obj, offenders),
                shells=counted(count, "{n} shell", "{n} shells"),
            )
            yield mesh_fault(snapshot, obj, offenders, text, actual=count)


CHECK = Check(
    id="inner_shell",
    title="Hidden Shell",
    failure_type="bad_geometry",
    severity="error",
    finds=Text("An outward-facing shell is buried in the object's own solid, or doubles it."),
    why=Text("Nobody sees it, yet it costs faces and confuses booleans, glass and printing."),
    fix=Text("Delete the hidden shell. If it is meant as a cavity, flip its normals."),
    run=run,
)
