"""A task that asks for the scene as it is."""

from collections.abc import Collection, Sequence

import numpy as np

from ...checks import CHECKS
from ...checks.base.inspection import Inspection
from ...common.errors import SceneCheckError
from ...common.text import Text
from ...evaluation import Evaluation, resolve_task
from ...geometry import boxes
from ...report.finding import Finding
from ...task.bodies import Body
from ...task.document import Json
from ...task.editing import set_key
from ...task.model import Task, Tolerance
from .counting import with_counts
from .measuring import LIGHT_KEYS, current, length, supports
from .waivers import Waivers

_OWN_FAULTS = ("bad_geometry", "missing_dependency")
"""Wrong whatever the task, so a draft doesn't excuse them."""
_SMALL_SCENE_SHARE = 0.05
"""Of the diagonal: the location tolerance, where the default would be more."""


def draft_task(only: Collection[str] | None, units: str, apart: Collection[str]) -> Json:
    """Entries for the objects that render, or for the named ones.

    Like objects share an entry, unless one of them is among those to keep `apart`.
    """
    bare = _evaluated(Task(checks=dict.fromkeys(CHECKS, "off")))[0]
    chosen = [obj for obj, name in enumerate(bare.names) if only is None or name in only]
    if not chosen:
        if only is None:
            raise SceneCheckError(Text("The scene holds nothing that would render"))
        raise SceneCheckError(Text("Nothing that is selected would render"))
    source: Json = {} if units == "m" else {"units": units}
    if tolerance := _tolerance(bare, chosen, units):
        source["tolerance"] = {"location": tolerance}
    if len(chosen) < len(bare.names):
        source["checks"] = {"extra": "off"}
    named, namesakes = outline(bare, chosen)
    source["objects"] = named + namesakes
    inspection, findings = _evaluated(resolve_task(source))
    bodies = [inspection.match.bodies[entry] for entry in inspection.task.entries[: len(named)]]
    resting = supports(inspection, [body for own in bodies for body in own])
    for spec, own in zip(named, bodies, strict=True):
        for body in own:
            describe(spec, inspection, body, units)
            if body in resting:
                spec["on"] = resting[body]
    waivers = Waivers(source, inspection)
    for finding in findings:
        if finding.check == "floating" and finding.entry is not None and finding.entry < len(named):
            waivers.allow(finding)  # it hangs or flies there, and its location is asked for
        elif finding.severity == "error" and finding.entry is not None:
            _accept(finding, waivers, is_namesake=finding.entry >= len(named))
        elif finding.severity == "error" and finding.check == "overlap":
            waivers.allow(finding)
    return source | {"objects": with_counts(source, bare.cast.index, apart)}


def _evaluated(task: Task) -> tuple[Inspection, list[Finding]]:
    evaluation = Evaluation(task, compare=False)
    findings = evaluation.run().findings
    return evaluation.inspection, findings


def _tolerance(inspection: Inspection, chosen: Sequence[int], units: str) -> float | None:
    diagonal = float(boxes.diagonals(boxes.union(inspection.measures.object_boxes[chosen])))
    tolerance = _SMALL_SCENE_SHARE * diagonal
    return length(tolerance, units, tolerance) if 0 < tolerance < Tolerance.location else None


def outline(inspection: Inspection, chosen: Sequence[int]) -> tuple[list[Json], list[Json]]:
    """Entries that only name these objects, and entries for unlisted ones with like names.

    Without the second kind, `Cup.001` would be one `Cup` too many.
    """
    cast, taken = inspection.cast, set(chosen) | matched_roots(inspection)
    named, namesakes, listed = [], [], list(chosen)
    for obj in listed:
        spec = _identity(inspection, obj)
        alike = cast.index.find(spec["name"]).keys() - taken if len(taken) < len(cast.names) else ()
        # A namesake above it would be matched in its place.
        above = [ancestor for ancestor in cast.ancestors(obj) if ancestor in alike]
        listed += above
        taken.update(above)
        named.append(spec)
        if len(alike) > len(above):
            namesakes.append(spec | {"count": {"min": 0}})
    return named, namesakes


def matched_roots(inspection: Inspection) -> set[int]:
    return {body.root for body in inspection.match.fits if body.root is not None}


def _identity(inspection: Inspection, obj: int) -> Json:
    item = inspection.snapshot.objects[obj]
    spec = {"name": item.name if item.name.strip() else "*"}
    stands_for_others = item.type == "EMPTY" and inspection.measures.counts_as_object[obj]
    return spec if stands_for_others or item.library_missing else spec | {"type": item.type}


def describe(spec: Json, inspection: Inspection, body: Body, units: str) -> None:
    item = inspection.snapshot.objects[inspection.anchor(body)]
    keys = ["location"] if item.library_missing else ["dimensions", "location", "materials"]
    if item.type == "LIGHT":
        keys += LIGHT_KEYS
    if item.type == "CAMERA" or current(inspection, body, "light.type", units) not in (
        None,
        "POINT",
    ):
        keys.insert(2, "rotation")
    with np.errstate(all="ignore"):
        for key in [*keys, "parent"]:
            if (value := current(inspection, body, key, units)) is not None:
                set_key(spec, key, value)


def _accept(finding: Finding, waivers: Waivers, is_namesake: bool) -> None:
    """Keep what is so in the scene from being an error."""
    spec = waivers.source["objects"][finding.entry]
    light = spec.get("light", {})
    if finding.check == "overlap":
        waivers.allow(finding)
    elif finding.check == "light" and (light.get("energy") == 0 or light.get("color") == [0] * 3):
        return
    elif is_namesake or finding.failure_type not in _OWN_FAULTS:
        set_key(spec, f"checks.{finding.check}", "warning")
