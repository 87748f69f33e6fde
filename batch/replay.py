"""Runs a log's steps again, to find the one that brought in the main failure."""

from collections.abc import Hashable
from contextlib import suppress
from typing import Any

import bpy

from ..evaluation import Evaluation
from ..report.finding import Finding
from ..report.report import Report
from ..task.model import Task
from .logs import Log
from .scripts import renders_skipped, start_clean


def step_that_introduced(log: Log, task: Task, report: Report) -> int | None:
    """The step after which the report's main failure was there, and stayed to the end.

    None if the steps don't lead to that failure, or if an empty scene has it too: no step is to
    blame for an object that was never made. Only for isolated jobs: it may change anything.
    """
    steps = [(step.number, step.code) for step in log.steps if step.code]
    if not (steps and report.failure_type):
        return None
    # A log doesn't say whether its session began with Blender's cube, light and camera.
    for default_objects in False, True:
        start_clean(default_objects)
        if starts := _starts_of_failure(steps, task, report):
            first = min((start for start in starts if start is not None), default=None)
            return None if first is None else steps[first][0]
    return None


def _starts_of_failure(
    steps: list[tuple[int, str]], task: Task, report: Report
) -> list[int | None]:
    """For each main finding that the steps end in, the position of the step that brought it."""
    namespace: dict[str, Any] = {"__name__": "__main__", "bpy": bpy}
    replayed = _evaluated(task)
    since: dict[Hashable, int | None] = dict.fromkeys(map(_fault, replayed.findings))
    for position, (number, code) in enumerate(steps):
        # As in the agent's own session, what a step did before it raised stays done.
        with suppress(Exception, SystemExit), renders_skipped():
            exec(compile(code, f"<step {number}>", "exec"), namespace)
        replayed = _evaluated(task)
        since = {fault: since.get(fault, position) for fault in map(_fault, replayed.findings)}
    reported = set(map(_label, _main_findings(report)))
    return [since[_fault(f)] for f in _main_findings(replayed) if _label(f) in reported]


def _evaluated(task: Task) -> Report:
    return Evaluation(task, remember=False, compare=False).run()


def _main_findings(report: Report) -> list[Finding]:
    main = report.failure_type
    return [f for f in report.findings if f.severity == "error" and f.failure_type == main]


def _label(finding: Finding) -> Hashable:
    return finding.failure_type, finding.check, finding.object, finding.other


def _fault(finding: Finding) -> Hashable:
    """What stays the same while a fault lasts.

    Its name and severity don't: a holed `Cube` only warns until it is renamed `Crate`.
    """
    if finding.check == "presence":
        return finding.check, finding.cause, finding.entry
    return finding.check, frozenset(map(_identity, (finding.object, finding.other)))


def _identity(name: str | None) -> Hashable:
    obj = bpy.data.objects.get(name or "")
    return obj.session_uid if obj else name
