"""A comparison with the goal, under way or done, and whether it still holds for the scene."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..common.errors import SceneCheckError
from ..common.text import Phrase, Text
from .edits import Edits

if TYPE_CHECKING:
    from ..compare.result import Comparison
    from ..task.model import Goal

_RAYS = "camera", "diffuse", "glossy", "transmission", "volume_scatter", "shadow"
_OF_OBJECTS = {"color": 4, "pass_index": 1, "is_holdout": 1, "is_shadow_catcher": 1}
_OF_OBJECTS |= {f"visible_{ray}": 1 for ray in _RAYS}


class Comparing:
    """Copies the scene at once. Another Blender does the rest, so the scene is free to change."""

    def __init__(self, scene: Any, goal: Goal, edits: Edits) -> None:
        from ..compare.background import Background, located

        self.found: Comparison | SceneCheckError | None = None
        """None while it is under way."""
        self.stage: Phrase = Text("Opening the goal")
        self.share = 0.0
        self._goal, self._edits = goal, edits
        self._files: dict[str, object] = {}
        self._background: Background | None = None
        with edits.ignoring():
            self._looks = _looks(scene, goal)
            try:
                self._files = _stamps(located(goal).files)
                self._background = Background(goal)
                self._steps = self._background.steps()
            except SceneCheckError as error:
                self.found = error
        self._edit_count = edits.of_scene

    @property
    def comparison(self) -> Comparison | None:
        return None if isinstance(self.found, SceneCheckError) else self.found

    @property
    def stale(self) -> bool:
        return self._edits.of_scene != self._edit_count

    def is_with(self, goal: Goal | None) -> bool:
        """Other limits judge the same distances."""
        return goal is not None and replace(goal, limits={}) == replace(self._goal, limits={})

    def notice_changes(self, scene: Any) -> bool:
        """Count what Blender doesn't announce as an edit. Returns whether there was any."""
        if self.stale or (
            _stamps(self._files) == self._files and _looks(scene, self._goal) == self._looks
        ):
            return False
        self._edits.note()
        return True

    def step(self) -> None:
        try:
            self.stage, self.share = next(self._steps)
        except StopIteration as end:
            self.found = end.value
            self._files = _stamps(end.value.files) | self._files
        except SceneCheckError as error:
            self.found = SceneCheckError(error.text)  # whose traceback would keep the folder
        if self.found:
            self.close()

    def close(self) -> None:
        """Ends the other Blender, if it is still at work."""
        if self._background:
            self._background.close()
            self._steps.close()
            self._background = None


def _stamps(paths: Iterable[str]) -> dict[str, object]:
    return {path: _stamp(path) for path in paths}


def _stamp(path: str) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def _is_sculpted(obj: Any) -> bool:
    """Blender doesn't announce a stroke."""
    return bool(obj and obj.mode == "SCULPT" and obj.data.vertices)


def _looks(scene: Any, goal: Goal) -> object:
    """What changes a render, though Blender tells of it as it does of a click on an object."""
    import numpy as np

    from ..compare.settings import camera_settings, scene_settings

    objects, looks = scene.objects, list[object]()
    for name, width in _OF_OBJECTS.items():
        values = np.empty(len(objects) * width, np.float32)
        objects.foreach_get(name, values)
        looks.append(values.tobytes())
    for sculpted in filter(_is_sculpted, (layer.objects.active for layer in scene.view_layers)):
        points = np.empty(len(sculpted.data.vertices) * 3, np.float32)
        sculpted.data.attributes["position"].data.foreach_get("vector", points)
        looks.append(zlib.crc32(points.data))
    layers = [layer.layer_collection for layer in scene.view_layers]
    for layer in layers:
        layers += layer.children
        looks.append((layer.holdout, layer.indirect_only))
    if not (goal.scene or goal.cameras):  # the scene's own cameras and settings are used
        looks += [camera_settings(obj.data) for obj in objects if obj.type == "CAMERA"]
        looks += scene_settings(scene), scene.camera and scene.camera.name
    return looks
