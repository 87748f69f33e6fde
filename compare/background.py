"""Compares the open scene with a goal in another Blender, so this one stays free and unchanged."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Generator
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..common.errors import SceneCheckError
from ..common.text import Phrase, Text
from ..task.model import BESIDE_BLEND, Goal
from .result import Comparison, unpack_text

POLL_SECONDS = 0.005
_STARTING = Text("Opening the goal")


class Background:
    """Saves a copy of the open scene and starts on it at once. `close` abandons the work."""

    def __init__(self, goal: Goal, device: str = "CPU") -> None:
        self._goal = goal = located(goal)
        self._keeper = tempfile.TemporaryDirectory(prefix="scenecheck-", ignore_cleanup_errors=True)
        self._folder = Path(self._keeper.name)
        self._undo = ExitStack()
        try:
            work = self._undo.enter_context(
                tempfile.TemporaryDirectory(dir=self._folder, ignore_cleanup_errors=True)
            )
            self._work = Path(work)
            job = {"goal": asdict(goal), "device": device, "out": str(self._folder)}
            job |= _save_copy(self._work)
            (self._work / "job.json").write_text(json.dumps(job))
            self._process = self._start()
        except (OSError, RuntimeError) as error:
            self.close()
            text = Text("Can't start Blender on a copy of the scene: {reason}", reason=error)
            raise SceneCheckError(text) from None

    def _start(self) -> "subprocess.Popen[bytes]":
        script = str(Path(__file__).with_name("child.py"))
        if bpy.app.binary_path:
            quiet = "--background", "--factory-startup", "--disable-autoexec"
            command = [bpy.app.binary_path, *quiet, "--python", script, "--"]
        else:
            command = [sys.executable, "-P", script]
        own = dict.fromkeys(("BLENDER_USER_RESOURCES", "TMPDIR", "TEMP", "TMP"), str(self._work))
        process = subprocess.Popen(
            [*command, str(self._work)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | own,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._undo.callback(process.wait)
        self._undo.callback(process.kill)
        return process

    def steps(self) -> Generator[tuple[Phrase, float], None, Comparison]:
        """Each step waits a moment, and yields what is being done and the share that is done."""
        try:
            while self._process.poll() is None:
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(POLL_SECONDS)
                stage, share = self._read("progress") or (None, 0)
                yield unpack_text(stage) if stage else _STARTING, share
            answer = self._read("answer")
        finally:
            self.close()
        if not answer:
            code = self._process.returncode
            raise SceneCheckError(Text("Blender stopped while comparing (code {n})", n=code))
        if "problem" in answer:
            raise SceneCheckError(unpack_text(answer["problem"]))
        comparison = Comparison.unpack(answer)
        comparison.keeper = self._keeper
        comparison.add_n_clip(self._goal.clip_model)
        return comparison

    def close(self) -> None:
        self._undo.close()

    def _read(self, name: str) -> Any:
        with suppress(OSError):
            return json.loads((self._work / f"{name}.json").read_bytes())
        return None


def located(goal: Goal) -> Goal:
    """With the paths that start at the open .blend file made whole."""

    def whole(path: Any) -> Any:
        if not path or not path.startswith(BESIDE_BLEND):
            return path
        if not bpy.data.filepath:
            text = Text("{path} is relative to the .blend file, which isn't saved yet", path=path)
            raise SceneCheckError(text)
        return os.path.normpath(bpy.path.abspath(path))

    paths = {key: whole(getattr(goal, key)) for key in ("scene", "cameras", "clip_model")}
    return replace(goal, images=tuple(map(whole, goal.images)), **paths)


def _save_copy(folder: Path) -> dict[str, Any]:
    """Not by Save Copy, which runs the save handlers and can mark the file as saved."""
    context: Any = bpy.context
    for obj in context.scene.objects:
        if obj.mode == "EDIT":
            obj.update_from_editmode()
    for layer in context.scene.view_layers:
        layer.update()
    bpy.data.libraries.write(str(folder / "scene.blend"), {context.scene}, path_remap="ABSOLUTE")
    painted: list[Any] = [image for image in bpy.data.images if image.is_dirty and image.users]
    for index, image in enumerate(painted):
        pixels = np.empty(len(image.pixels), np.float32)
        image.pixels.foreach_get(pixels)
        np.save(folder / f"painted{index}.npy", pixels)
    return {
        "scene": context.scene.name,
        "layer": context.view_layer.name,
        "painted": [[image.name, *image.size] for image in painted],
    }
