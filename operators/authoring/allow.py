"""Allow This, and taking an edit of the task back."""

from typing import Any

from ...common.errors import SceneCheckError
from ...common.text import Phrase, Text, counted
from ..base import Action, ResultAction
from ..news import fault_key, is_about_scene
from ..state import current_result, evaluate_now, state_of
from .history import history_of


class SCENECHECK_OT_allow(ResultAction):
    bl_idname = "scenecheck.allow"
    bl_label = "Allow This"
    bl_description = "Write into the task that this is meant, so that it is no longer reported"
    bl_options = {"UNDO"}
    evaluates = True

    def run(self, context: Any) -> Phrase:
        from ...task.editing import editable
        from .store import save_task
        from .waivers import Waivers

        state: Any = state_of(context.scene)
        if (row := state.failures.active) is None:
            raise SceneCheckError(Text("Choose a failure in the list first"))
        shown = list(filter(is_about_scene, [row.finding] if row.finding else row.group))
        if not shown:
            raise SceneCheckError(Text("Only a distance to the goal can be allowed"))
        meant = {fault_key(f, state.result.tracker) for f in shown}
        result = current_result(context.scene)
        if not result.is_compared and any(finding.check == "goal" for finding in shown):
            raise SceneCheckError(Text("The scene has changed. Compare with the goal first"))
        findings = [f for f in result.report.findings if fault_key(f, result.tracker) in meant]
        if not findings:
            return Text("That no longer fails, so the task is left as it is")
        source = editable(result.inspection.task)
        waivers = Waivers(source, result.inspection)
        for finding in findings:
            waivers.allow(finding)
        save_task(context.scene, result.task, source)
        evaluate_now(context.scene)
        return counted(len(findings), "The task now allows it", "The task now allows these {n}")


class SCENECHECK_OT_undo_task_edit(Action):
    bl_idname = "scenecheck.undo_task_edit"
    bl_label = "Undo Task Edit"
    bl_description = "Take back the last change that Scene Check made to the task"
    bl_options = {"UNDO"}
    evaluates = True

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(history_of(context.scene))

    def run(self, context: Any) -> Phrase:
        steps = history_of(context.scene)
        store, before, after = steps[-1]
        if store.read() != after:  # no earlier step can apply either
            steps.clear()
        store.replace(after, before)
        steps.pop()
        evaluate_now(context.scene)
        return Text("Took back the last edit of {name}", name=store.title)
