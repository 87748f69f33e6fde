"""Compare with Goal, and going from view to view."""

from typing import Any

from bpy.props import IntProperty

from ...common.errors import SceneCheckError
from ...common.text import Phrase, Text
from .. import state
from ..base import Action, LongAction
from . import pictures, waiting


class SCENECHECK_OT_compare(LongAction):
    bl_idname = "scenecheck.compare"
    bl_label = "Compare with Goal"
    bl_description = (
        "Render the scene from the goal's cameras, and measure how far apart the two are. "
        "You can go on working meanwhile"
    )

    def run(self, context: Any) -> Phrase | None:
        scene = context.scene
        known = state.state_of(scene)
        state.refresh_choice(scene, reload=True)
        if not known.choice.goal:
            raise known.choice.problem or SceneCheckError(Text("The task has no goal"))
        context.window_manager.scenecheck_options.scope, known.scope = "SCENE", None
        if self.is_clicked:
            waiting.start(scene)
            return None
        waiting.compare_now(scene)
        return state.evaluate_now(scene).verdict


class SCENECHECK_OT_step_view(Action):
    bl_idname = "scenecheck.step_view"
    bl_label = "Change View"
    bl_description = "Show the pictures of the previous or the next view"
    bl_options = {"INTERNAL"}

    step: IntProperty(default=1, options={"HIDDEN", "SKIP_SAVE"})

    def run(self, context: Any) -> None:
        pictures.show(context.scene, state.state_of(context.scene).goal_view + self.step)
