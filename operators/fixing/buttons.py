"""The button of one failure, and Fix All."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty

from ...common.errors import SceneCheckError
from ...common.text import Phrase, Text
from ..base import Action, ResultAction
from ..news import fault_key
from ..state import evaluate_now, state_of
from ..voice import voice_of
from .offers import FIXES, fixes_for
from .outcome import Outcome, key_of, outcomes


@contextmanager
def _object_mode(context: Any) -> Iterator[None]:
    """A fix ends in Object Mode: an undo step made in Edit Mode would hold only that mesh."""
    set_mode: Any = bpy.ops.object.mode_set
    mode = context.object.mode if context.object else "OBJECT"
    if mode != "OBJECT":
        if not set_mode.poll():
            raise SceneCheckError(Text("Go to Object Mode first"))
        set_mode(mode="OBJECT")
    try:
        yield
    except SceneCheckError:
        if mode != "OBJECT":
            set_mode(mode=mode)
        raise


@contextmanager
def _progress(manager: Any) -> Iterator[Callable[[float], None]]:
    manager.progress_begin(0, 1)
    try:
        yield manager.progress_update
    finally:
        manager.progress_end()


def _announce(operator: Any, scene: Any, outcome: Outcome) -> Phrase | None:
    if not outcome.caused:
        return outcome.summary
    operator.report({"WARNING"}, outcome.summary.say(voice_of(scene)))
    return None


class SCENECHECK_OT_fix(ResultAction):
    bl_idname = "scenecheck.fix"
    bl_label = "Fix"
    bl_description = "Fix the selected failure, and evaluate again"
    bl_options = {"UNDO", "INTERNAL"}
    evaluates = True

    fix: EnumProperty(name="Fix", items=[(id, f.label.template, "") for id, f in FIXES.items()])
    carry: BoolProperty(
        name="Carry", description="Take along what stands on it", options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        text = FIXES[properties.fix].description
        if properties.carry:
            text = Text("{fix}, and take along what stands on it", fix=text)
        return text.say(voice_of(context.scene))

    def run(self, context: Any) -> Phrase | None:
        from .campaign import fix_one

        scene, fix = context.scene, FIXES[self.fix]
        state: Any = state_of(scene)
        if not (row := state.failures.active):
            raise SceneCheckError(Text("Select a failure first"))
        shown = [row.finding] if row.finding else row.group
        wanted = {fault_key(finding, state.result.tracker) for finding in shown}
        with _object_mode(context):
            result = evaluate_now(scene)  # the row only says which fault; its numbers may be old
            findings = [
                finding
                for finding in result.report.findings
                if fault_key(finding, result.tracker) in wanted
                and fix in fixes_for(result.inspection, finding)
            ]
            if not findings:
                raise SceneCheckError(Text("That failure has changed or is gone. Nothing was done"))
            outcome = fix_one(scene, result, fix, findings, self.carry)
            outcomes[evaluate_now(scene)] = outcome
            if not outcome.done:
                raise SceneCheckError(outcome.reasons[key_of(findings[0])])
        return _announce(self, scene, outcome)


class SCENECHECK_OT_fix_all(Action):
    bl_idname = "scenecheck.fix_all"
    bl_label = "Fix All"
    bl_description = (
        "Make every safe fix that adds or deletes no face and changes no size. "
        "Objects move only where the task asks for it"
    )
    bl_options = {"UNDO"}
    evaluates = True

    def run(self, context: Any) -> Phrase | None:
        from .campaign import fix_all, what_is_left

        scene = context.scene
        with _object_mode(context), _progress(context.window_manager) as tell:
            outcome = fix_all(scene, evaluate_now(scene), tell)
            result = evaluate_now(scene)
        outcome.left = what_is_left(result, outcome)
        outcomes[result] = outcome
        return _announce(self, scene, outcome)
