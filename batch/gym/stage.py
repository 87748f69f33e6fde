"""Runs one script on a .blend file and renders it, in a process that is then thrown away.

Runs on Blender 3.6. An order and its answer are plain JSON.
"""

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ...common.errors import SceneCheckError
from ...compare.rendering import read_views, render_views
from ...compare.sampling import sample_surfaces
from ...compare.surfaces import SURFACES_FILE
from ...compare.views import Views
from ...scene.opening import open_scene
from ..scripts import operators_skipped, renders_skipped, run_script, time_limit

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
    with time_limit(order.get("script_seconds")) as overruns:
        problem, imported = run_edit(order["script"])
    if overruns:
        detail = f"The script alone was not done after {order['script_seconds']:g} s"
        return {"failure": "timeout", "detail": f"{detail}; a longer --timeout gives it more"}
    needs = sorted({*imported, *bpy.utils.blend_paths(absolute=True)})
    if problem:
        return {"failure": "script_error", "detail": problem, "files": needs}
    views = _settled_views(order)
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
    known = set(sys.modules)
    # Models often end a script by saving, which would overwrite a file that tasks share.
    saving = operators_skipped("wm", "save_mainfile", "save_as_mainfile", "quit_blender")
    with _hooks_undone(), saving, renders_skipped():
        problem = run_script(script, bpy=bpy, os=os, sys=sys)
    files = (getattr(sys.modules[name], "__file__", None) for name in set(sys.modules) - known)
    return problem, [file for file in files if isinstance(file, str)]


@contextmanager
def _hooks_undone() -> Iterator[None]:
    """A handler or a stand-in that a script left would act after the goal's views are applied."""
    lists = [getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)]
    handlers = [(own, list(own)) for own in lists if isinstance(own, list)]
    modules = [(vars(module), dict(vars(module))) for module in (bpy, bpy.ops)]
    yield
    for own, before in handlers:
        own[:] = before
    for names, originals in modules:
        names.clear()
        names.update(originals)


def _settled_views(order: Json) -> Views:
    """Also puts the scene in the state that will be rendered, so that Chamfer sees that too."""
    scene: Any = bpy.context.scene
    if not order["views"]:
        scene.frame_set(scene.frame_current)
        # Light is among what is scored, so a dark goal stays dark.
        return replace(read_views(order["samples"], (order["resolution"],) * 2), studio=False)
    views = Views.from_json(order["views"])
    scene.frame_set(views.frame)
    # Both sides began as one file, so another unit only relabels the same coordinates.
    scene.unit_settings.system, scene.unit_settings.scale_length = "METRIC", views.unit
    return views
