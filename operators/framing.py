"""Bringing a failure into view."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import bpy

from .result import Result

if TYPE_CHECKING:
    from ..geometry.arrays import Array
    from ..report.finding import Finding

# Blender frames tightly, which would leave part of the object behind the sidebar.
STEP_BACK = 1.6
DISTANCE_PER_MM_OF_LENS = 0.034
"""In diagonals of what is framed."""


def frame(context: Any, box: Array | None = None) -> None:
    """Frame the box, which is in the scene's units, or else the selection."""
    space = context.space_data
    if not isinstance(space, bpy.types.SpaceView3D):
        return
    region = [region for region in context.area.regions if region.type == "WINDOW"][-1]
    view = region.data
    if view.view_perspective == "CAMERA":
        view.view_perspective = "PERSP"  # a camera locked to the view would move with it
    if box is None:
        with context.temp_override(region=region):
            bpy.ops.view3d.view_selected()
        view.view_distance *= STEP_BACK
    else:
        diagonal = ((box[1] - box[0]) ** 2).sum() ** 0.5
        view.view_location = box.mean(axis=0)
        distance = diagonal * space.lens * DISTANCE_PER_MM_OF_LENS
        view.view_distance = max(distance, diagonal + 2 * space.clip_start)


def scene_of_fault(result: Result, finding: Finding | None) -> Array | None:
    """The box to frame where the objects alone would mislead: with the place or the size that
    the task wants, or around the smaller side of an overlap, as the other may be a whole floor."""
    import numpy as np

    from ..geometry import boxes

    if finding is None or result.stale or finding.failure_type == "bad_geometry":
        return None
    inspection = result.inspection
    numbers = [n for n, name in enumerate(inspection.names) if name in finding.targets]
    with np.errstate(all="ignore"):
        bounds = inspection.object_boxes[numbers]
        bounds = bounds[np.isfinite(bounds).all(axis=(1, 2))]
        if finding.check == "overlap" and len(bounds) == 2:
            points = bounds[boxes.diagonals(bounds).argmin()]
        elif len(wanted := finding.marks().wanted_lines):
            points = np.concatenate([bounds, wanted]).reshape(-1, 3)
        else:
            return None
    box = np.stack([points.min(axis=0), points.max(axis=0)]) / inspection.snapshot.unit
    return box if np.isfinite(box).all() and (box[1] > box[0]).any() else None
