"""Task from Scene."""

import os
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ...common.errors import SceneCheckError
from ...common.text import Phrase, Text
from ..base import Action
from ..export import destination
from ..paths import RELATIVE
from ..state import evaluate_now
from ..voice import voice_of
from .naming import free_name


class SCENECHECK_OT_task_from_scene(Action):
    bl_idname = "scenecheck.task_from_scene"
    bl_label = "Task from Scene"
    bl_description = (
        "Write a task that asks for the objects as they are now, and make it the scene's task"
    )
    bl_options = {"UNDO"}
    evaluates = True

    filepath: StringProperty(
        name="File Path",
        description="Where to save the task. Other tasks in that file are kept",
        subtype="FILE_PATH",
        options=RELATIVE | {"SKIP_SAVE"},
    )
    filter_glob: StringProperty(default="*.json;*.jsonl", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})
    as_text: BoolProperty(
        name="As Text",
        description="Keep the task in a new text inside this .blend file",
        options={"SKIP_SAVE", "HIDDEN"},
    )
    selected_only: BoolProperty(
        name="Selected Only",
        description="List only the selected objects and their children",
        options={"SKIP_SAVE"},
    )
    task_id: StringProperty(
        name="Task ID",
        description="A task with this id is renewed. Leave empty for the .blend file's name",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        if not properties.selected_only:
            return ""
        text = Text("Write a task that asks only for the selected objects and their children")
        return text.say(voice_of(context.scene))

    def invoke(self: Any, context: Any, _event: Any) -> set[Any]:
        if self.as_text:
            return self.execute(context)
        if not self.filepath:
            stem = os.path.splitext(bpy.data.filepath or "untitled")[0]
            self.filepath = free_name(f"{stem}_task", ".json", os.path.exists)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self: Any, context: Any) -> Phrase:
        from .creating import create_task
        from .store import Store, new_text

        scope = None
        if self.selected_only:
            scope = frozenset(obj.session_uid for obj in context.view_layer.objects.selected)
            if not scope:
                raise SceneCheckError(Text("Nothing is selected"))
        if self.as_text:
            store = new_text()
        else:
            extension = ".jsonl" if self.filepath.lower().endswith(".jsonl") else ".json"
            store = Store(destination(self.filepath, extension), is_file=True)
        told = create_task(context.scene, store, scope, self.task_id.strip())
        evaluate_now(context.scene)
        return told
