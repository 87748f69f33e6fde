"""Refuses output paths that would fail or destroy something, before any slow work."""

import argparse
import os
from collections.abc import Mapping
from pathlib import Path

from ..common.errors import SceneCheckError
from ..scene.formats import is_scene_name


def absolute_path(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(os.path.abspath(text))


def require_writable(outputs: Mapping[str, str | None], inputs: Mapping[str, str | None]) -> None:
    """Both map what a path is for, such as `--csv` or `the task`, to the path if there is one."""
    taken = {role: path for role, path in inputs.items() if path}
    for option, path in outputs.items():
        if path is None:
            continue
        for role, other in taken.items():
            if _same_file(path, other):
                raise SceneCheckError(f"{option} {path} is the same file as {role}")
        if reason := _obstacle(path):
            raise SceneCheckError(f"Can't write {path or option}: {reason}")
        taken[option] = path


def is_standard_output(path: str | None) -> bool:
    return (
        bool(path and os.path.exists(path) and os.path.samestat(os.stat(path), os.fstat(1)))
        and path != os.devnull
    )


def _same_file(one: str, other: str) -> bool:
    if os.path.exists(one) and os.path.exists(other):
        return os.path.isfile(one) and os.path.samefile(one, other)
    return os.path.normcase(os.path.realpath(one)) == os.path.normcase(os.path.realpath(other))


def _obstacle(path: str) -> str | None:
    folder = os.path.dirname(path) or os.curdir
    if not path:
        return "the path is empty"
    if os.path.isdir(path):
        return "it is a folder"
    if not os.path.isdir(folder):
        return f"there is no folder {folder}"
    if is_scene_name(path):
        return "that is the name of a scene file"
    if not os.access(path if os.path.exists(path) else folder, os.W_OK):
        return "permission denied"
    return None
