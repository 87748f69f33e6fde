"""Blender for the length of a command: quiet, and apart from the user's own set-up."""

import ctypes
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ..common.blender import load_blender

STDOUT, STDERR = 1, 2


@contextmanager
def blender_session(verbose: bool = False) -> Iterator[None]:
    """Loads bpy. Until the block ends, what is printed goes to stderr if `verbose`, or nowhere."""
    with ExitStack() as stack:
        log = STDERR if verbose else stack.enter_context(open(os.devnull, "wb")).fileno()
        for stream in STDOUT, STDERR:
            stack.enter_context(_redirected(stream, log))
        if "bpy" not in sys.modules:
            folder = tempfile.TemporaryDirectory(prefix="scenecheck-", ignore_cleanup_errors=True)
            load_blender(stack.enter_context(folder))
        yield


@contextmanager
def _redirected(stream: int, target: int) -> Iterator[None]:
    _flush()
    saved = os.dup(stream)
    os.dup2(target, stream)
    try:
        yield
    finally:
        _flush()
        os.dup2(saved, stream)
        os.close(saved)


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    # Blender prints through the C library, which has buffers of its own.
    ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)
