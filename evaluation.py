"""Snapshot, match, run the checks, return a report. Every caller takes this path."""

import gc
import logging
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .checks import CHECKS
from .checks.base.check import Check
from .checks.base.grading import grade, is_on
from .checks.base.inspection import Inspection
from .common.errors import SceneCheckError
from .common.files import StrPath
from .common.steps import finish, relayed
from .common.text import Phrase, Text
from .compare.result import Comparison
from .geometry.arrays import Array
from .geometry.survey import survey_all
from .report.finding import Finding
from .report.report import Report
from .scene.measures import Measures
from .scene.memory import Memory
from .task.bodies import WHOLE_SCENE, Body, Match
from .task.loading import load_tasks, pick_task
from .task.matching import match
from .task.model import Entry, Task
from .task.parsing import parse_task
from .task.tiers import DEFAULT_THRESHOLDS, Thresholds, tier_of

if TYPE_CHECKING:
    from .compare.background import Background
    from .scene.changes import Changes

_MESHES = Text("Measuring meshes")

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


class Progress(NamedTuple):
    stage: Phrase
    share: float
    waiting: bool = False
    """Another process is doing the work, so the next step may as well come later."""


class Evaluation:
    """One evaluation of the open scene, which a caller may run a step at a time and abandon.

    The scene is read in the first step, and is free to change after it.
    """

    inspection: Inspection
    """What the checks saw, once the steps are over."""

    def __init__(
        self,
        task: Task,
        thresholds: Thresholds = DEFAULT_THRESHOLDS,
        only: Collection[str] | None = None,
        remember: bool = True,
        compare: bool | Comparison | SceneCheckError = True,
        device: str = "CPU",
    ) -> None:
        """`only` keeps the findings that concern those objects. `remember` reuses whatever is
        unchanged since the last evaluation that remembered.

        With `compare=False` nothing is rendered, and a task's goal fails as not compared. A
        Comparison, or why there is none, is taken to be of the scene as it is now. `device` is
        Cycles'."""
        self.compare, self.device = compare, device
        self.task, self.thresholds, self.only, self.remember = task, thresholds, only, remember

    @property
    def comparison(self) -> Comparison | None:
        """With the task's goal, once the steps are over. Its pictures last as long as it does."""
        found = self.inspection.comparison
        return found if isinstance(found, Comparison) else None

    def run(self) -> Report:
        return finish(self.steps())

    def steps(self) -> Generator[Progress, None, Report]:
        with ExitStack() as cleanup:
            steps = self._steps(cleanup)
            while True:
                # Scenes hold NaN, infinite and zero sizes; the checks say so, and numpy need not.
                with np.errstate(all="ignore"), _collector_paused():
                    try:
                        progress = next(steps)
                    except StopIteration as end:
                        return end.value
                yield progress

    def _start_comparing(self, cleanup: ExitStack) -> "Background | SceneCheckError | None":
        task = self.task
        wanted = self.compare is True and self.only is None and is_on(CHECKS["goal"], task)
        if not (task.goal and wanted):
            return None
        from .compare.background import Background

        try:
            return cleanup.enter_context(closing(Background(task.goal, self.device)))
        except SceneCheckError as error:
            return error

    def _compared(
        self, started: "Background | SceneCheckError | None"
    ) -> Generator[Progress, None, Comparison | SceneCheckError | None]:
        if started is None or isinstance(started, SceneCheckError):
            return started if isinstance(self.compare, bool) else self.compare
        steps = relayed(started.steps(), lambda step: Progress(step[0], 0.1 + 0.8 * step[1], True))
        try:
            return (yield from steps)
        except SceneCheckError as error:
            return error

    def _steps(self, cleanup: ExitStack) -> Generator[Progress, None, Report]:
        from .scene.reader import read_scene  # here, so that a task can be loaded before Blender is

        memory, changes = _remembered() if self.remember else (Memory(), None)
        snapshot = read_scene(memory, changes)
        measures = Measures(snapshot, memory)
        started = self._start_comparing(cleanup)
        yield Progress(_MESHES, 0.1)
        comparison = yield from self._compared(started)
        steps = self._checked(measures, comparison)
        if started:
            steps = relayed(steps, lambda step: Progress(step.stage, 0.9 + step.share / 10))
        return (yield from steps)

    def _checked(
        self, measures: Measures, comparison: Comparison | SceneCheckError | None
    ) -> Generator[Progress, None, Report]:
        task, snapshot = self.task, measures.snapshot
        yield from (Progress(_MESHES, 0.1 + 0.3 * share) for share in survey_all(snapshot.meshes))
        inspection = self.inspection = Inspection(measures, task)
        inspection.comparison = comparison
        if task.entries:
            yield Progress(Text("Matching names"), 0.4)
            inspection.match = match(task.entries, inspection.cast, partial(_failures, inspection))
        checks = [check for check in CHECKS.values() if is_on(check, task)]
        if any(check.id == "overlap" for check in checks):
            with suppress(Exception):  # the check meets it again, and reports it
                for share in inspection.layout.find_overlaps():
                    yield Progress(Text("Finding overlaps"), 0.45 + 0.35 * share)
        findings: list[Finding] = []
        for done, check in enumerate(checks):
            yield Progress(Text("Running the checks"), 0.8 + 0.2 * done / len(checks))
            findings += _findings(inspection, check)
        inspection.surfaces.release()
        if self.only is not None:
            only = set(self.only)
            findings = [f for f in findings if f.cause == "crash" or not only.isdisjoint(f.targets)]
        tiering = tier_of(task, inspection.scene_counts, self.thresholds)
        scope = "scene" if self.only is None else "selection"
        goal = self.comparison.to_dict() if self.comparison else None
        return Report(
            task.task_id,
            tiering,
            findings,
            measures.describe_objects,
            snapshot.not_rendered,
            scope,
            goal,
        )


def evaluate(task: Task) -> Report:
    return Evaluation(task).run()


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Python would search everything made so far for garbage, again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@cache
def _remembered() -> tuple[Memory, "Changes"]:
    from .scene.changes import Changes

    return Memory(), Changes()


def forget() -> None:
    """Free what is remembered, and stop listening to Blender."""
    if _remembered.cache_info().currsize:
        _remembered()[1].stop()
        _remembered.cache_clear()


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
                _add_rows(
                    costs, rows, rule.failures(inspection, [entries[i] for i in rows], bodies)
                )
    return costs


def _add_rows(table: Array, rows: list[int], values: Array) -> None:
    """`table[rows] += values`, without its copy of those rows."""
    for row, own in zip(rows, values, strict=True):
        table[row] += own
