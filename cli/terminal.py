"""Text that is safe to print, and as wide as it seems."""

import os
import sys
import unicodedata
from collections.abc import Iterator
from typing import TextIO

_DIRECTION_OVERRIDES = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def show(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except BrokenPipeError:  # `| head` has seen enough; the exit code must still tell the result
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def warn(text: str) -> None:
    show(f"scenecheck: {printable(text)}", sys.stderr)


def printable(text: str) -> str:
    """One line in which no character can steer the terminal."""
    return "".join(ascii(char)[1:-1] if _steers(char) else char for char in text)


def _steers(char: str) -> bool:
    return (
        unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp")
        or unicodedata.bidirectional(char) in _DIRECTION_OVERRIDES
    )


def width(text: str) -> int:
    """In terminal cells."""
    return sum(
        2 if unicodedata.east_asian_width(char) in "WF" else 1
        for char in text
        if unicodedata.category(char) not in ("Mn", "Me", "Cf")
    )


def wrapped(text: str, cells: int) -> Iterator[str]:
    """Like textwrap, which takes every character to be one cell wide."""
    while len(start := _fitting(text, cells)) < len(text):
        line = text[: len(start) + 1].rpartition(" ")[0] or start
        yield line
        text = text[len(line) :].lstrip(" ")
    yield text


def padded(text: str, cells: int) -> str:
    return text + " " * (cells - width(text))


def _fitting(text: str, cells: int) -> str:
    used = 0
    for position, char in enumerate(text):
        used += width(char)
        if used > cells:
            return text[: position or 1]
    return text
