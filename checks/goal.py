from collections.abc import Iterator

from ..common.errors import SceneCheckError
from ..common.text import Phrase, Text, some
from ..compare.distances import ObjectDistance
from ..compare.result import OF_VIEWS, Comparison
from .base.check import Check, Fault
from .base.inspection import Inspection

NOT_COMPARED = "not_compared"
UNSETTLED = "unreadable", "unmeasured"
"""The causes that may go away while the scene and the task stay the same."""
NAMES = {"pl": Text("Photometric loss"), "n_clip": Text("N-CLIP"), "cd": Text("Chamfer distance")}
_NOTABLE_SHARE = 0.05
"""Of the worst object's distance: what is less off than this is not named beside it."""
_LEAST_OFF = 1e-10


def run(inspection: Inspection) -> Iterator[Fault]:
    goal, found = inspection.task.goal, inspection.comparison
    if goal is None:
        return
    if found is None:
        text = Text("The scene has not been compared with its goal")
        yield Fault(None, text, cause=NOT_COMPARED, advice=Text("Click Compare with Goal."))
    elif isinstance(found, SceneCheckError):
        text = Text("Can't compare with the goal: {reason}", reason=found.text)
        advice = Text("Correct the task's goal, or put its files back.")
        yield Fault(None, text, cause="unreadable", advice=advice)
    elif not goal.limits:
        text = Text("The goal has no limits, so no distance can fail")
        advice = Text('Give the goal "limits" for pl, n_clip or cd.')
        yield Fault(None, text, cause="no_limits", advice=advice, at_most="warning")
    else:
        for distance in filter(goal.limits.__contains__, NAMES):
            yield from _against_limit(inspection, found, distance, goal.limits[distance])


def _against_limit(
    inspection: Inspection, found: Comparison, distance: str, limit: float
) -> Iterator[Fault]:
    name = NAMES[distance]
    values: dict[str, tuple[Phrase, float | None]] = {distance: (name, found.cd)}
    if distance in OF_VIEWS:
        values = {distance: (name, found.mean(distance))} if found.group(False) else {}
        if found.group(True):
            apart = Text("{distance} in the hidden views", distance=name)
            values[f"hidden_{distance}"] = apart, found.mean(distance, hidden=True)
    for key, (label, value) in values.items():
        if value is None:
            text = Text(
                "{distance} has a limit but can't be measured: {reason}",
                distance=name,
                reason=found.reasons[distance],
            )
            advice = Text("Remove that limit, or give the comparison what it lacks.")
            yield Fault(None, text, key, {"max": limit}, cause="unmeasured", advice=advice)
            return
        if value > limit:
            yield _over(inspection, found, key, label, value, limit)


def _over(
    inspection: Inspection, found: Comparison, key: str, label: Phrase, value: float, limit: float
) -> Fault:
    digits = next((n for n in range(3, 17) if f"{value:.{n}g}" != f"{limit:.{n}g}"), 17)
    text = Text(
        "{distance} is {value}, over its limit of {limit}",
        distance=label,
        value=f"{value:.{digits}g}",
        limit=f"{limit:.{digits}g}",
    )
    off = most_off(found)
    if off:
        text = Text("{fault}. Most off: {names}", fault=text, names=some(list(map(_told, off))))
    elif found.objects and key != "cd":
        text = Text("{fault}. The shapes match, so look at materials and lights", fault=text)
    index = {name: i for i, name in enumerate(inspection.names)}
    objects = tuple(index[each.object] for each in off if each.object in index)
    return Fault(None, text, key, {"max": limit}, value, cause=key, also=objects)


def most_off(found: Comparison) -> list[ObjectDistance]:
    least = max([_LEAST_OFF, *(_NOTABLE_SHARE * (each.cd or 0) for each in found.objects[:1])])
    return [e for e in found.objects if not (e.object and e.goal) or (e.cd or 0) > least]


def _told(each: ObjectDistance) -> object:
    if each.object is None:
        return Text("{name} (missing)", name=each.name)
    return each.name if each.goal else Text("{name} (not in the goal)", name=each.name)


CHECK = Check(
    id="goal",
    title="Unlike the Goal",
    failure_type="goal_mismatch",
    severity="error",
    finds=Text("A distance to the task's goal is over its limit, or can't be measured."),
    why=Text("The task asks for a scene that looks like its goal."),
    fix=Text("Look at the difference picture, and start with the objects that are most off."),
    run=run,
)
