"""The main button, and stopping what it started."""

import math
from typing import Any

import bpy

from ..common.text import Phrase, Text
from . import runner, state
from .base import Action, LongAction
from .goal import waiting
from .scope import chosen_scope
from .sidebar import redraw


class SCENECHECK_OT_evaluate(LongAction):
    bl_idname = "scenecheck.evaluate"
    bl_label = "Evaluate against task"
    bl_description = (
        "Check what would render against the task, and list each object's failures. "
        "Changes nothing in the scene"
    )

    def run(self, context: Any) -> Phrase | None:
        scene, scope = context.scene, chosen_scope(context)
        if self.is_clicked:
            under_way = runner.start(scene, scope, keep_news=False)
            if waiting.is_wanted(scene) and not waiting.is_covered(scene):
                waiting.start(scene)
                return None
            if under_way:
                bpy.ops.scenecheck.stop_on_escape("INVOKE_DEFAULT")  # type: ignore[attr-defined]
                return None
        else:
            state.begin(scene, scope, keep_news=False)
            if waiting.is_wanted(scene):
                waiting.compare_now(scene)
                state.begin(scene, scope, keep_news=False)
            state.advance(scene, math.inf)
        result: Any = state.state_of(scene).result
        return result.verdict


class SCENECHECK_OT_stop(Action):
    bl_idname = "scenecheck.stop"
    bl_label = "Stop"
    bl_description = "Stop evaluating, and keep the previous result. Esc does the same"
    bl_options = {"INTERNAL"}

    def run(self, context: Any) -> Phrase:
        runner.stop()
        return Text("Evaluation stopped")


class SCENECHECK_OT_stop_on_escape(bpy.types.Operator):
    bl_idname = "scenecheck.stop_on_escape"
    bl_label = "Stop"
    bl_options = {"INTERNAL"}

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        if not runner.is_running():
            return {"CANCELLED", "PASS_THROUGH"}
        if (event.type, event.value) != ("ESC", "PRESS"):
            return {"PASS_THROUGH"}
        runner.stop()
        redraw()
        return {"CANCELLED"}
