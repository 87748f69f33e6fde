"""`scenecheck gym score` against one Blender process per script, on the same cores."""

import json
import os
import runpy
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image
from timing import duration, heading, row

from scenecheck.batch.workers import usable_cores
from scenecheck.cli.session import blender_session

CANDIDATES, SIDES, SAMPLES = 12, (64, 128), 4
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "check": True}
ONE_SCRIPT = f"""
import sys, bpy
blend, script, folder, side = sys.argv[1:]
bpy.ops.wm.open_mainfile(filepath=blend)
exec(open(script).read())
scene = bpy.context.scene
scene.render.resolution_x = scene.render.resolution_y = int(side)
scene.cycles.samples = {SAMPLES}
for k in 1, 2, 3:
    scene.camera, scene.render.filepath = bpy.data.objects[f"Camera{{k}}"], f"{{folder}}/{{k}}.png"
    bpy.ops.render.render(write_still=True)
"""


def run(options):
    title = f"{CANDIDATES} candidates, {usable_cores()} cores"
    heading(title, "One process per script", "`gym score`", "Speed", "In CPU time", "Run again")
    for side in SIDES:
        with tempfile.TemporaryDirectory() as name:
            cold, warm, again = best_times(Path(name), side)
        ratios = (f"{ratio:.1f}x" for ratio in cold / warm)
        quality = f"{side} px, {SAMPLES} samples"
        row(quality, duration(cold[0]), duration(warm[0]), *ratios, duration(again[0]))


def timed(action, *arguments):
    """Seconds by the clock, and of CPU time."""
    before = np.array(os.times())
    action(*arguments)
    *cpu, elapsed = np.array(os.times()) - before
    return elapsed, sum(cpu)


def best_times(folder, side):
    """The ways take turns, so that other work on the machine slows them alike."""
    blend, scripts = write_task(folder)
    rounds = [
        (
            timed(one_process_each, blend, scripts, side),
            *(timed(score, folder, out, side) for _ in range(2)),
        )
        for out in ("a", "b", "c")
    ]
    ours = json.loads((folder / "a/placement1/scores.json").read_text())
    for script in scripts[1:]:
        assert abs(ours[script.stem]["avg_pl"] - loss(script, scripts[0])) < 1e-4
    return np.min(rounds, axis=0)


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


def score(folder, out, side):
    command = sys.executable, "-m", "scenecheck", "gym", "score", "data", "--edits", "edits"
    quality = "--resolution", str(side), "--samples", str(SAMPLES)
    no_clip = "--clip-model", str(folder / "none")
    subprocess.run([*command, "--out", out, *quality, *no_clip], cwd=folder, **QUIET)


def one_process_each(blend, scripts, side):
    def render(script):
        command = [sys.executable, "-c", ONE_SCRIPT, blend, script, script.with_suffix("")]
        subprocess.run([*command, str(side)], **QUIET)

    with ThreadPoolExecutor(usable_cores()) as threads:
        list(threads.map(render, scripts))
    return [loss(script, scripts[0]) for script in scripts[1:]]


def loss(script, goal):
    def views(own):
        files = sorted(own.with_suffix("").glob("*.png"))
        return np.array([np.asarray(Image.open(file).convert("RGB")) for file in files]) / 255

    return np.square(views(script) - views(goal)).mean()
