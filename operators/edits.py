"""Telling an edit, which dates a result, from a change of selection, mode or view."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy import types

# Blender flags no particular change on these, so any update of one counts.
_SHADING = (types.Material, types.World, types.NodeTree, types.Image, types.Texture, types.Light)
# The compositor depends on the scene, so every click updates it too.
_IGNORED = (types.Scene, types.CompositorNodeTree, types.Camera, types.Brush)


class Edits:
    """Counts the edits of one scene and its task, from its first evaluation on."""

    def __init__(self) -> None:
        self.count = 0
        self.of_scene = 0
        """The edits that could change a render, which those of the task can't."""
        self.last_time = 0.0
        self._listening = False
        self._settings: object = None
        self._mode: tuple[Any, ...] = ()

    def note(self, of_scene: bool = True) -> None:
        self.count += 1
        self.of_scene += of_scene
        self.last_time = time.monotonic()

    @contextmanager
    def ignoring(self) -> Iterator[None]:
        """For what updates the scene but is no edit, such as switches that are set and put back."""
        context: Any = bpy.context
        context.view_layer.update()
        self._listening = False
        try:
            yield
        finally:
            context.view_layer.update()
            self._settings = _settings(context.scene, context.view_layer)
            self._mode = _mode(context.scene)
            self._listening = True

    def hear(self, scene: Any, depsgraph: Any) -> bool:
        """Take note of Blender's update if it was an edit. Returns whether it was."""
        if not self._listening:
            return False
        settings, self._settings = self._settings, _settings(scene, depsgraph.view_layer)
        mode, self._mode = self._mode, _mode(scene)
        if mode == self._mode:
            edited = any(map(_is_edit, depsgraph.updates))
        else:  # a change of mode rebuilds the same geometry; sculpt strokes aren't announced
            edited = mode[0] == "SCULPT"
        if edited := edited or settings != self._settings:
            self.note()
        return edited


def _is_edit(update: Any) -> bool:
    data = update.id
    if isinstance(data, _IGNORED):
        return False
    if update.is_updated_transform or update.is_updated_geometry or isinstance(data, _SHADING):
        return True
    # Selecting elements flags an object's shading; a rename or a render switch flags nothing.
    return isinstance(data, types.Object) and not update.is_updated_shading


def _mode(scene: Any) -> tuple[Any, ...]:
    return bpy.context.mode, *scene.tool_settings.mesh_select_mode


def _settings(scene: Any, view_layer: Any) -> object:
    """What matters of the scene itself, which Blender also updates for every click."""
    from ..scene.units import metres_per_unit
    from ..scene.visibility import rendered_collections

    return (
        scene.frame_current_final,
        metres_per_unit(scene),
        scene.world and scene.world.session_uid,
        scene.render.use_simplify,
        len(scene.objects),
        view_layer.name,
        [layer.name for layer in rendered_collections(view_layer)],
    )
