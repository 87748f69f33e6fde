"""Runs the user's agent on each task, in a folder of that task's own."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path

from ..common.errors import SceneCheckError
from ..common.files import write_bytes
from ..common.store import digest, file_digest, make_folder
from ..task.model import Task
from .guard import Guard
from .outputs import Attempt
from .progress import progress

LOG_FILE, RECORD_FILE, EARLIER_FOLDER = "agent.log", ".agent.json", ".earlier"
PROMPT, OUTPUT = "{prompt}", "{output}"
SCRIPTS = (".py", ".sh", ".js", ".mjs", ".ts")


@dataclass(frozen=True)
class Agent:
    command: tuple[str, ...]
    timeout: float
    jobs: int

    @cached_property
    def scripts(self) -> list[str | None]:
        """The hashes of the scripts that the command names: an edited agent is another agent."""
        return [file_digest(word) for word in self.command if word.lower().endswith(SCRIPTS)]


@dataclass(frozen=True)
class _Record:
    """Written once the agent has ended, so a folder without one is an unfinished run."""

    key: str
    seconds: float
    exit_code: int | None
    """None if it ran out of time."""
    limit: float


def split_command(text: str) -> tuple[str, ...]:
    try:
        words = shlex.split(text.replace("\\", "\\\\") if os.name == "nt" else text)
    except ValueError as error:
        raise SceneCheckError(f"--agent: {error}") from None
    if not words or not (program := shutil.which(words[0])):
        raise SceneCheckError(f'--agent: there is no program "{"".join(words[:1])}"')
    if any(PROMPT in word and word != PROMPT for word in words):
        raise SceneCheckError(f"--agent: {PROMPT} must be an argument of its own, to stay data")
    if PROMPT in words and program.lower().endswith((".bat", ".cmd")):
        raise SceneCheckError(f"--agent: a batch file would expand {PROMPT}; read stdin instead")
    if signs := {"|", "||", "&&", ">", ">>", "<", "2>&1"}.intersection(words):
        raise SceneCheckError(f'--agent runs no shell, so "{min(signs)}" needs a script of yours')
    return tuple(words)


def run_agent(agent: Agent, tasks: Sequence[Task], folders: Mapping[str, Path]) -> None:
    """Skips the tasks that this agent has already finished."""
    waiting = [task for task in tasks if not _is_done(agent, task, folders[task.task_id])]
    for task in waiting:
        folder = folders[task.task_id]
        if not task.prompt.strip():
            raise SceneCheckError(f'--agent needs prompts, and the task "{task.task_id}" has none')
        is_free = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
        if not is_free and not (folder / LOG_FILE).exists():
            raise SceneCheckError(f"{folder} holds other work; give --agent a new OUTPUTS folder")
    stopping = threading.Event()
    threads = ThreadPoolExecutor(agent.jobs)
    try:
        runs = [threads.submit(_run, agent, t, folders[t.task_id], stopping) for t in waiting]
        for run in progress(as_completed(runs), len(runs), "Agent", len(tasks) - len(runs)):
            run.result()
    finally:
        stopping.set()
        threads.shutdown(cancel_futures=True)


def with_agent_record(attempt: Attempt) -> Attempt:
    """Adds the time and the ending, if `run_agent` filled the attempt's folder."""
    record = _record_in(attempt.folder) if attempt.folder else None
    if not record:
        return attempt
    if attempt.seconds is None:
        attempt = replace(attempt, seconds=record.seconds)
    if record.exit_code is None:
        return replace(attempt, timeout=f"The agent was stopped after {record.limit:g} s")
    ending = [f"The agent ended with exit code {record.exit_code}"] if record.exit_code else []
    return replace(attempt, notes=(*attempt.notes, *ending))


def _key(agent: Agent, task: Task) -> str:
    return digest(agent.command, agent.scripts, task.task_id, task.prompt)


def _record_in(folder: Path) -> _Record | None:
    try:
        return _Record(**json.loads((folder / RECORD_FILE).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def _is_done(agent: Agent, task: Task, folder: Path) -> bool:
    key, record = _key(agent, task), _record_in(folder)
    if not record or record.key != key:
        return False
    return record.exit_code is not None or record.limit >= agent.timeout


def _set_aside(folder: Path) -> None:
    """What an earlier run left must be neither scored nor lost."""
    if (folder / LOG_FILE).exists():
        earlier = make_folder(folder.parent / EARLIER_FOLDER / folder.name)
        folder.rename(next(earlier / str(n) for n in count(1) if not (earlier / str(n)).exists()))


def _run(agent: Agent, task: Task, folder: Path, stopping: threading.Event) -> None:
    guard = Guard()
    try:
        _set_aside(folder)
        start = time.monotonic()
        process = _start(agent, task, make_folder(folder))
        guard.watch(process.pid)
        while process.poll() is None and time.monotonic() - start < agent.timeout:
            if stopping.is_set():
                break
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
        code, seconds = process.poll(), round(time.monotonic() - start, 2)
    except OSError as error:
        raise SceneCheckError(f'Can\'t run the agent on "{task.task_id}": {error}') from None
    finally:
        guard.release()
    process.wait()
    if code is not None or not stopping.is_set():
        record = _Record(_key(agent, task), seconds, code, agent.timeout)
        write_bytes(make_folder(folder) / RECORD_FILE, json.dumps(asdict(record)).encode())


def _start(agent: Agent, task: Task, folder: Path) -> subprocess.Popen[bytes]:
    # A leading space keeps a prompt from being read as an option.
    prompt = _passable(f" {task.prompt}" if task.prompt.startswith("-") else task.prompt)
    command = [prompt if w == PROMPT else w.replace(OUTPUT, str(folder)) for w in agent.command]
    variables = {"SCENECHECK_TASK_ID": _passable(task.task_id), "SCENECHECK_OUTPUT": str(folder)}
    with tempfile.TemporaryFile() as stdin, open(folder / LOG_FILE, "wb") as log:
        stdin.write(task.prompt.encode(errors="replace"))
        stdin.seek(0)
        return subprocess.Popen(
            command,
            stdin=stdin,
            stdout=log,
            stderr=log,
            # Unbuffered, a Python agent's steps and tracebacks stay in order, and survive a kill.
            env={"PYTHONUNBUFFERED": "1", **os.environ, **variables},
            start_new_session=True,
        )


def _passable(text: str) -> str:
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()
