"""What the operators share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from ..common.errors import SceneCheckError
from ..common.text import Phrase, say
from .sidebar import redraw
from .state import state_of
from .voice import voice_of


@contextmanager
def _waiting(window: Any) -> Iterator[None]:
    if window:
        window.cursor_modal_set("WAIT")
    try:
        yield
    finally:
        if window:
            window.cursor_modal_restore()


class Action(bpy.types.Operator):
    """An operator whose bad input becomes one message, and no traceback."""

    evaluates = False
    """It may keep the window waiting, which the pointer then shows."""

    def run(self, context: Any) -> Phrase | None:
        """Do the work. What it returns goes to the status bar."""
        raise NotImplementedError

    def execute(self, context: Any) -> set[Any]:
        voice = voice_of(context.scene)
        try:
            with _waiting(context.window if self.evaluates else None):
                outcome = self.run(context)
        except SceneCheckError as error:
            self.report({"ERROR"}, say(error.text, voice))
            return {"CANCELLED"}
        finally:
            redraw()
        if outcome:
            self.report({"INFO"}, outcome.say(voice))
        return {"FINISHED"}


class LongAction(Action):
    """An action that a script waits for, and a click doesn't."""

    is_clicked = False
    """Somebody is at the window, so long work must not block it."""

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        self.is_clicked = True
        return self.execute(context)


class ResultAction(Action):
    """An action that needs an evaluation."""

    @classmethod
    def poll(cls, context: Any) -> bool:
        if state_of(context.scene).result is None:
            cls.poll_message_set("Evaluate the scene first")
            return False
        return True


def draw_question(operator: Any, context: Any, hint: Phrase, placeholder: str = "") -> None:
    """A dialog that asks for the operator's `value`, ready to be typed in."""
    field, below = operator.layout.row(), operator.layout.row()
    field.activate_init = True
    field.prop(operator, "value", text="", placeholder=placeholder)
    below.active = False
    below.label(text=hint.say(voice_of(context.scene)), translate=False)
