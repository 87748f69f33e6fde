"""The overlay, the stale mark, Live, Esc and the language, as the real window shows them."""

import csv
import subprocess

from driver import MODULE

SCENE = f"""
import importlib
runner = importlib.import_module("{MODULE}.operators.runner")
widgets = importlib.import_module("{MODULE}.panels.widgets")
state = importlib.import_module("{MODULE}.operators.state").state_of(bpy.context.scene)
bpy.data.batch_remove(list(bpy.data.objects))
bpy.ops.mesh.primitive_cube_add(location=(0, 0, 1))
bpy.context.object.name = "Table"
bpy.context.object.data.flip_normals()
bpy.ops.ed.undo_push()
"""
# The viewport's middle, clear of the sidebar and of the red axis gizmo.
VIEW = "700x600+150+250"
# With no time to work in, an evaluation lasts until it is stopped.
ENDLESS = "runner.QUICK_SECONDS, runner.PAUSE_SECONDS = 0, 3600"


def is_marked(window):
    """Whether a good part of the viewport is red."""
    window.screenshot(path := window.folder / "view.ppm")
    redness = ["-separate", "-delete", "2", "+swap", "-compose", "minus_dst", "-composite"]
    measure = ["-threshold", "15%", "-format", "%[fx:mean]", "info:"]
    return (
        float(subprocess.check_output(["convert", path, "-crop", VIEW, *redness, *measure])) > 0.05
    )


def test_from_a_mark_to_a_pass(window, tmp_path):
    window.ask(SCENE)
    window.show_tab()
    evaluate = window.locate("scenecheck.evaluate")
    assert not is_marked(window)
    window.press("LEFTMOUSE", evaluate)
    window.wait_for("state.result is not None")
    window.click("scenecheck.step")
    window.until(lambda: is_marked(window), "the overlay")
    assert window.ask("list(bpy.data.objects.keys())") == ["Table"]

    window.ask("bpy.context.preferences.view.language = 'zh_HANS'")
    assert window.ask("widgets.spoken(state.failures.active.finding.text)") == "Table 内外颠倒"
    assert window.ask("widgets.voice_of(bpy.context.scene).translate('On')") == "放置于"
    label = "bpy.app.translations.pgettext_iface('Evaluate against task', 'Operator')"
    assert window.ask(label) == "按任务评估"
    window.ask(f"bpy.ops.scenecheck.export_csv(filepath={str(tmp_path / 'failures.csv')!r})")
    with open(tmp_path / "failures.csv", encoding="utf-8-sig", newline="") as file:
        rows = [(row["check"], row["message"]) for row in csv.DictReader(file)]
    assert rows == [("normals", "Table is inside out")]

    window.press("NUMPAD_4")
    window.press("LEFTMOUSE")
    window.click("scenecheck.select_elements")
    window.wait_for("bpy.context.mode == 'EDIT_MESH'")
    assert window.ask("bpy.context.object.data.total_face_sel, state.result.stale") == [6, False]

    window.press("N", shift=True)  # Recalculate Outside
    window.wait_for("state.result.stale")
    window.click("live")
    window.wait_for("not state.result.stale")
    assert window.ask("[f.check for f in state.result.news.fixed]") == ["normals"]
    assert window.ask("state.result.report.failure_type") is None

    window.ask(f"{ENDLESS}\nbefore = state.result")
    window.press("LEFTMOUSE", evaluate)
    window.wait_for("state.run is not None")
    assert window.locate("scenecheck.evaluate")  # the bar has not taken its place
    window.press("ESC")
    window.wait_for("state.run is None")
    assert window.ask("state.result is before")
