"""Setting the task's goal and its limits. Each edit is saved at once."""

import math
import os
from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty

from ...common.errors import SceneCheckError
from ...common.text import Phrase, Text
from ..base import Action, draw_question
from ..choice import task_file
from ..paths import RELATIVE, absolute
from ..state import evaluate_now, refresh_choice, state_of
from ..voice import voice_of

TITLES = {"pl": Text("Photometric Loss"), "n_clip": Text("N-CLIP"), "cd": Text("Chamfer Distance")}
HINTS = {
    "pl": Text("0 for equal pictures, 1 for black against white"),
    "n_clip": Text("0 for equal pictures. Needs the CLIP model"),
    "cd": Text("In square meters; 0 for equal shapes"),
}


class _GoalEdit(Action):
    bl_options = {"UNDO", "INTERNAL"}
    evaluates = True

    def edit(self, source: dict[str, Any], scene: Any) -> None:
        raise NotImplementedError

    def run(self, context: Any) -> Phrase:
        from ...task.editing import editable
        from ..authoring.store import save_task

        scene = context.scene
        refresh_choice(scene)
        choice = state_of(scene).choice
        if choice.problem:
            raise choice.problem
        source = editable(choice.task) if choice.task else {}
        self.edit(source, scene)
        save_task(scene, choice.task, source)
        evaluate_now(scene)
        return Text("Saved the task")


def _goal_in(source: dict[str, Any]) -> dict[str, Any]:
    if "goal" not in source:
        raise SceneCheckError(Text("The task has no goal"))
    return source["goal"]


class SCENECHECK_OT_set_goal(_GoalEdit):
    bl_idname = "scenecheck.set_goal"
    bl_label = "Set Goal"
    bl_description = "Choose a scene, an image or a folder of images that this scene should match"
    bl_options = {"UNDO"}

    filepath: StringProperty(
        name="File Path",
        description="The goal's file or folder",
        subtype="FILE_PATH",
        options=RELATIVE | {"SKIP_SAVE"},
    )

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def edit(self, source: dict[str, Any], scene: Any) -> None:
        from ...compare.pictures import goal_images, is_image_name
        from ...scene.formats import scene_format

        if not self.filepath.strip():
            raise SceneCheckError(Text("Choose the goal's file or folder"))
        path = absolute(self.filepath)
        if os.path.isdir(path) or (is_image_name(path) and os.path.exists(path)):
            goal_images([path])
            key, unfit = "images", ("scene", "resolution")
        else:
            scene_format(path)
            key, unfit = "scene", ("images", "cameras")
        kept = {name: value for name, value in source.get("goal", {}).items() if name not in unfit}
        source["goal"] = kept | {key: _portable(path, task_file(scene) or bpy.data.filepath)}


def _portable(path: str, task: str) -> str:
    """Beside the task or under it, the two can move together."""
    home = os.path.dirname(task)
    near = home and (path + os.sep).startswith(home + os.sep)
    return os.path.relpath(path, home).replace(os.sep, "/") if near else path


class SCENECHECK_OT_remove_goal(_GoalEdit):
    bl_idname = "scenecheck.remove_goal"
    bl_label = "Remove Goal"
    bl_description = "Take the goal and its limits out of the task"

    def edit(self, source: dict[str, Any], scene: Any) -> None:
        _goal_in(source)
        del source["goal"]


class SCENECHECK_OT_set_limit(_GoalEdit):
    bl_idname = "scenecheck.set_limit"
    bl_label = "Limit"
    bl_description = "Type the most that this distance may be"

    distance: EnumProperty(
        items=[(key, title.template, "") for key, title in TITLES.items()], options={"HIDDEN"}
    )
    value: StringProperty(
        name="Limit", description="A number, or nothing for no limit", options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        kind = properties.distance
        text = Text("Set the limit of {name}. {hint}", name=TITLES[kind], hint=HINTS[kind])
        return text.say(voice_of(context.scene))

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        goal = state_of(context.scene).choice.goal
        self.value = str(goal.limits.get(self.distance, "")) if goal else ""
        title = TITLES[self.distance].say(voice_of(context.scene))
        return context.window_manager.invoke_props_dialog(self, title=title, translate=False)

    def draw(self: Any, context: Any) -> None:
        draw_question(self, context, HINTS[self.distance], placeholder="No Limit")

    def edit(self, source: dict[str, Any], scene: Any) -> None:
        from ...task.editing import remove_key, set_key

        goal, key = _goal_in(source), f"limits.{self.distance}"
        if self.value.strip():
            set_key(goal, key, _number(self.value))
        else:
            remove_key(goal, key)


def _number(typed: str) -> float:
    """No limit runs to thousands, so a comma is a decimal one."""
    try:
        number = float(typed.replace(",", "."))
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise SceneCheckError(Text('"{value}" is not a limit such as 0.01', value=typed))
    return number
