"""The task that a scene has chosen, loaded once per change of its file or text."""

from __future__ import annotations

import os
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import bpy

from ..common.errors import SceneCheckError
from .paths import absolute

if TYPE_CHECKING:
    from ..task.model import Goal, Task


@dataclass
class Choice:
    stamp: Hashable = None
    """Changes whenever the file or the text does."""
    tasks: list[Task] = field(default_factory=list)
    task_id: str = ""
    task: Task | None = None
    """None with no problem: run the task-free checks."""
    problem: SceneCheckError | None = None

    @property
    def goal(self) -> Goal | None:
        return self.task.goal if self.task else None

    @property
    def undecided(self) -> bool:
        return len(self.tasks) > 1 and not self.task_id


def settings_of(scene: bpy.types.Scene) -> Any:
    return scene.scenecheck  # type: ignore[attr-defined]


def task_file(scene: bpy.types.Scene) -> str | None:
    settings = settings_of(scene)
    if settings.task_source != "FILE" or not settings.task_path.strip():
        return None
    return absolute(settings.task_path, scene.library)


def choose(scene: bpy.types.Scene, known: Choice) -> Choice:
    """The scene's choice as it is now: `known` itself if nothing has changed."""
    choice = Choice(_stamp(scene), task_id=settings_of(scene).task_id)
    if choice.stamp == known.stamp and choice.task_id == known.task_id:
        return known
    if choice.stamp is None:
        return choice

    from ..task.loading import pick_task

    try:
        choice.tasks = (choice.stamp == known.stamp and known.tasks) or _load(scene)
        # An id left over from another file means nothing to a file with one task.
        choice.task = pick_task(choice.tasks, choice.task_id if len(choice.tasks) > 1 else None)
    except SceneCheckError as error:
        choice.problem = error
    return choice


def _stamp(scene: bpy.types.Scene) -> Hashable:
    settings = settings_of(scene)
    if settings.task_source == "TEXT":
        text = settings.task_text
        return (text.name, text.as_string()) if text else None
    try:
        if (path := task_file(scene)) is None:
            return None
        status = os.stat(path)
    except (OSError, SceneCheckError):
        return settings.task_path, bpy.data.filepath
    return path, status.st_mtime_ns, status.st_size


def _load(scene: bpy.types.Scene) -> list[Task]:
    from ..checks import CHECKS
    from ..task.loading import load_tasks, tasks_from_text

    if path := task_file(scene):
        return load_tasks(path, CHECKS)
    text = settings_of(scene).task_text
    return tasks_from_text(text.as_string(), text.name, CHECKS)
