"""The arrow of a fold of like objects."""

from typing import Any

from bpy.props import IntProperty

from .base import ResultAction
from .state import state_of


class SCENECHECK_OT_toggle_fold(ResultAction):
    bl_idname = "scenecheck.toggle_fold"
    bl_label = "Like Objects"
    bl_description = "List these objects one by one, or fold them into one row"
    bl_options = {"INTERNAL"}

    index: IntProperty(options={"HIDDEN"})

    def run(self, context: Any) -> None:
        state_of(context.scene).failures.toggle(self.index)
