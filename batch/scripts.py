"""Running a user's script in this process. Only for isolated jobs: it may change anything."""

import os
import re
import signal
import sys
import tempfile
import traceback
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from types import ModuleType

from ..common.files import StrPath
from .privacy import without_secrets

ERROR_CHARACTERS = 500
_NOTHING_THERE = re.compile(
    r'key "(Cube|Light|Camera|Material)" not found|NoneType|poll\(\)|index .*out of range'
)


def start_clean(default_objects: bool = False) -> None:
    """Blender's factory scene, and an empty working folder that goes when the job ends.

    The world and the collection stay even without the cube, light and camera: scripts expect them.
    """
    import bpy

    os.chdir(tempfile.mkdtemp())
    bpy.ops.wm.read_homefile(use_factory_startup=True, load_ui=False)
    if not default_objects:
        data = bpy.data
        data.batch_remove([*data.objects, *data.meshes, *data.lights, *data.cameras])
        data.batch_remove(list(data.materials))


def may_need_default_objects(error: str) -> bool:
    """Whether a script might have raised this for want of the default cube, light or camera."""
    return bool(_NOTHING_THERE.search(error))


@contextmanager
def operators_skipped(group: str, *names: str) -> Iterator[None]:
    import bpy

    operators = getattr(bpy.ops, group)  # made anew at each use, so Blender's own stays as it is
    vars(operators).update(dict.fromkeys(names, lambda *_, **__: {"FINISHED"}))
    vars(bpy.ops)[group] = operators
    try:
        yield
    finally:
        vars(bpy.ops).pop(group, None)


def renders_skipped() -> AbstractContextManager[None]:
    """Only the scene is judged, and without a GPU a closing render would use up the time limit."""
    return operators_skipped("render", "render", "opengl")


@contextmanager
def time_limit(seconds: float | None) -> Iterator[list[bool]]:
    """Interrupts Python code that overruns, and notes that in the list. Windows has no alarm."""
    overruns: list[bool] = []

    def interrupt(*_: object) -> None:
        overruns.append(True)
        raise KeyboardInterrupt

    if sys.platform == "win32" or not seconds:
        yield overruns
        return
    usual = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, seconds, 1)  # again each second, in case it is caught
    try:
        with suppress(KeyboardInterrupt):
            yield overruns
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, usual)


def run_script(path: StrPath, **given: object) -> str | None:
    """Runs it as `__main__` on the open scene. Gives its error, with the line, if it had one."""
    path = os.path.abspath(path)
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(given, __file__=path)
    sys.argv = [path]
    sys.path.insert(0, os.path.dirname(path))
    sys.dont_write_bytecode = True
    try:
        exec(compile(Path(path).read_bytes(), path, "exec", dont_inherit=True), vars(main))
    except SystemExit as end:
        return _described(end, path) if end.code else None
    except BaseException as error:
        return _described(error, path)
    finally:
        # Or a file there called, say, `json.py` would stand in for what the engine imports next.
        sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(path)]
    return None


def _described(error: BaseException, path: str) -> str:
    frames = traceback.walk_tb(error.__traceback__)
    lines: list[int | None] = [n for frame, n in frames if frame.f_code.co_filename == path]
    text = str(error)
    if isinstance(error, SyntaxError) and error.filename == path:
        lines, text = [error.lineno], error.msg
    place = f", line {lines[-1]}" if lines and lines[-1] else ""
    what = f"{type(error).__name__}: {' '.join(text.split())}".removesuffix(": ")
    return without_secrets(f"{os.path.basename(path)}{place}: {what}")[:ERROR_CHARACTERS]
