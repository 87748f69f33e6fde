"""Runs one script on a .blend file and renders it, in a process that is then thrown away.

Runs on Blender 3.6. An order and its answer are plain JSON.
"""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import bpy

from ...common.errors import SceneCheckError
from ...compare.rendering import read_views, render_views
from ...compare.sampling import sample_surfaces
from ...compare.views import Views
from ...scene.opening import open_scene
from ..scripts import run_script
from .model import SURFACES_FILE

Json = dict[str, Any]


def carry_out(order: Json, folder: str) -> Json:
    """Writes the renders and the surface's points into `folder`. With no script, it is a probe."""
    os.chdir(tempfile.mkdtemp())
    if "script" not in order:
        if order["device"] != "CPU":
            render_views(read_views(1, 4), os.getcwd(), order["device"])
        return {"version": bpy.app.version_string, "build": bpy.app.build_hash.decode()}
    try:
        open_scene(order["blend"])
    except SceneCheckError as error:
        return {"failure": "unreadable", "detail": str(error)}
    problem, imported = run_edit(order["script"])
    needs = sorted({*imported, *bpy.utils.blend_paths(absolute=True)})
    if problem:
        return {"failure": "script_error", "detail": problem, "files": needs}
    if order["views"]:
        views = Views.from_json(order["views"])
    else:
        views = read_views(order["samples"], (order["resolution"], order["resolution"]))
    render_views(views, folder, order["device"])
    sample_surfaces(views.frame).save(Path(folder, SURFACES_FILE))
    return {"files": needs} | ({} if order["views"] else {"views": views.to_json()})


def serve(folder: str) -> None:
    """The same for another Blender program, through files."""
    try:
        answer = carry_out(json.loads(Path(folder, "order.json").read_bytes()), f"{folder}/made")
    except SceneCheckError as error:
        answer = {"error": str(error)}
    Path(folder, "answer.json").write_text(json.dumps(answer))


def run_edit(script: str) -> tuple[str | None, list[str]]:
    """The script's error, and the files of the modules that it imported."""
    lists = [getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)]
    handlers = [(own, list(own)) for own in lists if isinstance(own, list)]
    known = set(sys.modules)
    operators: Any = bpy.ops
    operators.wm = _WithoutSaving(operators.wm)
    problem = run_script(script, bpy=bpy, os=os, sys=sys)
    # A handler that the script left would run after the goal's cameras and settings are applied.
    for own, before in handlers:
        own[:] = before
    files = (getattr(sys.modules[name], "__file__", None) for name in set(sys.modules) - known)
    return problem, [file for file in files if isinstance(file, str)]


class _WithoutSaving:
    """Models often end a script by saving, which would overwrite a file that tasks share."""

    def __init__(self, operators: Any) -> None:
        self._operators = operators

    def __getattr__(self, name: str) -> Any:
        if name in ("save_mainfile", "save_as_mainfile", "quit_blender"):
            return lambda *_, **__: {"FINISHED"}
        return getattr(self._operators, name)
