"""Takes a suite's cases through each stage: verdict, log, preview, replay."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from ..common.errors import SceneCheckError
from ..common.store import Store, digest, make_folder
from ..task.tiers import Counts, Thresholds
from . import jobs
from .cases import Case
from .jobs import Job
from .logs import read_log
from .outputs import is_script
from .resuming import Answer, answers
from .scripts import may_need_default_objects
from .workers import Workers

PREVIEWS_FOLDER, SCENES_FOLDER = "previews", "scenes"
SCRIPT_NOT_RUN = "The output is a Python script, which runs only with --run-scripts"
NEEDS_DEFAULT_OBJECTS = (
    "The script needs Blender's default cube, light or camera, and ran with them"
)


@dataclass(frozen=True)
class Settings:
    out: Path
    thresholds: Thresholds
    timeout: float
    run_scripts: bool = False
    render: bool = False


class Scoring:
    def __init__(self, settings: Settings, workers: Workers) -> None:
        self._settings, self._workers = settings, workers
        self._store = Store(settings.out)
        self.versions = workers.versions()

    def judge(self, cases: Sequence[Case]) -> None:
        scripts, scenes = [], []
        for case in cases:
            output = case.attempt.output
            if case.attempt.timeout:
                case.problems["timeout"] = case.attempt.timeout
            if output is None:
                case.problems["no_output"] = "No output was found"
            elif not is_script(output):
                case.scene = output
                scenes.append((case, self._job(case, output)))
            elif self._settings.run_scripts:
                scripts.append(case)
            else:
                case.problems["unreadable"] = SCRIPT_NOT_RUN
        # Scripts first: they need workers that have opened nothing yet.
        for case, answer in (
            *self._run_scripts(scripts),
            *self._stage("Scenes", jobs.judge_scene, scenes),
        ):
            case.findings, case.files = answer.get("findings", []), answer.get("files", [])
            case.goal = answer.get("goal")
            case.counts = Counts(**answer["counts"]) if "counts" in answer else None
            if "failure" in answer:
                case.problems.setdefault(answer["failure"], answer["detail"])

    def explain(self, cases: Sequence[Case]) -> None:
        """Nothing here changes a verdict."""
        for case in cases:
            _read_log(case)
        if self._settings.render:
            self._render([case for case in cases if case.counts])
        if self._settings.run_scripts:
            self._replay([c for c in cases if c.log_holds_code and c.failures() and not c.problems])

    def _run_scripts(self, cases: Sequence[Case]) -> Iterator[tuple[Case, Answer]]:
        """Agents write for an empty scene or for Blender's default one. Either may be right."""
        work = [(case, self._script_job(case, default_objects=False)) for case in cases]
        first = list(self._stage("Scripts", jobs.judge_script, work, isolated=True))
        work = [
            (case, self._script_job(case, default_objects=True))
            for case, answer in first
            if may_need_default_objects(answer.get("detail", ""))
        ]
        again = self._stage("Scripts, from the default scene", jobs.judge_script, work, True)
        mended = {case.name: answer for case, answer in again if "failure" not in answer}
        for case, answer in first:
            if case.name in mended:
                case.notes.append(NEEDS_DEFAULT_OBJECTS)
            case.scene = self._script_job(case, default_objects=case.name in mended).target
            yield case, mended.get(case.name, answer)

    def _script_job(self, case: Case, default_objects: bool) -> Job:
        assert case.attempt.output
        folder = self._settings.out / SCENES_FOLDER / ("default" if default_objects else "")
        kept = make_folder(folder) / f"{case.name}.blend" if self._settings.render else None
        return replace(self._job(case, case.attempt.output, kept), default_objects=default_objects)

    def _render(self, cases: Sequence[Case]) -> None:
        folder = make_folder(self._settings.out / PREVIEWS_FOLDER)
        work = []
        for case in cases:
            assert case.scene
            case.preview = folder / f"{case.name}.png"
            work.append((case, self._job(case, case.scene, case.preview)))
        for case, answer in self._stage("Previews", jobs.render, work):
            if "failure" in answer:
                case.preview = None
                case.notes.append(f"No preview: {answer['detail']}")

    def _replay(self, cases: Sequence[Case]) -> None:
        work = []
        for case in cases:
            assert case.attempt.log
            job = replace(self._job(case, case.attempt.log), findings=tuple(case.findings))
            work.append((case, job))
        for case, answer in self._stage("Replays", jobs.replay, work, isolated=True):
            if "failure" in answer:
                case.notes.append(f"The log's steps could not be replayed: {answer['detail']}")
            elif (step := answer["step"]) is not None:
                raised = f"; step {case.step} raised" if case.step not in (None, step) else ""
                case.notes.append(f"In a replay, step {step} brought the failure in{raised}")
                case.step = step

    def _job(self, case: Case, source: Path, target: Path | None = None) -> Job:
        return Job(case.task, self._settings.thresholds, source, target)

    def _stage(
        self,
        label: str,
        function: Callable[[Job], Answer],
        work: Sequence[tuple[Case, Job]],
        isolated: bool = False,
    ) -> Iterator[tuple[Case, Answer]]:
        keys = [self._key(label, case, job) for case, job in work]
        keyed = {key: job for key, (_, job) in zip(keys, work, strict=True)}
        timeout = self._settings.timeout
        found = answers(self._workers, self._store, function, keyed, label, timeout, isolated)
        return ((case, found[key]) for key, (case, _) in zip(keys, work, strict=True))

    def _key(self, label: str, case: Case, job: Job) -> str:
        """A stage after the verdict also depends on the files that the verdict found it needed."""
        content = case.log_hash if job.source == case.attempt.log else case.output_hash
        needed = list(map(self._store.state, case.files))
        goal = job.task.goal.files if job.task.goal else []
        task = job.task.task_id, job.task.source, goal, asdict(job.thresholds), job.findings
        return digest(label, self.versions, task, str(job.source), str(job.target), content, needed)


def _read_log(case: Case) -> None:
    if case.attempt.log is None:
        return
    try:
        log = read_log(case.attempt.log)
    except SceneCheckError as error:
        case.notes.append(str(error))
        return
    case.step, case.log_excerpt = log.first_error_step, log.excerpt or None
    case.log_holds_code = any(step.code for step in log.steps)
