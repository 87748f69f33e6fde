"""A small process that ends another, and all that it started, once its owner lets go or dies.

The owner can't do this itself after a kill, nor can a worker that is stuck inside Blender.
"""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress

import psutil


class Guard:
    def __init__(self, folder: str = "") -> None:
        """`folder` is removed at the end too."""
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def watch(self, pid: int) -> None:
        """That process must lead a session of its own, where the system has sessions."""
        assert self._process.stdin
        self._process.stdin.write(b"%d\n" % pid)

    def release(self) -> None:
        """Returns when all has ended."""
        self._process.communicate()


def kill(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def _stand_guard(folder: str) -> None:
    if pid := int(sys.stdin.readline() or 0):
        with suppress(psutil.Error):
            leader = psutil.Process(pid)
            sys.stdin.read()
            leader.suspend()
            kill([*leader.children(recursive=True), leader])
        if sys.platform != "win32":
            with suppress(OSError):  # the orphans of a leader that ended first
                os.killpg(pid, signal.SIGKILL)
    if folder:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _stand_guard(sys.argv[1])
