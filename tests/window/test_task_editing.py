import json

SCREEN = 1366, 768  # a laptop's
SCENE = """
bpy.data.batch_remove(list(bpy.data.objects))
for name, size, z in ("Crate", 2, 1), ("Box", 1, 2.5):
    bpy.ops.mesh.primitive_cube_add(size=size, location=(0, 0, z))
    bpy.context.object.name = name
bpy.ops.ed.undo_push()
"""


def test_a_task_by_clicks(window, tmp_path):
    path = tmp_path / "made.json"

    def box():
        return json.loads(path.read_text())["objects"][0]

    window.ask(SCENE)
    window.show_tab()
    window.set_panel("SCENECHECK_PT_entry")
    window.click("scenecheck.task_from_scene")
    window.save_in_file_browser(path)
    assert box()["on"] == "Crate"

    window.ask("bpy.data.objects['Box'].location.z -= 0.2")
    window.click("scenecheck.evaluate")
    assert window.locate("scenecheck.fix(")  # in sight with no scrolling
    window.scroll(3)
    window.click("scenecheck.allow")
    assert box()["checks"] == {"location": "off"}
    window.scroll(-3)
    window.click("scenecheck.undo_task_edit")
    assert "checks" not in box()

    window.scroll(40)
    point = window.locate('set_value(key="dimensions"')
    window.press("LEFTMOUSE", point)
    window.ask(f"enter('75 cm', *{point!r})")
    window.press("RET", point)
    assert box()["dimensions"] == ["75 cm", 1, 1]
