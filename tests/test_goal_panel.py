import csv
import json
import os
import tempfile
import time

import bpy
import numpy as np
import pytest
from scenes import block

import scenecheck
from scenecheck.compare import background
from scenecheck.compare.images import write_image
from scenecheck.operators import live, runner, state
from scenecheck.operators.goal import waiting

pytestmark = pytest.mark.slow
ops = bpy.ops.scenecheck
LIMITS = {"pl": 0.0001, "cd": 0.001}


@pytest.fixture(autouse=True)
def task(empty_scene, tmp_path, monkeypatch):
    """The crate is 50 cm from where its goal has it."""
    (tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    crate = block("Crate", at=(0, 0, 0.5))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "goal.blend"), copy=True)
    crate.location.x = 0.5
    goal = {"scene": "goal.blend", "samples": 1, "resolution": 16, "hidden": 3, "limits": LIMITS}
    path = tmp_path / "task.json"
    path.write_text(json.dumps({"objects": [{"name": "Crate"}], "goal": goal}))
    scenecheck.register()
    bpy.context.scene.scenecheck.task_path = str(path)
    yield path
    scenecheck.unregister()


@pytest.fixture
def started(monkeypatch):
    """Each process that a comparison starts."""
    processes, popen = [], background.subprocess.Popen

    def spy(*arguments, **options):
        processes.append(popen(*arguments, **options))
        return processes[-1]

    monkeypatch.setattr(background.subprocess, "Popen", spy)
    return processes


def known():
    return state.state_of(bpy.context.scene)


def causes():
    result = state.current_result(bpy.context.scene)
    return {finding.cause for finding in result.report.findings if finding.check == "goal"}


def goal_in(task):
    return json.loads(task.read_text())["goal"]


def choose(cause):
    failures = known().failures
    failures.index = [row.finding and row.finding.cause for row in failures.rows].index(cause)


def test_a_script_gets_the_finding_and_allowing_it_raises_the_limit(task, tmp_path, started):
    ops.evaluate()
    ops.export_csv(filepath=str(tmp_path / "out.csv"))
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert {(row["check"], row["other"]) for row in rows} == {
        ("goal", other) for other in ("pl", "hidden_pl", "cd")
    }
    choose("cd")
    ops.allow()
    distance = known().compared.comparison.cd
    assert distance < goal_in(task)["limits"]["cd"] < 1.15 * distance
    assert causes() == {"pl", "hidden_pl"}
    ops.set_limit(distance="pl", value=" 0,9 ")
    assert str(known().result.verdict) == "Passed"
    assert len(started) == 1

    bpy.data.objects["Crate"].location.x = 2
    live.evaluate(bpy.context.scene)
    assert known().compared.stale and known().result.is_undecided
    assert known().result.report.status == "fail"
    choose("not_compared")
    with pytest.raises(RuntimeError, match="Only a distance"):
        ops.allow()
    assert len(started) == 1
    ops.export_csv(filepath=str(tmp_path / "out.csv"))
    assert "Chamfer distance is" in (tmp_path / "out.csv").read_text()


def test_fixes_and_task_from_scene_render_nothing_and_claim_nothing(task, started):
    bpy.data.objects["Crate"].data.flip_normals()
    ops.compare()
    choose("cd")
    ops.fix_all()
    assert [finding.cause for finding in known().result.report.findings] == ["not_compared"]
    assert [finding.check for finding in known().result.news.fixed] == ["normals"]
    assert not known().result.news.new
    ops.task_from_scene(filepath=str(task))
    assert goal_in(task)["limits"] == LIMITS
    assert len(started) == 1


def test_whatever_changes_the_picture_dates_the_comparison(task, tmp_path, monkeypatch):
    """The other Blender isn't needed: a comparison that was refused goes stale in the same way."""
    write_image(tmp_path / "front.png", np.zeros((8, 8, 3), np.uint8))
    ops.set_goal(filepath=str(tmp_path / "front.png"))
    monkeypatch.setattr(background.sys, "executable", str(tmp_path / "no-python"))
    scene, crate = bpy.context.scene, bpy.data.objects["Crate"]
    bpy.ops.object.camera_add()
    camera = bpy.context.object.data
    bpy.ops.object.light_add()
    lamp, group = bpy.context.object, bpy.data.collections.new("Group")
    scene.collection.children.link(group)
    layer = bpy.context.view_layer.layer_collection.children["Group"]
    edits = [
        (camera, "lens", 20),
        (scene.view_settings, "exposure", 2),
        (lamp.data, "energy", 5),
        (lamp, "hide_render", True),
        (crate, "color", (1, 0, 0, 1)),
        (crate, "visible_camera", False),
        (crate, "is_holdout", True),
        (crate, "pass_index", 3),
        (crate, "active_material", bpy.data.materials.new("Paint")),
        (layer, "holdout", True),
        (layer, "indirect_only", True),
    ]
    missed = []
    for owner, name, value in edits:
        ops.compare()
        crate.select_set(not crate.select_get())
        assert causes() == {"unreadable"}
        setattr(owner, name, value)
        missed += [name] * (causes() != {"not_compared"})
    assert missed == []
    bpy.context.view_layer.objects.active = crate
    bpy.ops.object.mode_set(mode="SCULPT")
    ops.compare()
    assert causes() == {"unreadable"}
    crate.data.vertices.foreach_set("co", [0.1] * 24)  # unannounced, as a stroke is
    assert causes() == {"not_compared"}
    ops.compare()
    os.utime(tmp_path / "front.png", (0, 0))
    assert causes() == {"not_compared"}


def test_an_edit_during_the_comparison_makes_it_stale_from_the_start():
    waiting.start(bpy.context.scene)
    bpy.data.objects["Crate"].location.x = 0
    bpy.context.view_layer.update()
    while waiting.wait():
        time.sleep(0.02)
    assert known().compared.comparison.cd > 0 and known().compared.stale
    assert causes() == {"not_compared"}


@pytest.mark.parametrize("end", [ops.stop, ops.remove_goal, bpy.ops.wm.read_homefile])
def test_stopping_leaves_no_process_and_no_file(tmp_path, started, end):
    waiting.start(bpy.context.scene)
    assert waiting.wait() and runner.is_running()
    end()
    assert started[0].poll() is not None and not runner.is_running()
    assert os.listdir(tmp_path / "temp") == []


def test_a_goal_and_its_limits_need_no_json(task, tmp_path):
    task.write_text("{}")
    ops.set_goal(filepath=str(tmp_path / "goal.blend"))
    ops.set_limit(distance="cd", value="1e-3")
    assert goal_in(task) == {"scene": "goal.blend", "limits": {"cd": 0.001}}
    for typed in "-1", "nan", "5 cm":
        with pytest.raises(RuntimeError, match="is not a limit"):
            ops.set_limit(distance="cd", value=typed)
    for path in task, tmp_path / "gone.blend", tmp_path / "gone.png", tmp_path / "temp":
        with pytest.raises(RuntimeError, match=path.name):
            ops.set_goal(filepath=str(path))
    ops.set_limit(distance="cd", value="")
    assert goal_in(task) == {"scene": "goal.blend"}

    bpy.context.scene.scenecheck.task_path = ""
    ops.set_goal(filepath=str(tmp_path / "goal.blend"))
    assert known().choice.goal.scene == str(tmp_path / "goal.blend")
