from collections.abc import Iterator

from ..common.text import Text
from ..task.bodies import Body
from ..task.model import Entry
from .base.check import Check, EachBody, Fault
from .base.inspection import Inspection


def judge(inspection: Inspection, entry: Entry, body: Body) -> Iterator[Fault]:
    faces = int(inspection.measures.object_faces[list(body.members)].sum())
    if entry.max_faces is not None and faces > entry.max_faces:
        text = Text(
            "{name} has {faces} faces, over its budget of {budget}",
            name=body.name,
            faces=f"{faces:,}",
            budget=f"{int(entry.max_faces):,}",
        )
        yield Fault(body, text, expected={"max": entry.max_faces}, actual=faces)


CHECK = Check(
    id="face_budget",
    title="Too Many Faces",
    failure_type="bad_geometry",
    severity="error",
    finds=Text("A body has more faces than its entry's max_faces, after modifiers and instancing."),
    why=Text("Games and viewers slow down when assets go over their budget."),
    fix=Text("Lower its subdivision levels, or add a Decimate modifier."),
    run=EachBody(lambda entry: entry.max_faces, judge),
)
