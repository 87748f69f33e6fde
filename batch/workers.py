"""Maps a function over jobs on warm Blender processes, here or on a Dask cluster.

with open_workers(count=4) as workers:
    for outcome in workers.map(score, jobs, timeout=60):
        ...
"""

import os
import platform
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from importlib import metadata
from itertools import islice
from pathlib import Path
from queue import LifoQueue
from typing import Any, Generic, Self, TypeVar

from ..common.files import StrPath
from ..common.store import digest, file_digest
from .inside import CAN_FORK, Ending
from .worker import Terms, Worker

Job = TypeVar("Job")
Value = TypeVar("Value")
Pending = Future[tuple[Ending, float]]

_SOURCE = Path(__file__).parent.parent
_SCORING = "evaluation.py", "batch", "checks", "compare", "geometry", "report", "scene", "task"


@dataclass(frozen=True)
class Outcome(Generic[Job, Value]):
    job: Job
    value: Value | None
    failure: str | None
    """`timeout`, `crash` if the process died, or `error` if the function raised."""
    detail: str
    """A sentence on the failure."""
    seconds: float


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def installed_versions() -> dict[str, str]:
    """Found without loading Blender. `source` tells apart two states of one version."""
    parts = [_SOURCE / part for part in _SCORING]
    files = [f for part in parts for f in [part, *sorted(part.rglob("*.py"))] if f.is_file()]
    versions = {name: _version(name) for name in ("scenecheck", "bpy", "numpy")}
    source = digest([file_digest(file) for file in files])[:12]
    return {**versions, "python": platform.python_version(), "source": source}


def _version(package: str) -> str:
    return next((found.version for found in metadata.distributions(name=package)), "unknown")


class Workers:
    """Processes start when first needed, and stay warm from one map to the next."""

    def __init__(
        self, count: int, hidden_variables: Collection[str] = (), verbose: bool = False
    ) -> None:
        self.count = count
        self._closing = threading.Event()
        self._threads = ThreadPoolExecutor(count)
        self._all = [Worker(tuple(hidden_variables), verbose, self._closing) for _ in range(count)]
        self._idle: LifoQueue[Worker] = LifoQueue()
        for worker in self._all:
            self._idle.put(worker)

    def map(
        self,
        function: Callable[[Job], Value],
        jobs: Iterable[Job],
        timeout: float | None = None,
        isolated: bool = False,
        threaded: bool = False,
    ) -> Iterator[Outcome[Job, Value]]:
        """Yields each job's outcome as it ends. `function` is a module's own, and finds bpy loaded
        with any scene open. Jobs are drawn as they are needed; their paths should be absolute.

        `isolated` gives each job a process of its own. On Linux that is a fork, which costs
        milliseconds but has one thread. `threaded` says that the jobs can use many, as a render
        does: then, if there are cores to spare, each starts Blender anew instead.
        """
        terms = Terms(timeout, isolated, may_fork=not (threaded and self._has_spare_cores()))
        waiting = iter(jobs)
        running: dict[Pending, Job] = {}
        try:
            while True:
                for job in islice(waiting, 2 * self.count - len(running)):
                    running[self.submit(function, job, terms)] = job
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    ending, seconds = self._result(future)
                    yield Outcome(running.pop(future), *ending, seconds)
        finally:
            for future in running:
                future.cancel()

    def start_early(self, count: int) -> None:
        """Starts that many processes side by side, for isolated jobs that are soon to come."""
        for _ in range(min(count, self.count) if CAN_FORK else 0):
            self.submit(bool, None, Terms(None, isolated=True, may_fork=True))

    def versions(self) -> dict[str, str]:
        """Of the software that runs the jobs."""
        return installed_versions()

    def require_visible(self, *paths: StrPath) -> None:
        """Raises if the jobs can't see these paths, which can happen only on a cluster."""

    def submit(self, function: Callable[[Any], Any], job: Any, terms: Terms) -> Pending:
        return self._threads.submit(self._run, function, job, terms)

    def close(self) -> None:
        self._closing.set()
        self._threads.shutdown(cancel_futures=True)
        with ThreadPoolExecutor(self.count) as threads:
            list(threads.map(Worker.stop, self._all))

    def _run(self, function: Callable[[Any], Any], job: Any, terms: Terms) -> tuple[Ending, float]:
        worker = self._idle.get()
        try:
            return worker.run(function, job, terms)
        finally:
            self._idle.put(worker)

    def _result(self, future: Pending) -> tuple[Ending, float]:
        return future.result()

    def _has_spare_cores(self) -> bool:
        return usable_cores() >= 2 * self.count

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_workers(
    count: int | None = None,
    scheduler: str | None = None,
    hidden_variables: Collection[str] = (),
    verbose: bool = False,
) -> Workers:
    """`count` processes here, by default one for each core, or the cluster at `scheduler`.

    Jobs don't get the environment variables named in `hidden_variables`. With `verbose`, what
    they print goes to stderr.
    """
    if scheduler is None:
        return Workers(count or usable_cores(), hidden_variables, verbose)
    from .cluster import Cluster

    return Cluster(scheduler, hidden_variables, verbose)
