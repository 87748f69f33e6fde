from collections.abc import Iterator

from ..common.text import Text, counted
from .base.check import Check, Fault
from .base.inspection import Inspection


def run(inspection: Inspection) -> Iterator[Fault]:
    if not inspection.task.entries:
        return
    match, cast = inspection.match, inspection.cast
    # Copies past an entry's count are already a `presence` failure.
    surplus = {m for bodies in match.surplus.values() for body in bodies for m in body.members}
    accounted = surplus | match.owners.keys()
    counts = inspection.measures.counts_as_object.tolist()
    above_listed: set[int] = set()
    for obj in accounted:
        for ancestor in cast.ancestors(obj):
            if ancestor in above_listed:
                break
            above_listed.add(ancestor)
    apart = accounted | above_listed
    for obj, parent in enumerate(cast.parents):
        if obj in accounted or not (obj in above_listed or parent < 0 or parent in apart):
            continue
        # An unlisted assembly is one finding, at its top.
        members = [obj] if obj in above_listed else cast.family([obj], apart)
        if not any(counts[member] for member in members):
            continue
        name: object = inspection.names[obj]
        if parts := sum(counts[member] for member in members[1:]):
            name = Text(
                "{name}, with {parts},", name=name, parts=counted(parts, "{n} part", "{n} parts")
            )
        yield Fault(obj, Text("{name} is not in the task", name=name))


CHECK = Check(
    id="extra",
    title="Not in the Task",
    failure_type="missing_object",
    severity="warning",
    finds=Text("The task lists objects, and not this one. Cameras and bare Empties are exempt."),
    why=Text("It may be a leftover, such as the default cube, or a listed object misnamed."),
    fix=Text("Delete it, disable it for render, or add it to the task."),
    run=run,
    on_unlisted=True,
)
