"""Waiting for the other Blender, and showing what it found."""

from typing import Any

import bpy

from .. import live, state
from ..comparing import Comparing
from ..sidebar import redraw
from . import pictures

POLL_SECONDS = 0.1


def is_wanted(scene: bpy.types.Scene) -> bool:
    """Whether the verdict on this scene, in its scope, depends on a comparison."""
    from ...checks import CHECKS
    from ...checks.base.grading import is_on

    known = state.state_of(scene)
    task = known.choice.task
    return bool(task and task.goal and known.scope is None and is_on(CHECKS["goal"], task))


def is_covered(scene: bpy.types.Scene) -> bool:
    """Whether the scene, as it is now, has been compared or is being compared."""
    known = state.state_of(scene)
    done = known.compared if known.compared and known.compared.comparison else None
    return any(each and not each.stale for each in (known.comparing, done))


def compare_now(scene: bpy.types.Scene) -> None:
    """For a script, which wants the answer before its next line."""
    comparing = _begin(scene)
    try:
        while not comparing.found:
            comparing.step()
    finally:
        state.state_of(scene).stop_comparing()
    _keep(scene, comparing)


def start(scene: bpy.types.Scene) -> None:
    _begin(scene)
    if not bpy.app.timers.is_registered(wait):
        bpy.app.timers.register(wait)
    bpy.ops.scenecheck.stop_on_escape("INVOKE_DEFAULT")  # type: ignore[attr-defined]


def stop() -> None:
    if bpy.app.timers.is_registered(wait):
        bpy.app.timers.unregister(wait)


def wait() -> float | None:
    manager: Any = bpy.context.window_manager
    state.stop_for_deleted()
    for window in manager.windows:  # a scene that no window shows has its turn when one does
        known = state.state_of(window.scene)
        if not (comparing := known.comparing):
            continue
        if not comparing.found:
            comparing.step()
        if comparing.found and not live.is_busy(manager):
            known.comparing = None
            with bpy.context.temp_override(window=window):
                _keep(window.scene, comparing)
                if not comparing.stale:
                    live.evaluate(window.scene)
    redraw()
    return POLL_SECONDS if any(known.comparing for known in state.states()) else None


def _begin(scene: bpy.types.Scene) -> Comparing:
    known: Any = state.state_of(scene)
    known.stop_comparing()
    known.comparing = comparing = Comparing(scene, known.choice.goal, known.edits)
    return comparing


def _keep(scene: bpy.types.Scene, comparing: Comparing) -> None:
    known = state.state_of(scene)
    known.compared = comparing
    known.edits.note(of_scene=False)
    pictures.show_first(scene)
