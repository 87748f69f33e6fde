"""The progress bar of a long command."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def progress(items: Iterable[Item], count: int, label: str, resumed: int = 0) -> Iterator[Item]:
    """Counts the `count` items on stderr, after `resumed` that an earlier run did."""
    yield from tqdm(
        items,
        desc=label,
        total=count + resumed,
        initial=resumed,
        unit="task",
        disable=not count,
        dynamic_ncols=True,
        smoothing=0.05,
        miniters=1,
        mininterval=0.1 if sys.stderr.isatty() else 10,
    )
