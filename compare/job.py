"""The other Blender's half of `background.py`: a job in, progress and an answer out."""

import json
import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..common.errors import SceneCheckError
from ..common.files import write_bytes
from ..scene.opening import open_scene
from ..task.model import Goal
from .result import pack_text
from .scenes import compare_scene


def run(folder: Path) -> None:
    try:
        answer = _compared(folder, json.loads((folder / "job.json").read_bytes()))
    except SceneCheckError as error:
        answer = {"problem": pack_text(error.text)}
    except Exception as error:
        answer = {"problem": f"{type(error).__name__}: {error}"}
    write_bytes(folder / "answer.json", json.dumps(answer).encode())


def _compared(folder: Path, job: dict[str, Any]) -> dict[str, Any]:
    owner = os.getppid()
    with ExitStack() as context:

        def open_copy() -> None:
            open_scene(folder / "scene.blend")
            scene = bpy.data.scenes[job["scene"]]
            layer = scene.view_layers[job["layer"]]
            context.enter_context(bpy.context.temp_override(scene=scene, view_layer=layer))
            for index, (name, *size) in enumerate(job["painted"]):
                _repaint(bpy.data.images.get(name), size, folder / f"painted{index}.npy")

        lists = {key: tuple(value) for key, value in job["goal"].items() if type(value) is list}
        goal = Goal(**job["goal"] | lists)
        steps = compare_scene(open_copy, goal, folder, Path(job["out"]), job["device"])
        try:
            while True:
                stage, share = next(steps)
                if os.getppid() != owner:
                    os._exit(1)  # nobody is waiting any more
                with suppress(SceneCheckError):  # on Windows, while the owner reads it
                    progress = json.dumps([pack_text(stage), share])
                    write_bytes(folder / "progress.json", progress.encode())
        except StopIteration as end:
            return end.value.pack()


def _repaint(image: Any, size: list[int], pixels: Path) -> None:
    """A .blend file doesn't hold what was painted and not saved."""
    if image is None:
        return
    if list(image.size) != size:
        image.scale(*size)
    image.pixels.foreach_set(np.load(pixels))
    if image.source != "TILED":  # packing would read the other tiles from disk
        image.pack()
