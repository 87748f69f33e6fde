import csv
import json

import pytest
from driver import MODULE

TASK = {
    "task_id": "crate",
    "prompt": "A crate, one metre each way, and a barrel",
    "objects": [{"name": "Crate", "dimensions": [1, 1, 1]}, {"name": "Barrel"}],
}
SCENE = """
bpy.data.batch_remove(list(bpy.data.objects))
bpy.ops.mesh.primitive_cube_add(size=2, location=(6, 0, 1))
bpy.context.object.name = "Crate"
bpy.context.object.select_set(False)
bpy.ops.ed.undo_push()
"""
THROUGH_A_LOCKED_CAMERA = """
bpy.ops.object.camera_add(location=(0, 0, 9))
bpy.context.scene.camera = bpy.context.object
space = place()["area"].spaces.active
space.lock_camera, space.region_3d.view_perspective = True, "CAMERA"
"""
SELECTED = "[obj.name for obj in bpy.context.view_layer.objects.selected]"
VIEW_CENTRE = "place()['area'].spaces.active.region_3d.view_location"
EVALUATED = "bpy.ops.scenecheck.export_csv.poll()"
SIZE_ROW = 3  # under Barrel, its absence, and Crate


def test_from_the_button_to_the_csv(window, tmp_path):
    task, table = tmp_path / "task.json", tmp_path / "failures.csv"
    task.write_text(json.dumps([{"prompt": "A chair"}, TASK]))
    window.ask(SCENE)
    window.show_tab()

    window.type_into("task_path", str(task))
    window.choose("scenecheck.pick_task", "barrel")
    window.click("scenecheck.evaluate")
    window.wait_for(EVALUATED)
    window.click_row("failures_index", SIZE_ROW)
    assert window.ask(SELECTED) == ["Crate"]
    assert window.ask(VIEW_CENTRE) == pytest.approx([6, 0, 1], abs=0.01)

    window.click("scenecheck.export_csv")
    window.save_in_file_browser(table)
    with open(table, encoding="utf-8-sig", newline="") as file:
        rows = [(row["task_id"], row["object"], row["check"]) for row in csv.DictReader(file)]
    assert rows == [("crate", "Barrel", "presence"), ("crate", "Crate", "dimensions")]

    # The row outlives a deletion and its undo, and answers a second click, from Edit Mode too.
    window.press("DEL")
    assert window.ask("list(bpy.data.objects.keys())") == []
    window.redraw()
    window.press("Z", ctrl=True)
    window.press("TAB")
    assert window.ask("bpy.context.mode") == "EDIT_MESH"
    window.ask("bpy.data.objects['Crate'].name = 'Box'")
    window.click_row("failures_index", SIZE_ROW)
    assert window.ask(f"bpy.context.mode, {SELECTED}") == ["OBJECT", ["Box"]]

    # Framing must not carry off a camera that is locked to the view.
    window.ask(THROUGH_A_LOCKED_CAMERA)
    window.click_row("failures_index", SIZE_ROW)
    assert window.ask(SELECTED) == ["Box"]
    assert window.ask("bpy.context.scene.camera.location") == [0, 0, 9]

    task.write_text("{")
    window.wait_for(f"not {EVALUATED}")
    window.redraw()

    task.write_text(json.dumps(TASK))
    window.ask(f"bpy.ops.preferences.addon_disable(module={MODULE!r})")
    window.redraw()
    window.ask(f"bpy.ops.preferences.addon_enable(module={MODULE!r})")
    window.redraw()
    window.show_tab()
    window.click("scenecheck.evaluate")
    window.wait_for(EVALUATED)
