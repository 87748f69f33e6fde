from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ..common.text import Text, some
from ..geometry.arrays import marked
from ..scene.snapshot import Placing
from .base.check import Check, Fault
from .base.inspection import Inspection

_ROUNDING = 1e-6
_MOST_HEIRS = 3
"""Past this many objects with one ancestor's scale, the ancestor is reported in their place."""


def run(inspection: Inspection) -> Iterator[Fault]:
    snapshot, measures, task = inspection.snapshot, inspection.measures, inspection.task
    scales, parts = measures.scales, snapshot.parts
    shaped = parts.owner[(parts.placing != Placing.SCATTERED) & (measures.part_faces > 0)]
    off = np.abs(scales - 1).max(axis=1) - _ROUNDING
    judged = (
        sum(e.count.min for e in task.entries) if task.entries else inspection.scene_counts.objects
    )
    finite = np.isfinite(snapshot.matrices).all(axis=(1, 2))  # `degenerate` reports the others
    heirs: dict[int, list[int]] = defaultdict(list)
    for obj in np.flatnonzero(marked(len(off), shaped) & finite & (off > 0)).tolist():
        if off[obj] > inspection.tolerance_of(obj).scale:
            heirs[_giver(inspection, obj)].append(obj)
    for giver, objects in heirs.items():
        if len(objects) > _MOST_HEIRS:
            faults = [_shared_fault(inspection, giver, objects)]
        else:
            faults = [_fault(inspection, obj) for obj in objects]
        for fault in faults:
            fault.severity = None if judged <= 1 else "warning"
            yield fault


def _inherits(inspection: Inspection, obj: int) -> bool:
    scales, parent = inspection.measures.scales, inspection.snapshot.objects[obj].ancestor
    return parent >= 0 and np.allclose(np.sort(scales[parent]), np.sort(scales[obj]))


def _giver(inspection: Inspection, obj: int) -> int:
    """The highest object of the same entry that this one has its scale from."""
    while _inherits(inspection, obj):
        parent = inspection.snapshot.objects[obj].ancestor
        if inspection.entry_of(parent) is not inspection.entry_of(obj):
            break
        obj = parent
    return obj


def _fault(inspection: Inspection, obj: int) -> Fault:
    name, scale = inspection.names[obj], inspection.measures.scales[obj]
    shown = " × ".join(f"{value:.4g}" for value in (scale if np.ptp(scale) > 1e-5 else scale[:1]))
    fault = Fault(obj, Text("{name} has an unapplied scale of {scale}", name=name, scale=shown))
    fault.expected, fault.actual = [1, 1, 1], scale.tolist()
    if _inherits(inspection, obj):
        fault.advice = Text("Select it and its parents, and use Object > Apply > Scale.")
    if not scale.all():
        fault.text = Text("{name} is collapsed by a scale of {scale}", name=name, scale=shown)
        fault.advice = Text("Set the scale back to 1. Applying it would flatten the mesh for good.")
    elif scale.min() < 0:
        fault.text = Text("{name} is mirrored by a scale of {scale}", name=name, scale=shown)
    if _inherits(inspection, obj):
        parent = inspection.names[inspection.snapshot.objects[obj].ancestor]
        fault.text = Text("{problem}, from its parent {parent}", problem=fault.text, parent=parent)
    return fault


def _shared_fault(inspection: Inspection, giver: int, objects: list[int]) -> Fault:
    fault = _fault(inspection, giver)
    names = some([inspection.names[obj] for obj in objects if obj != giver])
    fault.text = Text("{problem}, and passes it on to {names}", problem=fault.text, names=names)
    if inspection.measures.scales[giver].all():
        fault.advice = Text("Select it and everything under it, and use Object > Apply > Scale.")
    return fault


CHECK = Check(
    id="scale",
    title="Unapplied Scale",
    failure_type="wrong_size",
    severity="error",
    finds=Text(
        "An object with geometry has a world scale that isn't 1, or is mirrored. It is an error "
        "where one object is judged, and a warning in larger scenes."
    ),
    why=Text("Bevels, textures, physics and exports all act on the unscaled mesh."),
    fix=Text("Select it and use Object > Apply > Scale."),
    run=run,
)
