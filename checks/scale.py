from collections.abc import Iterator

import numpy as np

from ..common.text import Text
from ..geometry.arrays import marked
from ..scene.snapshot import Placing
from .base.check import Check, Fault
from .base.inspection import Inspection

_ROUNDING = 1e-6


def run(inspection: Inspection) -> Iterator[Fault]:
    snapshot, measures, task = inspection.snapshot, inspection.measures, inspection.task
    scales, parts = measures.scales, snapshot.parts
    shaped = parts.owner[(parts.placing != Placing.SCATTERED) & (measures.part_faces > 0)]
    off = np.abs(scales - 1).max(axis=1) - _ROUNDING
    judged = (
        sum(e.count.min for e in task.entries) if task.entries else inspection.scene_counts.objects
    )
    for obj in np.flatnonzero(marked(len(off), shaped) & (off > 0)).tolist():
        if off[obj] <= inspection.tolerance_of(obj).scale:
            continue
        name, scale = inspection.names[obj], scales[obj]
        shown = " × ".join(
            f"{value:.4g}" for value in (scale if np.ptp(scale) > 1e-5 else scale[:1])
        )
        if scale.min() < 0:
            text = Text("{name} is mirrored by a scale of {scale}", name=name, scale=shown)
        else:
            text = Text("{name} has an unapplied scale of {scale}", name=name, scale=shown)
        parent = snapshot.objects[obj].ancestor
        advice = None
        if parent >= 0 and np.allclose(np.sort(scales[parent]), np.sort(scale)):
            text = Text(
                "{problem}, from its parent {parent}", problem=text, parent=inspection.names[parent]
            )
            advice = Text("Select it and its parents, and use Object > Apply > Scale.")
        yield Fault(
            obj,
            text,
            expected=[1, 1, 1],
            actual=scale.tolist(),
            advice=advice,
            severity=None if judged <= 1 else "warning",
        )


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
