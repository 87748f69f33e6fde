"""Walking through the failures."""

from typing import Any

import bpy
from bpy.props import BoolProperty

from ...common.text import Phrase
from ..base import ResultAction
from ..state import state_of


class SCENECHECK_OT_step(ResultAction):
    bl_idname = "scenecheck.step"
    bl_label = "Go to Failure"
    bl_description = "Select and frame the next or the previous failure"
    bl_options = {"UNDO"}

    backward: BoolProperty(
        name="Backward", description="Go to the previous failure", options={"SKIP_SAVE"}
    )

    def run(self, context: Any) -> Phrase | None:
        state_of(context.scene).failures.step(-1 if self.backward else 1)
        bpy.ops.scenecheck.select(listing="failures")  # type: ignore[attr-defined]
        return None
