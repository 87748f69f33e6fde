"""Evaluating again shortly after an edit."""

import time
from typing import Any

import bpy

from ..common.errors import SceneCheckError
from . import runner, state
from .sidebar import redraw

QUIET_SECONDS = 0.3
POLL_SECONDS = 0.1
# A drag or a tool at work has one of these. An add-on that only listens to keys has none.
_BUSY_OPTIONS = {"BLOCKING", "GRAB_CURSOR", "MACRO", "UNDO"}
_BUSY_JOBS: Any = "RENDER", "OBJECT_BAKE"


def start() -> None:
    if not bpy.app.timers.is_registered(follow):
        bpy.app.timers.register(follow)


def stop() -> None:
    if bpy.app.timers.is_registered(follow):
        bpy.app.timers.unregister(follow)


def follow() -> float | None:
    manager: Any = bpy.context.window_manager
    if not manager.scenecheck_options.live:
        return None
    for window in manager.windows:
        if _is_due(window.scene) and not is_busy(manager):
            with bpy.context.temp_override(window=window):
                evaluate(window.scene)
    return POLL_SECONDS


def _is_due(scene: bpy.types.Scene) -> bool:
    """Once per edit, so that a run that fails or is stopped isn't started again."""
    known = state.state_of(scene)
    quiet = time.monotonic() - known.edits.last_time >= QUIET_SECONDS
    return quiet and known.tried_at != known.edits.count


def is_busy(manager: Any) -> bool:
    return (
        manager.is_interface_locked
        or any(map(bpy.app.is_job_running, _BUSY_JOBS))
        or any(w.screen.is_animation_playing or w.screen.is_scrubbing for w in manager.windows)
        or any(_BUSY_OPTIONS & op.bl_options for w in manager.windows for op in w.modal_operators)
    )


def evaluate(scene: bpy.types.Scene) -> None:
    known = state.state_of(scene)
    try:
        if runner.start(scene, known.scope, keep_news=True):
            bpy.ops.scenecheck.stop_on_escape("INVOKE_DEFAULT")  # type: ignore[attr-defined]
    except SceneCheckError as error:
        known.problem = None if known.choice.problem else error
    redraw()
