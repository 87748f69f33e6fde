"""With SCENECHECK_SCREENSHOTS set to a folder, this writes the guide's picture of a goal there."""

import json
import os
import subprocess

from driver import MODULE

SCENE = f"""
bpy.data.batch_remove([bpy.data.objects["Cube"], bpy.data.objects["Camera"]])
for name, add, x, colour in (
    ("Crate", bpy.ops.mesh.primitive_cube_add, -1.3, (0.7, 0.3, 0.1, 1)),
    ("Ball", bpy.ops.mesh.primitive_uv_sphere_add, 1.3, (0.1, 0.3, 0.8, 1)),
):
    add(location=(x, 0, 1))
    paint = bpy.data.materials.new(name)
    paint.use_nodes, paint.diffuse_color = True, colour
    paint.node_tree.nodes["Principled BSDF"].inputs[0].default_value = colour
    bpy.context.object.name, bpy.context.object.active_material = name, paint
scene = bpy.context.scene
scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 8, False
bpy.ops.wm.save_as_mainfile(filepath=str(MAILBOX / "goal.blend"), copy=True)
bpy.ops.wm.save_as_mainfile(filepath=str(MAILBOX / "mine.blend"))
scene.scenecheck.task_path = "//task.json"
bpy.ops.object.mode_set(mode="EDIT")
bpy.ops.ed.undo_push()
bpy.ops.transform.translate(value=(0.8, 0, 0))
bpy.ops.ed.undo_push()
known = sys.modules["{MODULE}.operators.state"].state_of(scene)

def contents():
    return len(bpy.data.user_map()), bpy.context.mode, bpy.data.filepath, bpy.data.is_dirty
"""
FAULTS = "[f.cause for f in known.result.report.findings if f.check == 'goal']"


def test_comparing_in_edit_mode(window, tmp_path):
    limits = {"pl": 0.05, "cd": 0.01}
    goal = {"scene": "goal.blend", "resolution": 96, "hidden": "Left", "limits": limits}
    (tmp_path / "task.json").write_text(json.dumps({"goal": goal}))
    window.ask(SCENE)
    window.show_tab()
    before = window.ask("contents()")

    button = window.locate("scenecheck.compare")
    window.press("LEFTMOUSE", button)
    assert window.ask("known.comparing is not None")
    window.press("ESC")
    assert window.ask("known.comparing is known.compared is None")
    assert not list(tmp_path.glob("scenecheck-*/"))

    window.press("LEFTMOUSE", button)
    window.wait_for("known.result is not None")
    assert window.ask(FAULTS) == ["cd"]
    assert window.ask("[known.result.stale, known.compared.stale]") == [False, False]
    assert window.ask("contents()") == before
    previews = f"sys.modules['{MODULE}.operators.goal.pictures']._previews[scene.session_uid]"
    assert window.ask(f"[p.image_size[:] for p in {previews}.values()]") == [[96, 96]] * 3
    if folder := os.environ.get("SCENECHECK_SCREENSHOTS"):
        window.screenshot(picture := f"{folder}/goal.png")
        subprocess.run(["mogrify", "-crop", window.ask("crop(False)"), "+repage", picture])

    view = window.ask("known.goal_view")
    window.click("scenecheck.step_view")
    assert window.ask("[known.goal_view, known.compared.stale]") == [view - 1, False]
    window.click("scenecheck.show_picture")
    window.press("ESC")

    window.press("Z", ctrl=True)  # one step, so comparing has added none
    assert window.ask("known.compared.stale")
    window.ask("bpy.ops.scenecheck.evaluate() and None")
    assert window.ask(FAULTS) == []
