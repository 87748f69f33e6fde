"""Runs a command in a child process, so that it still gets an answer if Blender crashes."""

import ctypes
import os
import signal
import sys
import tempfile
from collections.abc import Callable
from typing import NoReturn

from .exit_codes import COULD_NOT_RUN, INTERRUPTED
from .terminal import warn

_PR_SET_PDEATHSIG = 1


def watched(command: Callable[[], int]) -> int:
    """The command's exit code. Call it before Blender loads, while a fork costs nothing."""
    with tempfile.TemporaryDirectory(prefix="scenecheck-", ignore_cleanup_errors=True) as folder:
        child = os.fork()
        if not child:
            _run_as_child(command, folder)
        try:
            code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        except KeyboardInterrupt:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
            return INTERRUPTED
    if code >= 0:
        return code
    warn(f"Blender crashed on this input ({signal.strsignal(-code)}); --verbose shows its log")
    return COULD_NOT_RUN


def _run_as_child(command: Callable[[], int], folder: str) -> NoReturn:
    code = COULD_NOT_RUN
    try:
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        os.environ["TMPDIR"] = tempfile.tempdir = folder
        code = command()
        sys.stdout.flush()
    finally:
        # Without Blender's shutdown: version 4 aborts as it frees a fluid domain.
        os._exit(code)
