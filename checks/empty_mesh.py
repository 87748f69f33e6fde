from collections.abc import Iterator

import numpy as np

from ..common.text import Text
from .base.check import Check, Fault
from .base.inspection import Inspection


def run(inspection: Inspection) -> Iterator[Fault]:
    for index in np.flatnonzero(~inspection.measures.shows).tolist():
        obj = inspection.snapshot.objects[index]
        if not obj.evaluated and obj.type == "MESH":
            text = Text("{name} could not be checked: Blender doesn't evaluate it", name=obj.name)
            advice = Text("A driver or a keyframe disables it in viewports. Enable it there.")
            yield Fault(index, text, cause="unevaluated", advice=advice)
        elif obj.type == "MESH" and not obj.instanced_types and not obj.library_missing:
            text = Text("{name} has no faces, so it renders nothing", name=obj.name)
            yield Fault(index, text, expected={"min": 1}, actual=0)


CHECK = Check(
    id="empty_mesh",
    title="Empty Mesh",
    failure_type="bad_geometry",
    severity="error",
    finds=Text("A mesh object gives no faces and no instances."),
    why=Text("It has a name in the outliner, but nothing of it shows in a render."),
    fix=Text("Give it faces, see whether a modifier removes them, or delete the object."),
    run=run,
)
