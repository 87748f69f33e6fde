"""Blender for the length of a command: quiet, and apart from the user's own set-up."""

import ctypes
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module

from ..common.errors import SceneCheckError

STDOUT, STDERR = 1, 2
DEBIAN_LIBRARIES = (
    "libgl1 libgomp1 libsm6 libx11-6 libxext6 libxfixes3 libxi6 libxkbcommon0 libxrender1 libxt6"
    " libxxf86vm1"
)


@contextmanager
def blender_session(verbose: bool = False) -> Iterator[None]:
    """Loads bpy. Until the block ends, what is printed goes to stderr if `verbose`, or nowhere."""
    with ExitStack() as stack:
        log = STDERR if verbose else stack.enter_context(open(os.devnull, "wb")).fileno()
        for stream in STDOUT, STDERR:
            stack.enter_context(_redirected(stream, log))
        if "bpy" not in sys.modules:
            # A factory reset would otherwise clear out the user's own extensions.
            folder = tempfile.TemporaryDirectory(prefix="scenecheck-", ignore_cleanup_errors=True)
            os.environ["BLENDER_USER_RESOURCES"] = stack.enter_context(folder)
            _import_bpy()
        yield


def _import_bpy() -> None:
    try:
        import_module("bpy")
    except ModuleNotFoundError as error:
        raise SceneCheckError(
            f"Blender can't load: {error}. Run `pip install bpy` on Python 3.11 or 3.13"
        ) from None
    except ImportError as error:
        advice = f". On Debian or Ubuntu, run: apt-get install {DEBIAN_LIBRARIES}"
        raise SceneCheckError(
            f"Blender can't load: {error}{advice if sys.platform == 'linux' else ''}"
        ) from None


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
