from collections.abc import Iterator
from functools import partial

import numpy as np

from ..common.text import Text
from ..report.finding import Marks
from ..task.bodies import Body
from ..task.model import Entry
from .base.check import Check, EachBody, Fault
from .base.inspection import Inspection


def judge(inspection: Inspection, entry: Entry, body: Body) -> Iterator[Fault]:
    if entry.parent and inspection.is_reported_missing(entry.parent):
        return
    allowed = inspection.task.named[entry.parent] if entry.parent else (None,)
    tops = inspection.cast.tops(set(body.members)) if body.root is None else [body.root]
    for top in tops:
        above = (inspection.match.owners.get(obj) for obj in inspection.cast.ancestors(top))
        holder, holder_body = next(
            (o for o in above if o and top not in o[1].members), (None, None)
        )
        if holder not in allowed:
            yield _fault(inspection, entry, body, top, holder_body)
            return


def _fault(
    inspection: Inspection, entry: Entry, body: Body, top: int, holder: Body | None
) -> Fault:
    name, actual = body.name, holder.name if holder else inspection.snapshot.objects[top].parent
    if entry.parent is None:
        text = Text(
            "{name} is parented to {actual}, but should have no parent", name=name, actual=actual
        )
        advice = Text("Use Object > Parent > Clear and Keep Transformation.")
        return Fault(body, text, other=holder, actual=actual, advice=advice)
    if actual is None:
        text = Text(
            "{name} has no parent, but belongs under {parent}", name=name, parent=entry.parent
        )
    else:
        text = Text(
            "{name} is parented to {actual}, not to {parent}",
            name=name,
            actual=actual,
            parent=entry.parent,
        )
    origin = inspection.origin(body)
    nearest = min(
        inspection.bodies_named(entry.parent, apart_from=body),
        key=lambda other: float(np.linalg.norm(inspection.origin(other) - origin)),
        default=None,
    )
    line = np.array([[origin, inspection.origin(nearest or body)]])
    marks = partial(Marks, points=origin[None], wanted_lines=line)
    return Fault(body, text, other=nearest, expected=entry.parent, actual=actual, marks=marks)


CHECK = Check(
    id="parent",
    title="Wrong Parent",
    failure_type="wrong_hierarchy",
    severity="error",
    finds=Text(
        "The nearest ancestor that the task lists isn't the named one. Grouping Empties in "
        "between don't matter."
    ),
    why=Text("It looks right until the parent moves and leaves it behind."),
    fix=Text("Select it, then its parent, and use Object > Parent > Object (Keep Transform)."),
    run=EachBody(
        lambda entry: (entry.parent,) if entry.parent_given else None, judge, needs_match=True
    ),
)
