"""Saving the result as CSV or JSON."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ..common.errors import SceneCheckError
from ..common.text import Phrase, Text
from .base import LongAction, ResultAction
from .choice import task_file
from .goal import waiting
from .paths import RELATIVE, absolute
from .state import current_result, state_of

if TYPE_CHECKING:
    from ..report.report import Report


class _FileProperties:
    filepath: StringProperty(
        name="File Path",
        description="Where to save the result",
        subtype="FILE_PATH",
        options=RELATIVE | {"SKIP_SAVE"},
    )
    check_existing: BoolProperty(default=True, options={"HIDDEN"})


class _Export(LongAction, ResultAction):
    extension = ""

    def write(self, report: "Report", path: str) -> None:
        raise NotImplementedError

    def invoke(self: Any, context: Any, _event: Any) -> set[Any]:
        self.is_clicked = True
        if not self.filepath:
            scene_file = Path(bpy.data.filepath or "untitled")
            result: Any = state_of(context.scene).result
            kind = "selection_report" if result.scope else "report"
            self.filepath = str(scene_file.with_name(f"{scene_file.stem}_{kind}{self.extension}"))
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self: Any, context: Any) -> Phrase:
        path = destination(self.filepath, self.extension)
        if _is_task_file(path, context.scene):
            raise SceneCheckError(Text("{path} is the task itself; choose another name", path=path))
        result = current_result(context.scene)
        if result.awaits_goal and not self.is_clicked:
            waiting.compare_now(context.scene)
            result = current_result(context.scene)
        self.write(result.report, path)
        if result.awaits_goal:
            return Text("Saved {path} (not compared with the goal)", path=path)
        if result.scope:
            return Text("Saved {path} (selection only)", path=path)
        return Text("Saved {path}", path=path)


def destination(typed: str, extension: str) -> str:
    if not os.path.basename(typed.strip()):
        raise SceneCheckError(Text("Give the file a name"))
    path = absolute(typed)
    if os.path.isdir(path):
        raise SceneCheckError(Text("{path} is a folder; give the file a name", path=path))
    if path.lower().endswith(extension):
        return path
    # The file browser warns only about the name that was typed.
    if os.path.lexists(path := path + extension):
        raise SceneCheckError(Text("{path} exists; to replace it, give its full name", path=path))
    return path


def _is_task_file(path: str, scene: bpy.types.Scene) -> bool:
    with suppress(OSError, SceneCheckError):
        return os.path.samefile(path, task_file(scene) or "")
    return False


class SCENECHECK_OT_export_csv(_FileProperties, _Export):
    bl_idname = "scenecheck.export_csv"
    bl_label = "Export CSV"
    bl_description = "Save every error and warning as a table, one row each"
    extension = ".csv"

    filter_glob: StringProperty(default="*.csv", options={"HIDDEN"})
    include_info: BoolProperty(
        name="Include Info Rows",
        description="Also save remarks that need no action, such as bounding boxes that overlap",
        options={"SKIP_SAVE"},
    )

    def write(self, report: "Report", path: str) -> None:
        from ..report.writers import write_csv

        write_csv(report, path, self.include_info)


class SCENECHECK_OT_export_json(_FileProperties, _Export):
    bl_idname = "scenecheck.export_json"
    bl_label = "Export JSON"
    bl_description = "Save the whole report, with every finding and each object's measurements"
    extension = ".json"

    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def write(self, report: "Report", path: str) -> None:
        from ..report.writers import write_json

        write_json(report, path)
