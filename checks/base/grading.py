"""The task decides how much each fault matters."""

from ...report.finding import SEVERITIES, Finding
from ...task.bodies import WHOLE_SCENE, Body
from ...task.model import Entry, Task
from .check import Check, Fault, Subject
from .inspection import Inspection


def is_on(check: Check, task: Task) -> bool:
    settings = task.checks, *(entry.checks for entry in task.entries)
    return any(each.get(check.id, check.severity) != "off" for each in settings)


def grade(inspection: Inspection, check: Check, fault: Fault) -> Finding | None:
    """None if the task switches the check off for this object."""
    task = inspection.task
    name, entry, objects = _resolve(inspection, fault.on)
    other, other_entry, other_objects = _resolve(inspection, fault.other)
    entries = [each for each in (entry, other_entry if check.on_pairs else None) if each]
    general = task.checks.get(check.id)
    # An entry's own setting goes before the task's. Of a pair's two, the milder holds.
    own = [each.checks[check.id] for each in entries if each.checks.get(check.id) != general]
    setting = max(own, key=(*SEVERITIES, "off").index) if own else general
    severity = setting or fault.severity or check.severity
    if severity == "off" or _is_allowed(task, check, name or WHOLE_SCENE, other):
        return None
    unlisted = task.entries and objects and not entries and not check.on_unlisted
    limits = severity, fault.at_most, "warning" if unlisted else "error"
    targets = dict.fromkeys([*objects, *(other_objects if check.on_pairs else ()), *fault.also])
    return Finding(
        object=name or WHOLE_SCENE,
        check=check.id,
        severity=max(limits, key=SEVERITIES.index),
        failure_type=fault.failure_type or check.failure_type,
        text=fault.text,
        advice=fault.advice or check.fix,
        other=other,
        expected=fault.expected,
        actual=fault.actual,
        unit=fault.unit,
        cause=fault.cause,
        entry=entry.index if entry else None,
        targets=tuple(inspection.names[obj] for obj in targets),
        elements=fault.elements,
        marks=fault.marks,
    )


def _is_allowed(task: Task, check: Check, name: str, other: str | None) -> bool:
    sides = [(name, other), (other, name)] if check.on_pairs else [(name, other)]
    return any(
        (a, check.id, b) in task.allowed or (a, check.id, None) in task.allowed for a, b in sides
    )


def _resolve(
    inspection: Inspection, subject: Subject | str | None
) -> tuple[str | None, Entry | None, tuple[int, ...]]:
    """Its name, its entry and its objects."""
    if subject is None or isinstance(subject, str):
        return subject, None, ()
    if isinstance(subject, Body):
        return subject.name, inspection.entry_of(subject.members[0]), subject.members
    if isinstance(subject, Entry):
        bodies = inspection.match.bodies[subject] + inspection.match.surplus.get(subject, [])
        return subject.label, subject, tuple(obj for body in bodies for obj in body.members)
    return inspection.names[subject], inspection.entry_of(subject), (subject,)
