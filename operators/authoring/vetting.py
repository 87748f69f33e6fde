"""Refusing an edit in the sidebar's words, which know no `objects[0].count`."""

from ...checks import CHECKS
from ...common.errors import SceneCheckError
from ...common.text import Text
from ...task.document import Json
from ...task.model import BESIDE_BLEND
from ...task.parsing import parse_task
from ...task.validation import TaskError, WrongKindError
from .keys import KEYS, NESTED, key_called
from .typed import not_understood


def vet(source: Json, typed: str = "") -> None:
    """Raise unless the edited task is sound. `typed` is what the artist has just typed."""
    try:
        parse_task(source, "", CHECKS, BESIDE_BLEND)
    except TaskError as error:
        steps = [str(step) for step in error.place[2:4]] or [""]
        key = ".".join(steps) if steps[0] in NESTED else steps[0]
        if key not in KEYS and "." not in key:
            raise SceneCheckError(error.problem) from None
        if typed and isinstance(error, WrongKindError):
            raise not_understood(key, typed) from None
        text = Text("{place}: {problem}", place=key_called(key).title, problem=error.problem)
        raise SceneCheckError(text) from None
