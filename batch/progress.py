"""The progress of a long command: a bar on a terminal, and plain lines in a log."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

LINE_SECONDS = 10

Item = TypeVar("Item")


def progress(items: Iterable[Item], count: int, label: str, resumed: int = 0) -> Iterator[Item]:
    """Counts the `count` items on stderr, after `resumed` that an earlier run did."""
    total = count + resumed
    if not (count and sys.stderr.isatty()):
        yield from _with_lines(items, label, resumed, total)
        return
    yield from tqdm(
        items,
        desc=label,
        total=total,
        initial=resumed,
        unit="task",
        dynamic_ncols=True,
        smoothing=0.05,
        miniters=1,
    )


def _with_lines(items: Iterable[Item], label: str, resumed: int, total: int) -> Iterator[Item]:
    if resumed:
        print(f"{label}: {resumed}/{total} kept from an earlier run", file=sys.stderr)
    last = time.monotonic()
    for done, item in enumerate(items, resumed + 1):
        yield item
        if done == total or time.monotonic() - last >= LINE_SECONDS:
            print(f"{label}: {done}/{total} ({done * 100 // total}%)", file=sys.stderr)
            last = time.monotonic()
