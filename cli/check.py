"""`scenecheck check`: one scene against one task."""

import argparse
import shutil
import sys

from ..common.errors import SceneCheckError
from ..scene.formats import FORMAT_NAMES, scene_format
from ..task.model import Task
from .paths import is_standard_output, require_writable
from .session import blender_session
from .terminal import show
from .thresholds import add_threshold_arguments, thresholds_from

UNLIMITED = (10_000, 0)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("scene", nargs="?", metavar="SCENE", help=f"a file in one of these formats: {FORMAT_NAMES}")
    add("--task", metavar="FILE", help="JSON or JSON Lines; without it the task-free checks run")
    add("--task-id", metavar="ID", help="which task, if the file holds several")
    add("--csv", metavar="FILE", help="write the failure table")
    add("--json", metavar="FILE", help="write the whole report")
    add("--info", action="store_true", help="add the info rows to the table and the CSV")
    add("--all", action="store_true", help="print every row, however many one check has")
    add_threshold_arguments(parser)


def run(options: argparse.Namespace) -> int:
    thresholds = thresholds_from(options)
    inputs = {"the scene": _scene_path(options), "the task": options.task}
    require_writable({"--csv": options.csv, "--json": options.json}, inputs)
    task = _task(options.task, options.task_id)

    from ..report.writers import write_csv, write_json
    from .table import table

    with blender_session(options.verbose):
        from ..evaluation import Evaluation, resolve_task
        from ..scene.opening import open_scene

        if options.scene:
            open_scene(options.scene)
        report = Evaluation(resolve_task(task), thresholds, remember=False).run()
    if options.json:
        write_json(report, options.json)
    if options.csv:
        write_csv(report, options.csv, options.info)
    if not any(map(is_standard_output, (options.csv, options.json))):
        # In a log or a pipe each finding keeps to one line, for grep.
        columns = shutil.get_terminal_size(UNLIMITED).columns
        show(table(report, columns, options.info, options.all), sys.stdout)
    return 0 if report.status == "pass" else 1


def _scene_path(options: argparse.Namespace) -> str:
    if options.scene:
        scene_format(options.scene)
        return str(options.scene)
    if options.inside_blender:
        import bpy

        if bpy.data.filepath:
            return bpy.data.filepath
    raise SceneCheckError("name the scene to check: scenecheck check SCENE [--task FILE]")


def _task(path: str | None, task_id: str | None) -> Task | None:
    if path is None:
        if task_id is not None:
            raise SceneCheckError("--task-id needs --task, the file to pick from")
        return None
    if not path:
        raise SceneCheckError("--task is empty; give it a file")

    from ..checks import CHECKS
    from ..task.loading import load_tasks, pick_task

    return pick_task(load_tasks(path, CHECKS), task_id)
