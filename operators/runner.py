"""Evaluating in slices of time, between which the window draws and answers."""

from typing import Any

import bpy

from ..common.errors import SceneCheckError
from . import state
from .scope import Scope
from .sidebar import redraw

QUICK_SECONDS = 0.2
"""An evaluation that ends within this time never shows its progress."""
SLICE_SECONDS = 0.1
PAUSE_SECONDS = 0.005


def start(scene: bpy.types.Scene, scope: Scope, keep_news: bool) -> bool:
    """Returns whether the evaluation is still under way."""
    state.begin(scene, scope, keep_news)
    if state.advance(scene, QUICK_SECONDS):
        return False
    if not bpy.app.timers.is_registered(work):
        bpy.app.timers.register(work, first_interval=PAUSE_SECONDS)
    return True


def work() -> float | None:
    running = _running_scenes()
    for scene in running:
        try:
            state.advance(scene, SLICE_SECONDS)
        except SceneCheckError as error:
            state.state_of(scene).problem = error
    redraw()
    return PAUSE_SECONDS if running else None


def is_running() -> bool:
    return any(known.run or known.comparing for known in state.states())


def stop() -> None:
    """The previous result stays."""
    for known in state.states():
        known.run = None
        known.stop_comparing()
    if bpy.app.timers.is_registered(work):
        bpy.app.timers.unregister(work)


def _running_scenes() -> list[Any]:
    return [scene for scene in bpy.data.scenes if state.state_of(scene).run]
