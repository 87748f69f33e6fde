from collections.abc import Iterator

import numpy as np

from ..common.text import Text, counted
from ..geometry.arrays import Array
from ..report.finding import Domain
from .base.check import Check, Fault
from .base.elements import mesh_fault, subject
from .base.inspection import Inspection


def run(inspection: Inspection) -> Iterator[Fault]:
    snapshot = inspection.snapshot
    for obj, facings in inspection.facings.items():
        offenders: dict[int, dict[Domain, Array]] = {}
        uneven = twisted = shells = faces = 0
        for part, facing in facings.items():
            survey = inspection.measures.survey_of(part)
            wrong = np.union1d(facing.faces_to_flip(survey.shells), survey.flaws.twisted_faces)
            if len(wrong):
                offenders[part] = {"FACE": wrong}
                uneven += len(survey.shells.against)
                twisted += len(survey.flaws.twisted_faces)
                shells += int(facing.inverted.sum())
                faces += len(survey.shells.of_face)
        if not offenders:
            continue
        name = subject(snapshot, obj, offenders)
        count = sum(len(found["FACE"]) for found in offenders.values())
        cause, advice = "flipped", None
        if twisted:
            cause, advice = "twisted", Text("Cut the surface at the marked faces and untwist it.")
            text = Text("{name} has a twist, so its faces can't all point the same way", name=name)
        elif uneven:
            flipped = counted(count, "{n} flipped face", "{n} flipped faces")
            text = Text("{name} has {faults}", name=name, faults=flipped)
        elif count == faces:
            text = Text("{name} is inside out", name=name)
        else:
            inverted = counted(shells, "{n} inside-out shell", "{n} inside-out shells")
            text = Text("{name} has {faults}", name=name, faults=inverted)
        yield mesh_fault(snapshot, obj, offenders, text, actual=count, cause=cause, advice=advice)


CHECK = Check(
    id="normals",
    title="Flipped Normals",
    failure_type="bad_geometry",
    severity="error",
    finds=Text(
        "Neighbouring faces point opposite ways, or a closed shell is inside out. A cavity's wall "
        "faces the cavity, and a room may face inward."
    ),
    why=Text("Flipped faces shade wrongly, and game engines don't draw them."),
    fix=Text("In Edit Mode, select all and use Mesh > Normals > Recalculate Outside."),
    run=run,
)
