"""Has the user's own Blender program carry out an order. The worker's time limit ends it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import deque
from pathlib import Path
from typing import Any

from ...common.errors import SceneCheckError
from ..inside import died

_ROOT = Path(__file__).parents[2]
_NEEDED = "batch", "common", "compare", "geometry", "scene"
_START = """\
import os, sys
folder = os.path.dirname(__file__)
sys.path.insert(0, os.path.join(folder, "source.zip"))
try:
    from scenecheck_gym.batch.gym.stage import serve
    serve(folder)
except Exception as error:
    import json
    with open(os.path.join(folder, "answer.json"), "w") as file:
        json.dump({"error": "%s: %s" % (type(error).__name__, error)}, file)
    raise
"""


def find_program(name: str) -> str:
    """A command, a path, or a macOS application."""
    path = os.path.expanduser(name)
    inside = os.path.join(path, "Contents", "MacOS", "Blender"), os.path.join(path, "blender")
    if found := next(filter(None, map(shutil.which, (path, *inside))), None):
        return os.path.abspath(found)
    raise SceneCheckError(f'There is no Blender program to run at "{name}"')


def carry_out_in(program: str, order: dict[str, Any], folder: str) -> dict[str, Any]:
    """All passes through the temporary folder, which even a confined Blender tends to see."""
    post = Path(tempfile.mkdtemp())
    with zipfile.ZipFile(post / "source.zip", "w") as source:
        for file in (file for part in _NEEDED for file in (_ROOT / part).rglob("*.py")):
            source.write(file, "scenecheck_gym" / file.relative_to(_ROOT))
        source.writestr("scenecheck_gym/__init__.py", "")
    (post / "start.py").write_text(_START)
    (post / "order.json").write_text(json.dumps(order))
    (post / "made").mkdir()
    command = program, "--background", "--factory-startup", "--python", str(post / "start.py")
    code, last_words = _run(command)
    if not (post / "answer.json").exists():
        return {"failure": "crash", "detail": f"{died(code).detail}: {last_words}".rstrip(": ")}
    answer = json.loads((post / "answer.json").read_bytes())
    if "error" in answer:
        raise SceneCheckError(answer["error"])
    shutil.copytree(post / "made", folder, dirs_exist_ok=True)
    return answer


def _run(command: tuple[str, ...]) -> tuple[int, str]:
    """The exit code and the last line printed."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        # Given outright, the environment lacks what the worker's own Blender has set in it.
        code = subprocess.call(command, stdout=log, stderr=log, env=os.environ)
        log.seek(0)
        shutil.copyfileobj(log, sys.stderr)
        log.seek(0)
        return code, "".join(deque(filter(str.strip, log), 1)).strip()[:200]
