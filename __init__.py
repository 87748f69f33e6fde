"""Scene Check: evaluate a Blender scene against a task.

Importing this package doesn't import bpy, so the command can first point Blender at a
temporary user folder.
"""

from __future__ import annotations

import atexit
from typing import TYPE_CHECKING

from .common.errors import SceneCheckError

if TYPE_CHECKING:
    from .evaluation import TaskSource
    from .report.report import Report

__all__ = ["SceneCheckError", "evaluate", "register", "unregister"]


def evaluate(task: TaskSource = None, task_id: str | None = None) -> Report:
    """Evaluate the open scene against a task: a dict, a path, or None for the task-free checks.

    `task_id` picks one from a file of several. Bad input raises SceneCheckError.
    """
    from . import evaluation

    return evaluation.evaluate(evaluation.resolve_task(task, task_id))


def register() -> None:
    import bpy

    from . import operators, panels, translations
    from .cli import blender_command

    translations.register()
    operators.register()
    panels.register()
    blender_command.register()
    if not bpy.app.binary_path:  # the bpy wheel crashes at exit if a class is still registered
        atexit.register(unregister)


def unregister() -> None:
    from . import operators, panels, translations
    from .cli import blender_command

    atexit.unregister(unregister)
    blender_command.unregister()
    panels.unregister()
    operators.unregister()
    translations.unregister()
