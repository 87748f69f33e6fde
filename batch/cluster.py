"""The same workers on a Dask cluster: each Dask thread tends one Blender process."""

import logging
import multiprocessing
import os
import threading
import time
import uuid
from collections.abc import Callable, Collection
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from ..common.errors import SceneCheckError
from ..common.files import StrPath
from .inside import Ending
from .worker import Terms
from .workers import Pending, Workers, installed_versions

try:
    import distributed
except ImportError:
    raise SceneCheckError(
        '--scheduler needs Dask: pip install ".[cluster]" in Scene Check\'s folder'
    ) from None

CONNECT_SECONDS = 10
FIRST_WORKER_SECONDS = 600
LEASE_SECONDS = 60
"""A Dask worker ends a run's processes once it has heard nothing of that run for so long."""


class Cluster(Workers):
    def __init__(self, address: str, hidden_variables: Collection[str], verbose: bool) -> None:
        self._address, self._run_id = address, uuid.uuid4().hex
        self._setup = tuple(hidden_variables), verbose
        if not verbose:
            for name in "distributed", "distributed.client":
                logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            self._client = distributed.Client(
                address, timeout=CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError, TypeError) as error:
            raise SceneCheckError(f'No Dask scheduler answers at "{address}": {error}') from None
        try:
            self._client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
            self._versions = self._agreed_versions()
        except BaseException as error:
            self._client.close()
            if isinstance(error, TimeoutError):
                raise SceneCheckError(f"The scheduler at {address} has no workers") from None
            raise
        self._executor = self._client.get_executor(pure=False)
        self._count_threads()
        self._closing = threading.Event()
        threading.Thread(target=self._keep_in_touch, daemon=True).start()

    def versions(self) -> dict[str, str]:
        return self._versions

    def require_visible(self, *paths: StrPath) -> None:
        for path in map(os.path.abspath, paths):
            for worker, seen in self._client.run(os.path.exists, path).items():
                if not seen:
                    raise SceneCheckError(f"The Dask worker {worker} can't see {path}")

    def submit(self, function: Callable[[Any], Any], job: Any, terms: Terms) -> Pending:
        return self._executor.submit(_run, self._run_id, self._setup, function, job, terms)

    def close(self) -> None:
        self._closing.set()
        with suppress(Exception):  # if the scheduler is gone, the leases run out
            self._client.run(_close_run, self._run_id, on_error="ignore")
        self._client.close()

    def _result(self, future: Pending) -> tuple[Ending, float]:
        try:
            return future.result()
        except distributed.KilledWorker:
            return Ending(failure="crash", detail="Each Dask worker that ran it died"), 0
        except (CancelledError, OSError):
            lost = f"Lost the cluster at {self._address}; the same command resumes"
            raise SceneCheckError(lost) from None

    def _has_spare_cores(self) -> bool:
        return True

    def _agreed_versions(self) -> dict[str, str]:
        try:
            first, *others = self._client.run(installed_versions).values()
        except Exception as error:  # Dask sends an ImportError back as a bare Exception
            raise SceneCheckError(f"A Dask worker can't load Scene Check: {error}") from None
        for other in others:
            if other != first:
                raise SceneCheckError(f"The Dask workers differ in versions: {first} and {other}")
        return dict(first)

    def _count_threads(self) -> None:
        self.count = max(1, sum(self._client.nthreads().values()))

    def _keep_in_touch(self) -> None:
        while not self._closing.wait(LEASE_SECONDS / 6):
            with suppress(Exception):  # the jobs report a lost cluster
                self._client.run(_renew, self._run_id, on_error="ignore")
                self._count_threads()


# What follows runs on the Dask workers.
_lock = threading.Lock()
_runs: dict[str, Workers] = {}
_last_heard: dict[str, float] = {}
_closed: set[str] = set()


def _run(
    run_id: str,
    setup: tuple[tuple[str, ...], bool],
    function: Callable[[Any], Any],
    job: Any,
    terms: Terms,
) -> tuple[Ending, float]:
    with _lock:
        if run_id in _closed:
            raise CancelledError
        if run_id not in _runs:
            # Dask starts its workers as daemons, which Python forbids to have children.
            multiprocessing.current_process().daemon = False
            _runs[run_id] = Workers(distributed.get_worker().state.nthreads, *setup)
            _last_heard[run_id] = time.monotonic()
            threading.Thread(target=_hold_lease, args=(run_id,), daemon=True).start()
        future = _runs[run_id].submit(function, job, terms)
    return future.result()


def _renew(run_id: str) -> None:
    with _lock:
        if run_id in _runs:
            _last_heard[run_id] = time.monotonic()


def _hold_lease(run_id: str) -> None:
    while heard := _last_heard.get(run_id):
        if time.monotonic() - heard > LEASE_SECONDS:
            _end_run(run_id)
        time.sleep(1)


def _close_run(run_id: str) -> None:
    _closed.add(run_id)
    _end_run(run_id)


def _end_run(run_id: str) -> None:
    with _lock:
        workers = _runs.pop(run_id, None)
        _last_heard.pop(run_id, None)
    if workers:
        workers.close()
