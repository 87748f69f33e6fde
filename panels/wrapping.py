"""Breaking text into lines, which Blender's labels don't do."""

import re
from collections.abc import Callable, Iterator

_WIDE = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
_CLOSING = "，。、；：！？）」』】》”"
_OPENING = "（「『【《“"
_UNIT = r"(?<=\d) (?:[kcmµ]?m|mi|ft|in|thou)(?![a-zA-Z])"
_WORD = rf"(?:{_UNIT}|[^ /\\{_WIDE}{_OPENING}])+[/\\]?"
# A line may end after a space, a path separator or an ideograph. A number keeps its unit, and
# Chinese punctuation its word.
_PIECE = re.compile(rf"[{_OPENING}]*(?:[{_WIDE}]|{_WORD}|.)[{_CLOSING}]* *")


def wrap(text: str, fits: Callable[[str], bool]) -> Iterator[str]:
    for paragraph in text.expandtabs(2).strip().splitlines():
        line = ""
        for match in _PIECE.finditer(paragraph):
            piece = match[0]
            for part in [piece] if fits(piece.rstrip()) else piece:
                if line and not fits((line + part).rstrip()):
                    yield line.rstrip()
                    line = ""
                line += part
        yield line.rstrip()
