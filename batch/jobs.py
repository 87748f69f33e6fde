"""A suite's jobs, which run on the workers. Their values are plain JSON, to be stored."""

import os
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..checks.goal import UNSETTLED
from ..common.errors import SceneCheckError
from ..report.finding import Finding
from ..report.report import Report
from ..scene.formats import files_named_in
from ..task.model import Task
from ..task.tiers import Thresholds, tier_of
from .logs import read_log
from .resuming import Answer
from .scripts import renders_skipped, run_script, start_clean


@dataclass(frozen=True)
class Job:
    task: Task
    thresholds: Thresholds
    source: Path
    """The scene, script or log to read."""
    target: Path | None = None
    """The file to write."""
    findings: tuple[dict[str, Any], ...] = ()
    default_objects: bool = False
    """Whether a script starts with Blender's cube, light and camera."""


def judge_scene(job: Job) -> Answer:
    from ..scene.opening import open_scene

    files = list(files_named_in(job.source))
    try:
        open_scene(job.source)
    except SceneCheckError as error:
        detail = str(error).replace(str(job.source), job.source.name)
        return {"failure": "unreadable", "detail": detail, "files": files}
    return _verdict(job, files)


def judge_script(job: Job) -> Answer:
    import bpy

    start_clean(job.default_objects)
    folder, opened = os.path.join(job.source.parent, ""), set[str]()

    def note_file(event: str, arguments: tuple[Any, ...]) -> None:
        is_read = event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if is_read and str(arguments[0]).startswith(folder):
            opened.add(str(arguments[0]))

    sys.addaudithook(note_file)
    with renders_skipped():
        error = run_script(job.source)
    answer = _verdict(job, list(opened))
    if job.target:
        with suppress(RuntimeError):  # the preview then says that it has no scene
            job.target.unlink(missing_ok=True)
            bpy.ops.wm.save_as_mainfile(filepath=str(job.target), copy=True, compress=True)
        answer["files"].append(str(job.target))
    # Adding the module changes none of the files that are watched.
    answer["provisional"] |= "ModuleNotFoundError" in (error or "")
    return answer | ({"failure": "script_error", "detail": error} if error else {})


def render(job: Job) -> Answer:
    from ..compare.preview import render_preview
    from ..scene.opening import open_scene

    assert job.target
    open_scene(job.source)
    render_preview(job.target)
    return {"files": [str(job.target)]}


def replay(job: Job) -> Answer:
    from .replay import step_that_introduced

    report = Report(job.task.task_id, tier_of(job.task), list(map(_finding, job.findings)), list)
    return {"step": step_that_introduced(read_log(job.source), job.task, report)}


def _finding(stored: dict[str, Any]) -> Finding:
    fields = {key: value for key, value in stored.items() if key != "message"}
    return Finding(**fields, text=stored["message"], advice=stored["message"])


def _verdict(job: Job, files: list[str]) -> Answer:
    import bpy

    from ..evaluation import Evaluation

    evaluation = Evaluation(job.task, job.thresholds, remember=False)
    report = evaluation.run()
    snapshot = evaluation.inspection.snapshot
    needs = [*snapshot.needs_by_object.values(), snapshot.world.needs if snapshot.world else ()]
    libraries = [bpy.path.abspath(library.filepath) for library in bpy.data.libraries]
    if evaluation.comparison:
        files = [*files, *evaluation.comparison.files]
    files = [*files, *(job.task.goal.files if job.task.goal else ())]
    return {
        **({"goal": report.goal} if report.goal else {}),
        # Installing the CLIP model changes none of the files that are watched.
        "provisional": any(f.check == "goal" and f.cause in UNSETTLED for f in report.findings),
        "counts": asdict(evaluation.inspection.scene_counts),
        "findings": [f.to_dict() for f in report.findings if f.severity != "info"],
        "files": sorted({*files, *libraries, *(need.path for some in needs for need in some)}),
    }
