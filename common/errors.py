"""The one error that reaches users."""

from .text import Phrase


class SceneCheckError(Exception):
    """Bad input or an impossible request. Its text names the cause; show it with no traceback."""

    def __init__(self, text: Phrase | str) -> None:
        super().__init__(str(text))
        self.text = text
