"""What the add-on remembers of each scene. None of it is saved in the file or touched by undo."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import bpy

from ..common.errors import SceneCheckError
from . import saving
from .choice import Choice, choose
from .comparing import Comparing
from .edits import Edits
from .news import news_between
from .result import Result, Run
from .rows import Listing, failure_rows
from .scope import Scope
from .voice import voice_of

if TYPE_CHECKING:
    from ..report.finding import Finding


@dataclass
class SceneState:
    choice: Choice = field(default_factory=Choice)
    result: Result | None = None
    failures: Listing = field(default_factory=Listing)
    hierarchy: Listing = field(default_factory=Listing)
    hierarchy_is_filled: bool = False
    edits: Edits = field(default_factory=Edits)
    run: Run | None = None
    problem: SceneCheckError | None = None
    """Why the last evaluation gave up, if no button was there to say so."""
    scope: Scope = None
    """That of the last evaluation. Live and the fixes keep it, as a click on a row selects."""
    keep_news: bool = False
    tried_at: int = -1
    """The count of edits when the last evaluation began."""
    comparing: Comparing | None = None
    compared: Comparing | None = None
    """The last comparison with the task's goal that ended."""
    goal_view: int = 0

    def stop_comparing(self) -> None:
        if self.comparing:
            self.comparing.close()
        self.comparing = None


_states: dict[str, SceneState] = {}


def _key(scene: bpy.types.Scene) -> str:
    return str(scene.session_uid)


def _views() -> Any:
    return bpy.context.window_manager.scenecheck_views  # type: ignore[union-attr]


def state_of(scene: bpy.types.Scene) -> SceneState:
    return _state_at(_key(scene))


def state_behind(view: Any) -> SceneState:
    return _state_at(view.name)


def _state_at(key: str) -> SceneState:
    return _states.get(key) or _states.setdefault(key, SceneState())


def view_of(scene: bpy.types.Scene) -> Any:
    """The filters and list slots of a scene that has been evaluated."""
    return _views()[_key(scene)]


def states() -> Iterable[SceneState]:
    return _states.values()


def results() -> Iterable[Result]:
    return (state.result for state in _states.values() if state.result)


def stop_for_deleted() -> None:
    for key in _states.keys() - map(_key, bpy.data.scenes):
        _states[key].stop_comparing()


def forget_all() -> None:
    _states.clear()
    _views().clear()


def refresh_choice(scene: bpy.types.Scene, reload: bool = False) -> bool:
    """Catch up with the scene's task. Returns whether it had changed."""
    state = state_of(scene)
    if saving.is_under_way():
        return False
    known = state.choice
    state.choice = choose(scene, Choice() if reload else known)
    if state.choice.problem:
        state.result = state.run = None
    if (state.choice.stamp, state.choice.task_id) != (known.stamp, known.task_id):
        state.edits.note(of_scene=False)
    return _refresh_comparisons(scene, state) or state.choice is not known


def _refresh_comparisons(scene: bpy.types.Scene, state: SceneState) -> bool:
    """Returns whether one has gone out of date. A task that is half typed keeps them."""
    if state.choice.problem:
        return False
    if state.comparing and not state.comparing.is_with(state.choice.goal):
        state.stop_comparing()
    if state.compared and not state.compared.is_with(state.choice.goal):
        state.compared = None
    return any(each and each.notice_changes(scene) for each in (state.comparing, state.compared))


def evaluate_now(scene: bpy.types.Scene) -> Result:
    """Evaluate against the scene's task, in the scope of the last time, and show the result."""
    begin(scene, state_of(scene).scope, keep_news=True)
    result = advance(scene, math.inf)
    assert result
    return result


def current_result(scene: bpy.types.Scene) -> Result:
    """The result on show, or a new one if that is stale."""
    context: Any = bpy.context
    context.view_layer.update()
    refresh_choice(scene)
    result = state_of(scene).result
    return result if result and not result.stale else evaluate_now(scene)


def begin(scene: bpy.types.Scene, scope: Scope, keep_news: bool) -> None:
    """Read the scene. With `keep_news`, a result that brings no news keeps the last one's."""
    state = state_of(scene)
    for other in _states.values():
        other.run = None  # evaluations share what they remember
    state.problem, state.scope, state.keep_news = None, scope, keep_news
    try:
        refresh_choice(scene, reload=True)
        if state.choice.problem:
            raise state.choice.problem
        state.run = Run(scene, state.choice.task, scope, state.edits, state.compared)
    finally:
        state.tried_at = state.edits.count


def advance(scene: bpy.types.Scene, seconds: float) -> Result | None:
    """Go on with the scene's evaluation, and show its result if it ends."""
    state = state_of(scene)
    run, state.run = state.run, None  # one that raises is over
    assert run
    if result := run.advance(seconds):
        _show(scene, result)
    else:
        state.run = run
    return result


def _show(scene: bpy.types.Scene, result: Result) -> None:
    state = state_of(scene)
    before, state.result = state.result, result
    if before and (before.scope, before.report.task_id) == (result.scope, result.report.task_id):
        news = news_between(before.faults, result.faults, before.is_compared and result.is_compared)
        keep = state.keep_news and before.is_compared == result.is_compared
        result.news = before.news if keep and not news else news
    if _key(scene) not in _views():
        _views().add().name = _key(scene)
    state.hierarchy_is_filled = False
    filter_failures(scene, before.tracker.renamer(result.tracker) if before else str)


def filter_failures(scene: bpy.types.Scene, rename: Callable[[str], str] = str) -> None:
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
    _bind(state.failures, scene, "failures").replace(rows, rename)


def hierarchy_of(scene: bpy.types.Scene) -> Listing:
    """Filled on demand: measuring every object is wasted while the sub-panel is closed."""
    state = state_of(scene)
    if not state.hierarchy_is_filled:
        filter_hierarchy(scene)
    return state.hierarchy


def filter_hierarchy(scene: bpy.types.Scene) -> None:
    state, view = state_of(scene), view_of(scene)
    if (result := state.result) is None:
        return
    rows = _search(
        result.tree, view.hierarchy_search, lambda row: result.tracker.last_name(row.name)
    )
    _bind(state.hierarchy, scene, "hierarchy").replace(rows)
    state.hierarchy_is_filled = True


def _search(items: list[Any], typed: str, wording: Callable[[Any], str]) -> list[Any]:
    """The items whose wording holds every typed word."""
    if not (words := typed.casefold().replace("*", " ").split()):
        return items
    return [item for item in items if all(map(wording(item).casefold().__contains__, words))]


def _bind(listing: Listing, scene: bpy.types.Scene, slots: str) -> Listing:
    """Blender's list needs a slot per row; the rows themselves stay in Python."""
    key = _key(scene)
    listing.resized = lambda length: _resize(getattr(_views()[key], slots), length)
    return listing


def _resize(slots: Any, length: int) -> None:
    for index in reversed(range(length, len(slots))):
        slots.remove(index)
    for index in range(len(slots), length):
        slots.add().index = index
