"""Keeping the state true while files load, the scene changes and the task is edited."""

import sys
from typing import Any

import bpy
from bpy.app import handlers

from . import live, runner, saving, state
from .goal import pictures
from .sidebar import open_tabs, redraw

TASK_POLL_SECONDS = 0.5
_ENGINE = __name__.removesuffix("operators.watch") + "evaluation"


def _follow_tasks() -> float:
    """Blender announces no change to a file or a text. Nothing is read while the tab is shut."""
    for scene, _region in open_tabs():
        if state.refresh_choice(scene):
            redraw()
    return TASK_POLL_SECONDS


def _forget(*_arguments: Any) -> None:
    live.stop()
    runner.stop()
    state.forget_all()
    pictures.forget()
    manager: Any = bpy.context.window_manager
    manager.scenecheck_options.live = False
    manager.scenecheck_options.scope = "SCENE"
    if engine := sys.modules.get(_ENGINE):
        engine.forget()


def _updated(scene: bpy.types.Scene, depsgraph: Any) -> None:
    if depsgraph.mode != "VIEWPORT":
        return
    known = state.state_of(scene)
    was_current = known.result and not known.result.stale
    if known.result:
        known.result.tracker.scene_changed()
    if known.edits.hear(scene, depsgraph) and was_current:
        redraw()


def _undone(*_arguments: Any) -> None:
    for scene in bpy.data.scenes:
        state.state_of(scene).edits.note()
    for result in state.results():
        result.tracker.scene_changed()
    redraw()


_HANDLERS: tuple[tuple[Any, Any], ...] = (
    (handlers.load_post, _forget),
    (handlers.depsgraph_update_post, _updated),
    (handlers.frame_change_post, _updated),
    (handlers.undo_post, _undone),
    (handlers.redo_post, _undone),
    (handlers.save_pre, saving.before_save),
    (handlers.save_post, saving.after_save),
    (handlers.save_post_fail, saving.after_save),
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
    _forget()
