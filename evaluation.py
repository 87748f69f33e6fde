"""Snapshot, match, run the checks, return a report. Every caller takes this path."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from .checks import CHECKS
from .checks.base.check import Check
from .checks.base.grading import grade, is_on
from .checks.base.inspection import Inspection
from .common.errors import SceneCheckError
from .common.files import StrPath
from .common.text import Text
from .geometry.arrays import Array
from .geometry.survey import survey_all
from .report.finding import Finding
from .report.report import Report
from .scene.measures import Measures
from .task.bodies import WHOLE_SCENE, Body, Match
from .task.loading import load_tasks, pick_task
from .task.matching import match
from .task.model import Entry, Task
from .task.parsing import parse_task
from .task.tiers import DEFAULT_THRESHOLDS, Thresholds, tier_of

TaskSource = Task | Mapping[str, Any] | StrPath | None


def resolve_task(source: TaskSource, task_id: str | None = None) -> Task:
    if source is None:
        if task_id:
            raise SceneCheckError(Text("A task id needs a task file to pick from"))
        return Task()
    if isinstance(source, Task):
        return source
    if isinstance(source, str) or hasattr(source, "__fspath__"):
        return pick_task(load_tasks(source, CHECKS), task_id)
    return pick_task([parse_task(source, "task", CHECKS)], task_id)


@np.errstate(all="ignore")
def evaluate(task: Task, thresholds: Thresholds = DEFAULT_THRESHOLDS) -> Report:
    """Evaluate the open scene."""
    from .scene.reader import read_scene  # here, so that a task can be loaded before Blender is

    snapshot = read_scene()
    for _ in survey_all(snapshot.meshes):
        pass
    measures = Measures(snapshot)
    inspection = Inspection(measures, task)
    if task.entries:
        inspection.match = match(task.entries, inspection.cast, partial(_failures, inspection))
    findings = [
        finding
        for check in CHECKS.values()
        if is_on(check, task)
        for finding in _findings(inspection, check)
    ]
    inspection.surfaces.release()
    tiering = tier_of(task, inspection.scene_counts, thresholds)
    return Report(task.task_id, tiering, findings, measures.describe_objects, snapshot.not_rendered)


def _findings(inspection: Inspection, check: Check) -> Iterator[Finding]:
    try:
        yield from filter(None, (grade(inspection, check, f) for f in check.run(inspection)))
    except Exception as error:  # one check's failure must stop no other, and must not pass
        logging.getLogger(__name__).debug("%s could not run", check.id, exc_info=True)
        reason = f"{type(error).__name__}: {error}"
        text = Text("The {check} check could not run ({reason})", check=check.id, reason=reason)
        advice = Text("This is a fault in Scene Check. Please report it, with the file.")
        yield Finding(
            WHOLE_SCENE, check.id, "error", check.failure_type, text, advice, cause="crash"
        )


def _failures(
    inspection: Inspection, entries: Sequence[Entry], bodies: Sequence[Body], earlier: Match | None
) -> Array:
    """The cost of a match: how many checks each entry would fail with each body."""
    inspection.match = earlier or Match()
    costs = np.zeros((len(entries), len(bodies)))
    for check in CHECKS.values():
        if (rule := check.match_cost) and (earlier or not rule.needs_match):
            rows = [
                row
                for row, entry in enumerate(entries)
                if rule.asks(entry) is not None and entry.checks.get(check.id) != "off"
            ]
            if rows:
                costs[rows] += rule.failures(inspection, [entries[row] for row in rows], bodies)
    return costs
