"""A suite's jobs, which run on the workers. Their values are plain JSON, to be stored."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ..common.errors import SceneCheckError
from ..report.finding import Finding
from ..report.report import Report
from ..task.model import Task
from ..task.tiers import Thresholds, tier_of
from .logs import read_log
from .resuming import Answer
from .scripts import run_script, start_clean

_NAMED_FILES = {
    ".gltf": re.compile(rb'"uri"\s*:\s*"(?!data:)([^"]+)"'),
    ".obj": re.compile(rb"mtllib[ \t]+(.*\S)"),
    ".usda": re.compile(rb"@([^@\n]+)@"),
}


@dataclass(frozen=True)
class Job:
    task: Task
    thresholds: Thresholds
    source: Path
    """The scene, script or log to read."""
    target: Path | None = None
    """The file to write."""
    findings: tuple[dict[str, Any], ...] = ()


def judge_scene(job: Job) -> Answer:
    from ..scene.opening import open_scene

    files = list(_named_in(job.source))
    try:
        open_scene(job.source)
    except SceneCheckError as error:
        detail = str(error).replace(str(job.source), job.source.name)
        return {"failure": "unreadable", "detail": detail, "files": files}
    return _verdict(job, files)


def judge_script(job: Job) -> Answer:
    import bpy

    start_clean()
    folder, opened = str(job.source.parent), set[str]()

    def note_file(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and str(arguments[0]).startswith(folder):
            opened.add(str(arguments[0]))

    sys.addaudithook(note_file)
    error = run_script(job.source)
    answer = _verdict(job, list(opened))
    if job.target:
        with suppress(RuntimeError):  # the preview then says that it has no scene
            job.target.unlink(missing_ok=True)
            bpy.ops.wm.save_as_mainfile(filepath=str(job.target), copy=True, compress=True)
        answer["files"].append(str(job.target))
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

    start_clean()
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
    return {
        "counts": asdict(evaluation.inspection.scene_counts),
        "findings": [f.to_dict() for f in report.findings if f.severity != "info"],
        "files": sorted({*files, *libraries, *(need.path for some in needs for need in some)}),
    }


def _named_in(scene: Path) -> Iterator[str]:
    """The files that an importer reads and then forgets: buffers, material libraries, layers."""
    if (pattern := _NAMED_FILES.get(scene.suffix.lower())) and scene.is_file():
        with suppress(OSError):
            for name in pattern.findall(scene.read_bytes()):
                yield str(scene.parent / unquote(name))
