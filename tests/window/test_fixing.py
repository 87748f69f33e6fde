import json

from driver import MODULE

TASK = {
    "objects": [
        {"name": "Table", "dimensions": [2, 2, 1], "location": [0, 0, 0.5]},
        {"name": "Cup", "on": "Table", "parent": "Table"},
    ]
}
SCENE = f"""
bpy.data.batch_remove(list(bpy.data.objects))
for name, size, at in ("Table", 1, (1, 0, 0.5)), ("Cup", 0.4, (1, 0, 1.6)):
    bpy.ops.mesh.primitive_cube_add(size=size, location=at)
    bpy.context.object.name = name
bpy.data.objects["Table"].scale = 2, 2, 1
bpy.context.scene.scenecheck.task_text = bpy.data.texts.new("task")
bpy.data.texts["task"].write({json.dumps(TASK)!r})
bpy.ops.ed.undo_push()
state = sys.modules["{MODULE}.operators.state"]

def faults():
    return sorted(f.check for f in state.evaluate_now(bpy.context.scene).faults.values())
"""
IN_EDIT_MODE = """
with bpy.context.temp_override(**place(region_type="WINDOW")):
    bpy.ops.mesh.flip_normals("EXEC_DEFAULT", True)
"""
BROKEN = ["location", "normals", "parent", "relation", "scale"]


def test_each_fix_is_one_undo_step(window):
    window.ask(SCENE)
    window.show_tab()
    window.press("TAB")
    window.ask(IN_EDIT_MODE)
    window.click("scenecheck.evaluate")
    window.wait_for("bpy.ops.scenecheck.fix.poll()")
    assert window.ask("faults()") == BROKEN

    window.click("scenecheck.fix_all")
    assert not window.ask("state.state_of(bpy.context.scene).result.stale")
    assert window.ask("faults()") == []
    window.press("Z", ctrl=True)
    assert window.ask("faults(), bpy.context.mode") == [BROKEN, "EDIT_MESH"]

    window.press("TAB")
    window.ask("while state.state_of(bpy.context.scene).failures.step(1).name != 'Table': pass")
    window.click("fix='MOVE'")
    assert window.ask("faults()") == BROKEN[1:]
    window.press("Z", ctrl=True)
    assert window.ask("faults()") == BROKEN
