"""What the add-on remembers of each scene. None of it is saved in the file or touched by undo."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import bpy

from .choice import Choice, choose
from .rows import Listing, Row, failure_rows, hierarchy_rows
from .tracking import Tracker
from .voice import voice_of

if TYPE_CHECKING:
    from ..checks.base.inspection import Inspection
    from ..report.finding import Finding
    from ..report.report import Report
    from ..task.model import Task


class Result:
    """One evaluation, with what the sidebar needs of it worked out once."""

    def __init__(
        self, scene: bpy.types.Scene, task: Task | None, report: Report, inspection: Inspection
    ) -> None:
        from ..checks import CHECKS

        self.task = task
        self.report = report
        self.stale = False
        self.inspection = inspection
        self.tracker = Tracker(scene)
        self.failure_type = report.failure_type
        self.counts = Counter(finding.severity for finding in report.findings)
        self.titles = {check.id: check.title for check in CHECKS.values()}
        self.tree = hierarchy_rows(report.objects)


@dataclass
class SceneState:
    choice: Choice = field(default_factory=Choice)
    result: Result | None = None
    failures: Listing = field(default_factory=Listing)
    hierarchy: Listing = field(default_factory=Listing)


_states: dict[str, SceneState] = {}


def _key(scene: bpy.types.Scene) -> str:
    return str(scene.session_uid)


def _views() -> Any:
    return bpy.context.window_manager.scenecheck_views  # type: ignore[union-attr]


def state_of(scene: bpy.types.Scene) -> SceneState:
    return _states.setdefault(_key(scene), SceneState())


def state_behind(view: Any) -> SceneState:
    return _states.setdefault(view.name, SceneState())


def view_of(scene: bpy.types.Scene) -> Any:
    """The filters and list slots of a scene that has been evaluated."""
    return _views()[_key(scene)]


def results() -> Iterable[Result]:
    return (state.result for state in _states.values() if state.result)


def forget_all() -> None:
    _states.clear()
    _views().clear()


def refresh_choice(scene: bpy.types.Scene, reload: bool = False) -> bool:
    """Catch up with the scene's task. Returns whether it had changed."""
    state = state_of(scene)
    known = state.choice
    state.choice = choose(scene, Choice() if reload else known)
    if state.choice.problem:
        state.result = None
    return state.choice is not known


def evaluate_now(scene: bpy.types.Scene) -> Result:
    """Evaluate against the scene's task, and show the result."""
    from ..evaluation import Evaluation, resolve_task

    state = state_of(scene)
    state.result = None
    refresh_choice(scene, reload=True)
    if state.choice.problem:
        raise state.choice.problem
    evaluation = Evaluation(resolve_task(state.choice.task))
    return show_report(scene, evaluation.run(), evaluation.inspection)


def show_report(scene: bpy.types.Scene, report: Report, inspection: Inspection) -> Result:
    state = state_of(scene)
    state.result = Result(scene, state.choice.task, report, inspection)
    if _key(scene) not in _views():
        _views().add().name = _key(scene)
    filter_failures(scene)
    filter_hierarchy(scene)
    return state.result


def filter_failures(scene: bpy.types.Scene) -> None:
    state, view, voice = state_of(scene), view_of(scene), voice_of(scene)
    if (result := state.result) is None:
        return

    def wording(finding: Finding) -> str:
        names = f"{finding.object} {result.tracker.last_name(finding.object)}"
        title = voice.translate(result.titles.get(finding.check, ""))
        return f"{names} {finding.check} {finding.failure_type} {title} {finding.text.say(voice)}"

    shown = {severity for severity in result.counts if getattr(view, f"show_{severity}")}
    findings = [finding for finding in result.report.findings if finding.severity in shown]
    rows = failure_rows(_search(findings, view.failures_search, wording))
    _fill(state.failures, view.failures, rows)


def filter_hierarchy(scene: bpy.types.Scene) -> None:
    state, view = state_of(scene), view_of(scene)
    if (result := state.result) is None:
        return
    rows = _search(
        result.tree, view.hierarchy_search, lambda row: result.tracker.last_name(row.name)
    )
    _fill(state.hierarchy, view.hierarchy, rows)


def _search(items: list[Any], typed: str, wording: Callable[[Any], str]) -> list[Any]:
    """The items whose wording holds every typed word."""
    if not (words := typed.casefold().replace("*", " ").split()):
        return items
    return [item for item in items if all(map(wording(item).casefold().__contains__, words))]


def _fill(listing: Listing, slots: Any, rows: list[Row]) -> None:
    """Blender's list needs a slot per row; the rows themselves stay in Python."""
    listing.resized = lambda length: _resize(slots, length)
    listing.replace(rows)


def _resize(slots: Any, length: int) -> None:
    for index in reversed(range(length, len(slots))):
        slots.remove(index)
    for index in range(len(slots), length):
        slots.add().index = index
