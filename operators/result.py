"""An evaluation under way, and what it leaves for the sidebar."""

from __future__ import annotations

import time
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

import bpy

from ..common.text import Phrase, Text, counted
from .comparing import Comparing
from .edits import Edits
from .news import Faults, News, fault_key, faults_of
from .rows import Row, hierarchy_rows
from .scope import Scope, objects_in
from .tracking import Tracker

if TYPE_CHECKING:
    from ..report.finding import Finding
    from ..report.report import Report
    from ..task.model import Task


class Run:
    """Reads the scene at once. The rest needs no scene, and is done by `advance`."""

    def __init__(
        self,
        scene: bpy.types.Scene,
        task: Task | None,
        scope: Scope,
        edits: Edits,
        compared: Comparing | None = None,
    ) -> None:
        """It never renders: the goal is judged by `compared`, if that still holds."""
        from ..evaluation import Evaluation, resolve_task

        objects = objects_in(scope, scene)
        self.task, self.edits = task, edits
        self.scope, self.scope_size = scope if objects else None, len(objects)
        names = {name for obj in objects for name in (obj.name, obj.name_full)}
        bpy.context.view_layer.update()  # type: ignore[union-attr]  # an edit may be unheard yet
        found = compared.found if compared and not compared.stale else None
        self.evaluation = Evaluation(resolve_task(task), only=names or None, compare=found or False)
        self._steps = self.evaluation.steps()
        with edits.ignoring():
            self.progress = next(self._steps)
        self.edit_count = edits.count
        self.tracker = Tracker(scene)

    def advance(self, seconds: float) -> Result | None:
        """Work for about this long. Returns the result once there is one."""
        deadline = time.monotonic() + seconds
        try:
            while True:
                self.progress = next(self._steps)
                if time.monotonic() >= deadline:
                    return None
        except StopIteration as end:
            return Result(self, end.value)


class Result:
    """One evaluation, with what the sidebar needs of it worked out once."""

    def __init__(self, run: Run, report: Report) -> None:
        from ..checks import CHECKS
        from ..checks.goal import NOT_COMPARED

        self.task, self.tracker = run.task, run.tracker
        self.scope, self.scope_size = run.scope, run.scope_size
        self.report = report
        self.inspection = run.evaluation.inspection
        self.failure_type = report.failure_type
        self.counts = Counter(finding.severity for finding in report.findings)
        self.titles = {check.id: check.title for check in CHECKS.values()}
        self.news = News()
        self.is_compared = run.evaluation.comparison is not None
        awaiting = [f for f in report.findings if (f.check, f.cause) == ("goal", NOT_COMPARED)]
        self.awaits_goal = bool(awaiting)
        errors = sum(finding.severity == "error" for finding in awaiting)
        self.is_undecided = self.awaits_goal and self.counts["error"] == errors
        """Only the comparison with the goal stands between the scene and a pass."""
        self._edits, self._edit_count = run.edits, run.edit_count

    @property
    def stale(self) -> bool:
        """Whether the scene or the task has changed since."""
        return self._edits.count != self._edit_count

    @property
    def verdict(self) -> Phrase:
        errors, warnings = self.counts["error"], self.counts["warning"]
        verdict = Text("Passed")
        if self.is_undecided:
            verdict = Text("Not compared with the goal")
        elif errors:
            verdict = counted(errors, "Failed with {n} error", "Failed with {n} errors")
        elif warnings:
            verdict = counted(warnings, "Passed with {n} warning", "Passed with {n} warnings")
        return Text("{verdict} (selection only)", verdict=verdict) if self.scope else verdict

    @cached_property
    def tree(self) -> list[Row]:
        return hierarchy_rows(self.report.objects)

    @cached_property
    def faults(self) -> Faults:
        return faults_of(self.report.findings, self.tracker)

    def is_new(self, finding: Finding) -> bool:
        return bool(self.news.new) and fault_key(finding, self.tracker) in self.news.new
