"""`scenecheck suite` against one Blender process per file, and its memory over many files."""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import bpy
import psutil
import workloads
from timing import duration, heading, row

from scenecheck.batch.runs import read_rows
from scenecheck.batch.workers import usable_cores
from scenecheck.cli.session import blender_session

FEW, MANY, SAMPLE = 300, 3_000, 20
COMMAND = sys.executable, "-m", "scenecheck"
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def run(options):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        scenes = write_scenes(folder / "scenes")
        warm = timed(lambda: suite(folder, FEW))
        resumed = timed(lambda: suite(folder, FEW))
        cold = [t * FEW / SAMPLE for t in timed(lambda: one_process_each(folder, scenes[:SAMPLE]))]
        heading(f"{FEW} small scenes, {usable_cores()} cores", "Time", "Speed", "CPU time")
        for label, (wall, cpu) in (
            (f"One process per file (timed on {SAMPLE})", cold),
            ("`scenecheck suite`", warm),
            ("The same command again", resumed),
        ):
            row(label, duration(wall), f"{cold[0] / wall:.0f}x", duration(cpu))
        sizes = suite(folder, MANY)
        heading(f"{MANY:,} scenes", "Largest worker", "Main process")
        for quarter in range(4):
            part = sizes[quarter * len(sizes) // 4 : (quarter + 1) * len(sizes) // 4]
            row(
                f"Quarter {quarter + 1}",
                *(f"{max(s) / 2**20:.0f} MB" for s in zip(*part, strict=True)),
            )


def timed(action):
    """Seconds on the clock, and of CPU in the processes that it started."""
    before = os.times()
    action()
    _, _, user, system, wall = (end - start for start, end in zip(before, os.times(), strict=True))
    return wall, user + system


def write_scenes(folder):
    """A floor with one to six boxes on it, some sunk in. Later files repeat the first 300."""
    folder.mkdir()
    paths = [folder / f"{number}.blend" for number in range(MANY)]
    with blender_session():
        for number, path in enumerate(paths[:FEW]):
            workloads.fresh()
            workloads.floor(10)
            cube = workloads.primitive(workloads.bmesh.ops.create_cube, size=1)
            for box in range(boxes(number)):
                height = 0.4 if number % 5 == 0 else 0.5
                workloads.place(
                    "Box", workloads.mesh_from(*cube), (1.5 * box - 4, number / FEW, height)
                )
            bpy.ops.wm.save_as_mainfile(filepath=str(path))
    for number in range(FEW, MANY):
        paths[number].hardlink_to(paths[number % FEW])
    return paths


def boxes(number):
    return 1 + number % 6


def task(number):
    box = {"name": "Box", "count": boxes(number), "dimensions": [1, 1, 1], "on": "Floor"}
    return {"task_id": str(number), "objects": [{"name": "Floor"}, box]}


def suite(folder, count):
    """Runs the command, and samples its largest worker's and its own memory."""
    tasks, out = folder / "tasks.json", folder / f"run-{count}"
    tasks.write_text(json.dumps([task(number) for number in range(count)]))
    sizes = []
    process = psutil.Popen([*COMMAND, "suite", tasks, folder / "scenes", "--out", out], **QUIET)
    while True:
        with suppress(psutil.TimeoutExpired):
            process.wait(0.5)
            break
        with suppress(psutil.Error):
            largest = max((child.memory_info().rss for child in process.children()), default=0)
            sizes.append((largest, process.memory_info().rss))
    passed = [result["status"] == "pass" for result in read_rows(out)]
    assert passed == [number % 5 != 0 for number in range(count)]
    return sizes


def one_process_each(folder, scenes):
    def check(scene):
        own_task = folder / f"{scene.stem}.json"
        own_task.write_text(json.dumps(task(int(scene.stem))))
        command = [*COMMAND, "check", scene, "--task", own_task]
        assert subprocess.run(command, **QUIET).returncode in (0, 1)

    with ThreadPoolExecutor(usable_cores()) as threads:
        list(threads.map(check, scenes))
