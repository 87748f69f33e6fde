"""Long work is a generator: it yields its progress, and returns its result."""

from collections.abc import Callable, Generator
from typing import TypeVar

S = TypeVar("S")
T = TypeVar("T")
U = TypeVar("U")


def finish(steps: Generator[object, None, T]) -> T:
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value


def relayed(steps: Generator[S, None, T], convert: Callable[[S], U]) -> Generator[U, None, T]:
    """The same work, with each step told in another way."""
    while True:
        try:
            step = next(steps)
        except StopIteration as end:
            return end.value
        yield convert(step)
