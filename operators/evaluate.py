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
        from .. import evaluation

        current = state.state_of(context.scene)
        current.result = None
        state.refresh_choice(context.scene, reload=True)
        if current.choice.problem:
            raise current.choice.problem
        report = evaluation.evaluate(evaluation.resolve_task(current.choice.task))
        counts = state.show_report(context.scene, report).counts
        if counts["error"]:
            return counted(counts["error"], "Failed with {n} error", "Failed with {n} errors")
        if counts["warning"]:
            return counted(counts["warning"], "Passed with {n} warning", "Passed with {n} warnings")
        return Text("Passed")
