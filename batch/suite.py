"""A whole task set: from the outputs on disk to the records and the report."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from ..checks import CHECKS
from ..common.errors import SceneCheckError
from ..common.store import file_digest, make_folder
from ..common.text import some
from ..task.loading import load_tasks
from ..task.model import Task
from ..task.tiers import UNKNOWN, tier_of
from .agent import Agent, run_agent, with_agent_record
from .cases import Case, shown_path
from .filenames import file_names
from .manifest import read_manifest
from .outputs import Attempt, attempt_among, find_attempts, is_script
from .pages import write_report
from .records import TABLE_FILES, write_tables
from .runs import ROWS_FILE, RUN_FILE, Row, write_run
from .scoring import PREVIEWS_FOLDER, SCENES_FOLDER, Scoring, Settings
from .workers import Workers

RECORD_FILES = (*TABLE_FILES, ROWS_FILE, RUN_FILE, "report.html", "report.md")


@dataclass(frozen=True)
class Suite:
    """Its paths are absolute."""

    task_set: Path
    outputs: Path
    settings: Settings
    tier: str | None = None
    agent: Agent | None = None

    def run(self, workers: Workers, warn: Callable[[str], None]) -> list[Row]:
        settings, task_set_hash = self.settings, file_digest(self.task_set)
        every_task = load_tasks(self.task_set, CHECKS)
        names = file_names([task.task_id for task in every_task])
        tasks = [t for t in every_task if self._wants(tier_of(t, None, settings.thresholds).tier)]
        if not tasks:
            raise SceneCheckError(f"No task of {self.task_set.name} is in the tier {self.tier}")
        self._require_out_apart(names)
        attempts = {} if self.agent else self._found(names, warn)
        scoring = Scoring(settings, workers)
        workers.require_visible(settings.out)
        if self.agent:
            workers.require_visible(make_folder(self.outputs))
            attempts = self._made(self.agent, tasks, names)
        workers.require_visible(self.outputs)
        cases = [_case(task, names[task.task_id], attempts[task.task_id]) for task in tasks]
        scripts = sum(bool(c.attempt.output and is_script(c.attempt.output)) for c in cases)
        if scripts and not settings.run_scripts:
            warn(f"Python scripts fail as unreadable without --run-scripts: {scripts:,} found")

        scoring.judge(cases)
        cases = [case for case in cases if self._wants(case.tiering(settings.thresholds).tier)]
        if not cases:
            raise SceneCheckError(f"No scene of {self.task_set.name} is in the tier {self.tier}")
        scoring.explain(cases)

        rows = [case.row(settings.thresholds, settings.out) for case in cases]
        run = {
            "task_set": self.task_set.name,
            "task_set_sha256": task_set_hash,
            "outputs": shown_path(self.outputs, settings.out),
            "tier_filter": self.tier,
            "thresholds": asdict(settings.thresholds),
            "versions": scoring.versions,
            "task_count": len(rows),
            "timeout_sec": settings.timeout,
            "run_scripts": settings.run_scripts,
        }
        write_run(settings.out, run, rows)
        write_tables(settings.out, self.task_set.name, cases, rows)
        write_report(settings.out)
        return rows

    def _wants(self, tier: str) -> bool:
        """A task of unknown tier might be in any, and must not drop out for having failed."""
        return self.tier is None or tier in (self.tier, UNKNOWN)

    def _require_out_apart(self, names: Mapping[str, str]) -> None:
        """In a task's folder, the records would hide its output or be taken for it."""
        for task_id, name in names.items():
            if self.settings.out.is_relative_to(self.outputs / name):
                raise SceneCheckError(f'--out is in the folder of the task "{task_id}"; move it')

    def _found(self, names: Mapping[str, str], warn: Callable[[str], None]) -> dict[str, Attempt]:
        out, run_scripts = self.settings.out, self.settings.run_scripts
        if os.path.isdir(self.outputs):
            own = [out / name for name in (*RECORD_FILES, PREVIEWS_FOLDER, SCENES_FOLDER)]
            found, strays = find_attempts(
                self.outputs, names, run_scripts, {self.task_set, out, *own}
            )
        else:
            found, strays = read_manifest(self.outputs, names, run_scripts)
        if strays:
            warn(f"These outputs belong to no task, and are not scored: {some(strays)}")
        return found

    def _made(
        self, agent: Agent, tasks: Sequence[Task], names: Mapping[str, str]
    ) -> dict[str, Attempt]:
        folders = {task.task_id: self.outputs / names[task.task_id] for task in tasks}
        run_agent(agent, tasks, folders)
        run_scripts = self.settings.run_scripts
        return {key: attempt_among([folder], key, run_scripts) for key, folder in folders.items()}


def _case(task: Task, name: str, attempt: Attempt) -> Case:
    hashes = file_digest(attempt.output), file_digest(attempt.log)
    return Case(task, name, with_agent_record(attempt), *hashes)
