"""Keeping a `//` task path true when the file is saved into another folder.

Blender does that for its own paths, but not for an add-on's.
"""

import os
from typing import Any

import bpy

from .choice import settings_of
from .paths import absolute

_typed: list[tuple[Any, str]] = []
_home = ""


def is_under_way() -> bool:
    """Whether some path is relative to a folder that the file isn't in yet."""
    return bool(_typed)


def before_save(destination: str, *_arguments: Any) -> None:
    global _home
    _home, folder = bpy.data.filepath, os.path.dirname(destination)
    if not (_home and folder) or folder == os.path.dirname(_home):
        return
    for scene in bpy.data.scenes:
        settings = settings_of(scene)
        typed = settings.task_path
        relative = typed.strip().strip('"').startswith("//")
        if relative and not scene.library and os.path.isfile(path := absolute(typed)):
            _typed.append((settings, typed))
            _set_path(settings, _from_folder(path, folder))


def after_save(*_arguments: Any) -> None:
    """After Save Copy, or a save that failed, the open file is still where it was."""
    if bpy.data.filepath == _home:
        for settings, typed in _typed:
            _set_path(settings, typed)
    _typed.clear()


def _from_folder(path: str, folder: str) -> str:
    try:
        return "//" + os.path.relpath(path, folder).replace(os.sep, "/")
    except ValueError:  # on another drive
        return path


def _set_path(settings: Any, path: str) -> None:
    source = settings.task_source
    settings.task_path = path
    settings.task_source = source
