"""An artist's way from eight faults to a pass. With SCENECHECK_SCREENSHOTS set to a folder, it
writes the pictures of docs/guide.md there."""

import os
import shutil
import subprocess
from pathlib import Path

from driver import MODULE

EXAMPLES = Path(__file__).parents[2] / "examples"
SCENE = f"""
import bmesh, runpy
from mathutils import Matrix
example = runpy.run_path(str(MAILBOX / "tea_table.py"))
objects = bpy.data.objects
bpy.data.batch_remove(list(objects))
example["build"]()
example["add_mistakes"]()
objects["Bowl"].location.z += 0.08
objects["Shade"].data.transform(Matrix.Scale(0.5, 4))
objects["Shade"].scale = 2, 2, 2
cup = bmesh.new()
cup.from_mesh(objects["Cup_01"].data)
ring = [edge for edge in cup.edges if all(abs(v.co.z - 0.03) < 1e-5 for v in edge.verts)]
bmesh.ops.split_edges(cup, edges=ring)
cup.to_mesh(objects["Cup_01"].data)
bpy.ops.wm.save_as_mainfile(filepath=str(MAILBOX / "tea.blend"))
bpy.context.scene.scenecheck.task_path = "//l2_tea_table.json"
bpy.ops.ed.undo_push()
states = sys.modules["{MODULE}.operators.state"]

def state():
    return states.state_of(bpy.context.scene)

def label(finding):
    return finding.object + ":" + finding.check

def faults():
    return sorted(map(label, states.current_result(bpy.context.scene).faults.values()))

def look_at_the_table():
    view = place()["area"].spaces.active.region_3d
    view.view_location, view.view_distance = (0.15, 0.1, 0.85), 2.9
    view.view_rotation = bpy.context.scene.camera.rotation_euler.to_quaternion()
"""
BROKEN = [
    "Bowl:manifold",
    "Bowl:relation",
    "Cup_01:manifold",
    "Cup_01:parent",
    "Cup_02:overlap",
    "Shade:normals",
    "Shade:scale",
    "Table:dimensions",
]
NOT_FOR_FIX_ALL = ["Bowl:manifold", "Table:dimensions"]
PICTURED = {"Bowl:manifold": "hole", "Table:dimensions": "size"}
FIX = "scenecheck.fix("
CHOSEN = "label(state().failures.active.finding)"


def picture(window, name, sidebar_only=False):
    if not (folder := os.environ.get("SCENECHECK_SCREENSHOTS")):
        return
    window.ask("move(5, 5)")
    window.screenshot(whole := window.folder / "screen.png")
    crop = window.ask(f"crop({sidebar_only})")
    small = ["+repage", "-strip", "+dither", "-colors", "255", f"PNG8:{folder}/{name}.png"]
    subprocess.run(["convert", whole, "-crop", crop, *small], check=True)


def fix_one_by_one(window, left):
    """Returns the faults as they were before each click."""
    earlier = []
    while left:
        earlier.append(left)
        left = [fault for fault in left if fault != window.ask(CHOSEN)]
        window.click(FIX)
        assert window.ask("state().result.stale, faults()") == [False, left]
    assert window.ask("state().result.report.status") == "pass"
    return earlier


def test_from_eight_faults_to_a_pass_and_back(window):
    for name in "tea_table.py", "l2_tea_table.json":
        shutil.copy(EXAMPLES / name, window.folder)
    window.ask(SCENE)
    window.ask("look_at_the_table()")
    window.show_tab()
    window.click("scenecheck.evaluate")
    window.wait_for("state().result is not None")
    assert window.ask("faults()") == BROKEN

    seen, down = [], window.locate("scenecheck.step()")
    for _ in BROKEN:
        window.press("LEFTMOUSE", down)
        seen.append(window.ask(CHOSEN))
        assert window.ask("bpy.context.object.name") == seen[-1].partition(":")[0]
        if seen[-1] in PICTURED:
            picture(window, PICTURED[seen[-1]])
    assert sorted(seen) == BROKEN
    window.ask("look_at_the_table()\nbpy.context.window_manager.scenecheck_overlay = 'ALL'")
    picture(window, "sidebar")

    for before in reversed(fix_one_by_one(window, BROKEN)):
        window.press("Z", ctrl=True)
        assert window.ask("faults()") == before

    # Fix All is one step too, from Edit Mode as well.
    window.press("TAB")
    window.click("scenecheck.fix_all")
    window.wait_for("bpy.context.mode == 'OBJECT'")
    assert window.ask("state().result.stale, faults()") == [False, NOT_FOR_FIX_ALL]
    picture(window, "fix-all", sidebar_only=True)
    window.press("Z", ctrl=True)
    assert window.ask("faults(), bpy.context.mode") == [BROKEN, "EDIT_MESH"]
    window.press("Z", ctrl=True, shift=True)
    assert window.ask("faults()") == NOT_FOR_FIX_ALL

    window.ask("bpy.context.preferences.view.language = 'zh_HANS'")
    picture(window, "chinese", sidebar_only=True)
    window.ask("bpy.context.preferences.view.language = 'en_US'")
    fix_one_by_one(window, NOT_FOR_FIX_ALL)
    window.ask("bpy.context.view_layer.objects.active = bpy.data.objects['Cup_01']")
    window.set_panel("SCENECHECK_PT_entry")
    window.scroll(40)
    picture(window, "entry", sidebar_only=True)
