"""The properties that the sidebar edits: the task on the scene, filters on the window manager."""

import sys
from contextlib import suppress
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ..common.errors import SceneCheckError
from . import live, state
from .paths import RELATIVE
from .scope import chosen_scope
from .voice import voice_of

# The bpy 4.2 wheel never frees a property's callback, and crashes at exit while one still leads to
# bpy. Python empties a module that outlives its shutdown, and this makes ours do so.
_SELF = sys.modules[__name__]


def _task_changed(settings: Any, _context: bpy.types.Context) -> None:
    state.refresh_choice(settings.id_data)


def _file_chosen(settings: Any, _context: bpy.types.Context) -> None:
    settings.task_source = "FILE" if settings.task_path else settings.task_source


def _text_chosen(settings: Any, _context: bpy.types.Context) -> None:
    settings.task_source = "TEXT" if settings.task_text else settings.task_source


class SceneCheckSettings(bpy.types.PropertyGroup):
    task_source: EnumProperty(
        name="Task Source",
        description="Where the task is kept",
        items=(
            ("FILE", "File", "Read the task from a JSON file"),
            ("TEXT", "Text", "Read the task from a text inside this .blend file"),
        ),
        options=set(),
        update=_task_changed,
    )
    task_path: StringProperty(
        name="Task File",
        description="JSON file with a task or a list of tasks. Leave empty for the general checks",
        subtype="FILE_PATH",
        options=RELATIVE,
        update=_file_chosen,
    )
    task_text: PointerProperty(
        name="Task Text",
        description="Text with a task or a list of tasks. Leave empty for the general checks",
        type=bpy.types.Text,
        update=_text_chosen,
    )
    task_id: StringProperty(
        name="Task",
        description="Which task of the list to evaluate against",
        update=_task_changed,
    )


def _scope_chosen(options: Any, context: Any) -> None:
    """Live goes on in the new scope at once. Otherwise the button takes it up."""
    if options.live:
        known = state.state_of(context.scene)
        with suppress(SceneCheckError):
            known.scope, known.tried_at = chosen_scope(context), -1


def _live_switched(options: Any, context: Any) -> None:
    known = state.state_of(context.scene)
    if (known.scope is None) != (options.scope == "SCENE"):
        _scope_chosen(options, context)
    if known.result is None or known.result.stale:
        known.tried_at = -1
    if options.live:
        live.start()


class SceneCheckOptions(bpy.types.PropertyGroup):
    scope: EnumProperty(
        name="Scope",
        description="Which objects to evaluate",
        items=(
            ("SCENE", "Scene", "Evaluate the whole scene"),
            ("SELECTION", "Selection", "Evaluate only the selected objects and their children"),
        ),
        update=_scope_chosen,
    )
    live: BoolProperty(
        name="Live",
        description="Evaluate again shortly after each edit of the scene or the task",
        update=_live_switched,
    )


def _message(slot: Any) -> str:
    scene: Any = bpy.context.scene
    rows = state.state_of(scene).failures.rows
    finding = rows[slot.index].finding if slot.index < len(rows) else None
    return finding.text.say(voice_of(scene)) if finding else ""


class SceneCheckSlot(bpy.types.PropertyGroup):
    index: IntProperty()
    message: StringProperty(get=_message)


def _active_row(listing: str, name: str) -> Any:
    """The index lives in Python, so that only a click, and no refill, selects an object."""

    def clicked(_view: Any, _context: bpy.types.Context) -> None:
        bpy.ops.scenecheck.select("EXEC_DEFAULT", True, listing=listing)  # type: ignore[attr-defined]

    return IntProperty(
        name=name,
        description="Click to select and frame the object",
        get=lambda view: getattr(state.state_behind(view), listing).index,
        set=lambda view, index: setattr(getattr(state.state_behind(view), listing), "index", index),
        update=clicked,
    )


def _filter_failures(_view: Any, context: Any) -> None:
    state.filter_failures(context.scene)


def _filter_hierarchy(_view: Any, context: Any) -> None:
    state.filter_hierarchy(context.scene)


class SceneCheckView(bpy.types.PropertyGroup):
    failures: CollectionProperty(type=SceneCheckSlot)
    failures_index: _active_row("failures", name="Failure")
    failures_search: StringProperty(
        name="Search",
        description="Show only failures with these words in their object, check or message",
        options={"TEXTEDIT_UPDATE"},
        update=_filter_failures,
    )
    show_error: BoolProperty(
        name="Errors",
        description="Show errors. Any error fails the task",
        default=True,
        update=_filter_failures,
    )
    show_warning: BoolProperty(
        name="Warnings",
        description="Show warnings. They are worth a look, but don't fail the task",
        default=True,
        update=_filter_failures,
    )
    show_info: BoolProperty(
        name="Info",
        description="Show remarks that need no action, such as bounding boxes that overlap",
        update=_filter_failures,
    )
    hierarchy: CollectionProperty(type=SceneCheckSlot)
    hierarchy_index: _active_row("hierarchy", name="Object")
    hierarchy_search: StringProperty(
        name="Search",
        description="Show only objects with these words in their name",
        options={"TEXTEDIT_UPDATE"},
        update=_filter_hierarchy,
    )


_ATTACHED: tuple[tuple[Any, str, Any, type], ...] = (
    (bpy.types.Scene, "scenecheck", PointerProperty, SceneCheckSettings),
    (bpy.types.WindowManager, "scenecheck_options", PointerProperty, SceneCheckOptions),
    (bpy.types.WindowManager, "scenecheck_views", CollectionProperty, SceneCheckView),
)


def attach() -> None:
    for owner, name, kind, group in _ATTACHED:
        setattr(owner, name, kind(type=group))


def detach() -> None:
    for owner, name, _kind, _group in _ATTACHED:
        delattr(owner, name)
