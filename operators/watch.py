"""Keeping the state true while files load, the scene changes and the task is edited."""

from collections.abc import Iterator
from typing import Any

import bpy
from bpy.app import handlers

from . import state

TAB = "Scene Check"
TASK_POLL_SECONDS = 0.5


def _open_tabs() -> Iterator[tuple[bpy.types.Scene, bpy.types.Region]]:
    manager: Any = bpy.context.window_manager
    for window in manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D" and area.spaces.active.show_region_ui:
                for region in area.regions:
                    if region.type == "UI" and region.active_panel_category == TAB:
                        yield window.scene, region


def redraw() -> None:
    for _scene, region in _open_tabs():
        region.tag_redraw()


def _follow_tasks() -> float:
    """Blender announces no change to a file or a text. Nothing is read while the tab is shut."""
    for scene, _region in _open_tabs():
        if state.refresh_choice(scene):
            redraw()
    return TASK_POLL_SECONDS


def _file_loaded(*_arguments: Any) -> None:
    state.forget_all()


def _scene_changed(*_arguments: Any) -> None:
    for result in state.results():
        result.tracker.scene_changed()


_HANDLERS: tuple[tuple[Any, Any], ...] = (
    (handlers.load_post, _file_loaded),
    (handlers.depsgraph_update_post, _scene_changed),
    (handlers.undo_post, _scene_changed),
    (handlers.redo_post, _scene_changed),
)


def start() -> None:
    for event, handler in _HANDLERS:
        event.append(handlers.persistent(handler))
    bpy.app.timers.register(_follow_tasks, persistent=True)


def stop() -> None:
    if bpy.app.timers.is_registered(_follow_tasks):
        bpy.app.timers.unregister(_follow_tasks)
    for event, handler in _HANDLERS:
        event.remove(handler)
