"""Runs only the jobs whose answers aren't stored yet."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

from ..common.store import Store
from .progress import progress
from .workers import Workers

Job = TypeVar("Job")
Answer = dict[str, Any]
"""Plain JSON. `files` lists the files that it depends on, beyond those hashed into its key.
If the job went wrong, it has `failure` and `detail`. If `provisional`, it isn't stored."""


def answers(
    workers: Workers,
    store: Store,
    function: Callable[[Job], Answer],
    jobs: Mapping[str, Job],
    label: str,
    timeout: float,
    isolated: bool = False,
    threaded: bool = False,
) -> dict[str, Answer]:
    """An answer for each job's key. A job that timed out runs again under a longer limit."""
    found = {
        key: answer
        for key in jobs
        if (answer := store.get(key)) is not None and answer.get("limit", timeout) >= timeout
    }
    waiting = [(key, job) for key, job in jobs.items() if key not in found]
    outcomes = workers.map(partial(_without_key, function), waiting, timeout, isolated, threaded)
    for outcome in progress(outcomes, len(waiting), label, len(found)):
        key, answer = outcome.job[0], outcome.value or {}
        if outcome.failure == "timeout":
            answer = {"failure": "timeout", "detail": outcome.detail}
        elif outcome.failure:
            answer = {"failure": "crash", "detail": outcome.detail}
        if answer.get("failure") == "timeout":
            answer["limit"] = timeout
        # An error may be a full disk, and is cheap to meet again.
        if outcome.failure != "error" and not answer.get("provisional"):
            store.put(key, answer, answer.get("files", ()))
        found[key] = answer
    return found


def _without_key(function: Callable[[Job], Answer], keyed: tuple[str, Job]) -> Answer:
    return function(keyed[1])
