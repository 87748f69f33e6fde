"""The main button."""

from typing import Any

from ..common.text import Phrase, Text, counted
from . import state
from .base import Action


class SCENECHECK_OT_evaluate(Action):
    bl_idname = "scenecheck.evaluate"
    bl_label = "Evaluate against task"
    bl_description = (
        "Check what would render against the task, and list each object's failures. "
        "Changes nothing in the scene"
    )

    def run(self, context: Any) -> Phrase:
        counts = state.evaluate_now(context.scene).counts
        if counts["error"]:
            return counted(counts["error"], "Failed with {n} error", "Failed with {n} errors")
        if counts["warning"]:
            return counted(counts["warning"], "Passed with {n} warning", "Passed with {n} warnings")
        return Text("Passed")
