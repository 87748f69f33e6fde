"""Works on several tasks at once, since most of the time goes on waiting for a model."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from ..progress import progress
from .chat import Chat


def in_parallel(
    jobs: Sequence[Callable[[], None]], at_once: int, label: str, chat: Chat | None
) -> None:
    """After an error or Ctrl-C, the calls under way finish and no other starts."""
    threads = ThreadPoolExecutor(at_once)
    try:
        futures = [threads.submit(job) for job in jobs]
        for future in progress(as_completed(futures), len(futures), label):
            future.result()
    except BaseException:
        if chat:
            chat.stop()
        raise
    finally:
        threads.shutdown(cancel_futures=True)
