"""Each feature through each interface, on a small scene, a large one and any of your own."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import bpy
import workloads
from timing import duration, heading, row, seconds, uncached

import scenecheck
from scenecheck import evaluation
from scenecheck.cli.session import blender_session
from scenecheck.operators import state
from scenecheck.operators.showing import gallery
from scenecheck.scene.formats import is_scene_name
from scenecheck.scene.opening import open_scene

ROOT = Path(__file__).resolve().parent.parent
ENABLING = """import bpy, time
start = time.perf_counter()
import scenecheck; scenecheck.register()
print(time.perf_counter() - start); scenecheck.unregister()"""
FEATURES = "Python", "Button", "Overlay", "Export", "Task from Scene", "With that task", "Fix All"


def run(options):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for count in 10, 2_000:
            workloads.objects_on_a_floor(count)
            with blender_session():
                bpy.ops.wm.save_as_mainfile(filepath=str(folder / f"{count:,} objects.blend"))
        scenes = sorted(folder.iterdir())
        if options.scenes:
            scenes += sorted(p for p in Path(options.scenes).iterdir() if is_scene_name(p.name))
        heading("Scene", *FEATURES, "Command", "Command over opening alone")
        for scene in scenes:
            with blender_session():
                times = features(scene, folder)
            command = seconds(lambda s=scene: python("-m", "scenecheck", "check", s), repeats=2)
            opening = seconds(lambda s=scene: python("-c", OPENING, s), repeats=2)
            row(scene.stem, *map(duration, [*times, command]), f"{command / opening:.2f}x")
        if program := os.environ.get("SCENECHECK_BLENDER"):
            redraws(program, folder)
    enabling = min(float(python("-c", ENABLING).split()[0]) for _ in range(3))
    print(f"\nEnabling the add-on: {duration(enabling)}")


def redraws(program, folder):
    """The sidebar with a result on show, in a real window."""
    sys.path.append(str(ROOT / "tests" / "window"))
    from driver import open_window

    python(ROOT / "tools" / "build_zip.py", folder / "zip")
    heading("Failing objects", "Sidebar redraw")
    with open_window(program, folder) as window:
        window.install(next(folder.glob("zip/*.zip")))
        window.show_tab()
        window.ask(TIMING_PANELS)
        for count in 10, 2_000:
            window.ask(FAILING.format(count=count))
            times = [window.ask("redraw()") for _ in range(7)]
            row(f"{count:,}", duration(min(times)))


# Only the panels' own work counts: a virtual screen is painted by the processor.
TIMING_PANELS = """import time
spent = []
def timed(draw):
    def timed_draw(self, context):
        start = time.perf_counter()
        draw(self, context)
        spent.append(time.perf_counter() - start)
    return timed_draw
def redraw():
    spent.clear()
    place()["region"].tag_redraw()
    while not spent:
        yield
    return sum(spent)
for panel in (getattr(bpy.types, n) for n in dir(bpy.types) if n.startswith("SCENECHECK_PT")):
    panel.draw = timed(panel.draw)"""
FAILING = """bpy.data.batch_remove(bpy.data.objects)
for i in range({count}):  # names that differ only in a number would share a row
    name = "".join("abcdefghij"[int(digit)] for digit in str(i))
    bpy.context.collection.objects.link(bpy.data.objects.new(name, bpy.data.meshes.new(name)))
with bpy.context.temp_override(**place()):
    bpy.ops.scenecheck.evaluate()"""
OPENING = """import bpy, sys
from scenecheck.scene.opening import open_scene
open_scene(sys.argv[1]); bpy.context.evaluated_depsgraph_get()"""


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True).stdout


def features(scene, folder):
    open_scene(str(scene))
    scenecheck.register()
    try:
        buttons, task = bpy.ops.scenecheck, folder / "task.json"
        times = [uncached(), seconds(buttons.evaluate, evaluation.forget), once(overlay)]
        times.append(seconds(lambda: buttons.export_csv(filepath=str(folder / "failures.csv"))))
        task.unlink(missing_ok=True)
        times += once(lambda: buttons.task_from_scene(filepath=str(task))), uncached(task)
        return [*times, once(buttons.fix_all)]
    finally:
        scenecheck.unregister()


def overlay():
    """The marks of every failure."""
    known = state.state_of(bpy.context.scene)
    gallery.gallery_of(known.result).follow(known.failures, show_all=True)
    while gallery.work():
        pass


def once(action):
    start = time.perf_counter()
    with suppress(RuntimeError):  # a button that has nothing to do says so
        action()
    return time.perf_counter() - start
