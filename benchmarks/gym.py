"""`scenecheck gym score` against one Blender process per script, on the same cores."""

import json
import runpy
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image
from timing import duration, heading, row, seconds

from scenecheck.batch.workers import usable_cores
from scenecheck.cli.session import blender_session

CANDIDATES, RESOLUTION, SAMPLES = 12, 128, 4
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "check": True}
ONE_SCRIPT = f"""
import sys, bpy
blend, script, folder = sys.argv[1:]
bpy.ops.wm.open_mainfile(filepath=blend)
exec(open(script).read())
scene = bpy.context.scene
scene.render.resolution_x = scene.render.resolution_y = {RESOLUTION}
scene.cycles.samples = {SAMPLES}
for k in 1, 2, 3:
    scene.camera, scene.render.filepath = bpy.data.objects[f"Camera{{k}}"], f"{{folder}}/{{k}}.png"
    bpy.ops.render.render(write_still=True)
"""


def run(options):
    with tempfile.TemporaryDirectory() as name:
        folder, numbers = Path(name), count()
        blend, scripts = write_task(folder)
        cold = seconds(lambda: one_process_each(blend, scripts))
        warm = seconds(lambda: score(folder, f"run-{next(numbers)}"))
        again = seconds(lambda: score(folder, "run-0"))
        ours = json.loads((folder / "run-0/placement1/scores.json").read_text())
        for script in scripts[1:]:
            assert abs(ours[script.stem]["avg_pl"] - loss(script, scripts[0])) < 1e-4
    quality = f"{RESOLUTION} px, {SAMPLES} samples"
    heading(f"{CANDIDATES} candidates, {quality}, {usable_cores()} cores", "Time", "Speed")
    row("One process per script", duration(cold), "1x")
    row("`scenecheck gym score`", duration(warm), f"{cold / warm:.1f}x")
    row("The same command again", duration(again), f"{cold / again:.0f}x")


def write_task(folder):
    """The .blend file, and the scripts: the goal, the start and then the candidates."""
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples/gym/make_gym.py"))
    task, edits = folder / "data/placement1", folder / "edits/placement1"
    with blender_session():
        example["build_scene"](task / "blender_file.blend")
    places = {task / "goal.py": 1.5, task / "start.py": 0}
    places |= {edits / f"edit{n}.py": 0.1 + n / 7 for n in range(CANDIDATES)}
    for script, place in places.items():
        example["write_script"](script, "placement", place)
    return task / "blender_file.blend", list(places)


def score(folder, out):
    command = sys.executable, "-m", "scenecheck", "gym", "score", "data", "--edits", "edits"
    quality = "--resolution", str(RESOLUTION), "--samples", str(SAMPLES)
    no_clip = "--clip-model", str(folder / "none")
    subprocess.run([*command, "--out", out, *quality, *no_clip], cwd=folder, **QUIET)


def one_process_each(blend, scripts):
    def render(script):
        command = [sys.executable, "-c", ONE_SCRIPT, blend, script, script.with_suffix("")]
        subprocess.run(command, **QUIET)

    with ThreadPoolExecutor(usable_cores()) as threads:
        list(threads.map(render, scripts))
    return [loss(script, scripts[0]) for script in scripts[1:]]


def loss(script, goal):
    def views(own):
        files = sorted(own.with_suffix("").glob("*.png"))
        return np.array([np.asarray(Image.open(file).convert("RGB")) for file in files]) / 255

    return np.square(views(script) - views(goal)).mean()
