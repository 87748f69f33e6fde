"""What runs inside a worker process."""

import ctypes
import gc
import os
import pickle
import shutil
import signal
import sys
import tempfile
import traceback
import warnings
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from ..common.blender import load_blender, use_user_folder
from ..common.errors import SceneCheckError
from .guard import kill

CAN_FORK = sys.platform == "linux"
"""macOS has fork too, but its system libraries don't survive one."""
_PR_SET_CHILD_SUBREAPER = 36


class Ending(NamedTuple):
    value: Any = None
    failure: str | None = None
    detail: str = ""


def died(code: int) -> Ending:
    how = f"with exit code {code}" if code >= 0 else f"on a signal ({signal.strsignal(-code)})"
    return Ending(failure="crash", detail=f"Blender ended {how}")


def detach(hidden_variables: Collection[str], verbose: bool) -> int:
    """Leaves the terminal, and gives the process's id."""
    if sys.platform != "win32":
        os.setsid()
    if CAN_FORK:  # so that a job's orphans can still be found
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    for stream in 1, 2:
        os.dup2(2 if verbose else nowhere, stream)
    for name in hidden_variables:
        os.environ.pop(name, None)
    return os.getpid()


def warm_up(folder: str) -> str | None:
    """Loads Blender and the engine, or says why it can't."""
    # An owner that has loaded Blender hands down a path on which bpy's Python half comes first.
    sys.path[:] = [entry for entry in sys.path if not Path(entry, "bpy", "ops.py").exists()]
    _use_temporary_folder(folder)
    try:
        load_blender(tempfile.mkdtemp())
    except SceneCheckError as error:
        return str(error)
    for module in "..evaluation", "..scene.opening", "..scene.reader":
        import_module(module, __package__)
    gc.freeze()
    return None


def run(function: Callable[[Any], Any], job: Any) -> Ending:
    try:
        return Ending(function(job))
    except SceneCheckError as error:
        return Ending(failure="error", detail=str(error))
    except BaseException as error:
        traceback.print_exc()
        return Ending(failure="error", detail=f"{type(error).__name__}: {error}")


def run_in_copy(function: Callable[[Any], Any], job: Any) -> Ending:
    """Runs the job in a fork, so that this process stays as it was."""
    _prepare_copies()
    folder = tempfile.mkdtemp()
    answer = Path(folder, "answer")
    # Blender's threads are idle here. The copy has none of them, and does their work itself.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        pid = os.fork()
    if not pid:
        try:
            _use_temporary_folder(tempfile.mkdtemp(dir=folder))
            use_user_folder(tempfile.mkdtemp())
            answer.write_bytes(pickle.dumps(run(function, job)))
            with suppress(Exception):  # the job may have closed it
                sys.stdout.flush()
            os._exit(0)
        finally:
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    _end_orphans()
    ending = pickle.loads(answer.read_bytes()) if answer.exists() and not code else died(code)
    shutil.rmtree(folder, ignore_errors=True)
    return ending


@cache
def _prepare_copies() -> None:
    """Does once what each copy that renders would do again: a third of a small render's time."""
    import_module(".gym.stage", __package__)
    import_module("..compare.rendering", __package__).load_view_transform()


def _end_orphans() -> None:
    with suppress(ChildProcessError):  # none is left
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                kill(psutil.Process().children(recursive=True))


def _use_temporary_folder(folder: str) -> None:
    tempfile.tempdir = folder
    os.environ.update(dict.fromkeys(("TMPDIR", "TEMP", "TMP"), folder))
