"""Running a user's script in this process. Only for isolated jobs: it may change anything."""

import os
import sys
import tempfile
import traceback
from pathlib import Path
from types import ModuleType

from ..common.files import StrPath

ERROR_CHARACTERS = 500


def start_clean() -> None:
    """An empty scene, and an empty working folder that goes when the job ends."""
    import bpy

    os.chdir(tempfile.mkdtemp())
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True, load_ui=False)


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
    return f"{os.path.basename(path)}{place}: {what}"[:ERROR_CHARACTERS]
