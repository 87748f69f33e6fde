"""Choosing the task."""

from typing import Any

from ..common.text import Text
from ..operators.choice import Choice, settings_of
from ..operators.state import state_of
from .authoring import draw_task_buttons
from .widgets import Sidebar, paragraph, spoken


class SCENECHECK_PT_task(Sidebar):
    bl_label = "Task"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        settings, choice = settings_of(context.scene), state_of(context.scene).choice
        layout.row().prop(settings, "task_source", expand=True)
        if settings.task_source == "FILE":
            layout.prop(settings, "task_path", text="", placeholder="Task File")
        else:
            layout.prop(settings, "task_text", text="", placeholder="Task Text")
        if len(choice.tasks) > 1:
            text = choice.task_id or spoken(Text("Choose Task"))
            layout.operator("scenecheck.pick_task", text=text, icon="VIEWZOOM", translate=False)
        _draw_choice(layout, choice)
        draw_task_buttons(layout, context)


def _draw_choice(layout: Any, choice: Choice) -> None:
    if choice.undecided:
        paragraph(layout, Text("Choose one of the {n} tasks", n=f"{len(choice.tasks):,}"), "INFO")
    elif choice.problem:
        box = layout.box()
        box.alert = True
        paragraph(box, choice.problem.text, "ERROR", boxed=True)
    elif choice.task is None:
        hint = Text("With no task, every object gets the general checks.")
        paragraph(layout, hint).active = False
    elif choice.task.prompt:
        paragraph(layout, choice.task.prompt)
