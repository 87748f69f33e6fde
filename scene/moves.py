"""When objects have only been moved, the last snapshot needs nothing but new matrices."""

from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from ..geometry.arrays import Array
from .snapshot import Snapshot


def world_matrices(depsgraph: Any, unit: float) -> Array:
    """Of everything in the depsgraph's list of objects and instances."""
    instances = depsgraph.object_instances
    columns = np.empty(16 * len(instances), np.float32)
    instances.foreach_get("matrix_world", columns)
    matrices = columns.reshape(-1, 4, 4).transpose(0, 2, 1).astype(float, order="C")
    matrices[:, :3] *= unit
    return matrices


def unannounced(scene: Any, unit: float) -> tuple[object, ...]:
    """What a snapshot depends on, and can change without the depsgraph saying what did."""
    objects: Any = bpy.data.objects
    uids = np.empty(len(objects), np.int32)
    objects.foreach_get("session_uid", uids)
    files = bpy.data.filepath, bpy.utils.blend_paths()
    return objects.keys(), uids.tobytes(), files, unit, scene.render.engine, scene.frame_current


@dataclass(frozen=True)
class Placement:
    """A snapshot, and where in the depsgraph's list each of its matrices came from."""

    snapshot: Snapshot
    conditions: tuple[object, ...]
    listed: int
    objects: Array
    parts: Array
    lights: list[int]

    def moved(self, depsgraph: Any, conditions: tuple[object, ...]) -> Snapshot | None:
        """None if more has changed than places."""
        old = self.snapshot
        placed = world_matrices(depsgraph, old.unit)
        if conditions != self.conditions or len(placed) != self.listed:
            return None
        lights = zip(old.lights, placed[self.lights, :3, 3], strict=True)
        return replace(
            old,
            matrices=placed[self.objects],
            parts=replace(old.parts, matrix=placed[self.parts]),
            lights=[replace(light, position=position) for light, position in lights],
        )
