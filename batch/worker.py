"""One warm Blender process, replaced whenever it dies, hangs or grows."""

import multiprocessing
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, wait
from dataclasses import dataclass
from typing import Any

import psutil
from pebble import ProcessExpired, ProcessPool

from ..common.errors import SceneCheckError
from . import inside
from .guard import Guard
from .inside import Ending

MOST_JOBS = 1000
MOST_GROWTH = 512 * 2**20
START_SECONDS = 300
_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Terms:
    """How a job is to be run."""

    timeout: float | None
    isolated: bool
    may_fork: bool


class _Process:
    """A Pebble pool of one: workers that shared a pool would share its pipe, and its breakdown."""

    def __init__(self, closing: threading.Event) -> None:
        self._closing = closing
        self.folder = tempfile.mkdtemp(prefix="scenecheck-")
        self._guard = Guard(self.folder)
        self._pool = ProcessPool(1, context=multiprocessing.get_context("spawn"))
        self._process: psutil.Process | None = None
        self._first_size = 0
        self.jobs_run = 0

    def start(self, hidden_variables: tuple[str, ...], verbose: bool) -> None:
        ending = self.call(START_SECONDS, inside.detach, hidden_variables, verbose)
        if not ending.failure:
            self._guard.watch(ending.value)
            self._process = psutil.Process(ending.value)
            ending = self.call(START_SECONDS, inside.warm_up, self.folder)
        if ending.failure or ending.value:
            raise SceneCheckError(ending.value or f"A worker could not start: {ending.detail}")
        self._first_size = self._size()

    def call(self, timeout: float | None, function: Callable[..., Any], *arguments: Any) -> Ending:
        future = self._pool.schedule(function, arguments)
        start = time.monotonic()
        while not wait([future], _POLL_SECONDS).done:
            if self._closing.is_set():
                raise CancelledError
            if timeout and time.monotonic() - start > timeout:
                return Ending(failure="timeout", detail=f"Not done after {timeout:g} s")
            # Pebble takes exit code 0 for retirement, and would wait for ever.
            if self._process and not self._process.is_running() and not wait([future], 1).done:
                return inside.died(0)
        try:
            return Ending(future.result())
        except ProcessExpired as error:
            return inside.died(error.exitcode)
        except Exception as error:  # the job or its value can't be pickled, or the pool broke
            return Ending(failure="crash", detail=f"{type(error).__name__}: {error}")

    def is_fit(self) -> bool:
        size = self._size()
        return self.jobs_run < MOST_JOBS and 0 < size < self._first_size + MOST_GROWTH

    def _size(self) -> int:
        try:
            return self._process.memory_info().rss if self._process else 0
        except psutil.Error:
            return 0

    def end(self) -> None:
        self._pool.stop()
        self._guard.release()
        self._pool.join()


class Worker:
    """Runs one job at a time. Setting `closing` makes it give that job up."""

    def __init__(
        self, hidden_variables: tuple[str, ...], verbose: bool, closing: threading.Event
    ) -> None:
        self._setup, self._closing = (hidden_variables, verbose), closing
        self._process: _Process | None = None

    def run(self, function: Callable[[Any], Any], job: Any, terms: Terms) -> tuple[Ending, float]:
        """How the job ended and the seconds that it took, Blender's start aside."""
        process = self._ready(pristine=terms.isolated)
        forks = terms.isolated and terms.may_fork and inside.CAN_FORK
        was_used, start = process.jobs_run > 0, time.monotonic()
        process.jobs_run += not forks
        call = process.call(
            terms.timeout, inside.run_in_copy if forks else inside.run, function, job
        )
        seconds = time.monotonic() - start
        if call.failure or (terms.isolated and not forks):
            self.stop()
        if call.failure == "crash" and was_used:
            # It may be an earlier job's doing: Blender 4 aborts as it frees a fluid domain.
            return self.run(function, job, terms)
        return call if call.failure else call.value, seconds

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.end()

    def _ready(self, pristine: bool) -> _Process:
        if self._process and (not self._process.is_fit() or pristine and self._process.jobs_run):
            self.stop()
        if not self._process:
            self._process = _Process(self._closing)
            try:
                self._process.start(*self._setup)
            except BaseException:
                self.stop()
                raise
        return self._process
