"""A task's goal, from its JSON to the findings."""

import json
from pathlib import Path

import bpy
import psutil
import pytest
from goal_scenes import inventory, room, save
from scenes import block

import scenecheck
from scenecheck import SceneCheckError
from scenecheck.batch.runs import read_rows
from scenecheck.checks import CHECKS
from scenecheck.cli.main import main
from scenecheck.common.text import Text
from scenecheck.compare.background import located
from scenecheck.compare.distances import ObjectDistance
from scenecheck.compare.images import read_image
from scenecheck.compare.rendering import read_views, render_views
from scenecheck.compare.result import Comparison, ViewDistance
from scenecheck.evaluation import Evaluation, resolve_task
from scenecheck.task.loading import tasks_from_text

EXACT = {"pl": 0, "cd": 0}


def task_with(**goal):
    return {"goal": {"clip_model": "./no-model", **goal}}


def of_goal(report):
    return [finding for finding in report.findings if finding.check == "goal"]


def judged(limits, compare, **task):
    task = resolve_task(task_with(scene="goal.blend", limits=limits) | task)
    return Evaluation(task, compare=compare).run()


@pytest.fixture
def found():
    block("Crate")
    views = [
        ViewDistance("render1", "goal", "current", pl=0.01),
        ViewDistance("render2", "goal", "current", pl=0.2, hidden=True),
    ]
    objects = [("Crate", "Crate", 2.0), (None, "Vase", 0.01), ("Floor", "Floor", 0.001)]
    objects = [ObjectDistance(*each) for each in objects]
    return Comparison(views, 0.5, objects, reasons={"n_clip": Text("no model")})


def test_a_distance_at_its_limit_passes_and_one_over_it_names_what_is_off(found):
    assert judged({"pl": 0.2, "cd": 0.5}, found).status == "pass"
    report = judged({"pl": 0.1, "cd": 0.49999}, found)
    shape, unseen = of_goal(report)
    assert report.failure_type == "goal_mismatch" and report.to_dict()["goal"]["pl"] == 0.01
    assert shape.message == (
        "Chamfer distance is 0.5, over its limit of 0.49999. Most off: Crate, Vase (missing)"
    )
    assert (shape.targets, shape.expected, shape.actual) == (("Crate",), {"max": 0.49999}, 0.5)
    assert (unseen.other, unseen.actual) == ("hidden_pl", 0.2)


def test_a_limit_that_can_t_be_measured_is_one_error_that_says_why(found):
    (finding,) = of_goal(judged({"n_clip": 0.5}, found))
    assert finding.severity == "error" and finding.message.endswith("measured: no model")


def test_a_goal_with_no_limits_warns(found):
    assert [finding.severity for finding in of_goal(judged({}, found))] == ["warning"]


def test_a_scene_that_was_not_compared_does_not_pass():
    block("Crate")
    report = judged(EXACT, False)
    assert report.status == "fail" and [f.cause for f in of_goal(report)] == ["not_compared"]
    assert "goal" not in report.to_dict()
    assert judged(EXACT, True, checks={"goal": "off"}).status == "pass"


@pytest.mark.parametrize("typed", ["goals/a.blend", "//goals/a.blend", ' "goals\\a.blend"'])
def test_paths_start_at_the_task_file_or_for_a_text_at_the_blend(tmp_path, typed):
    text = json.dumps({"goal": {"scene": typed}})
    (tmp_path / "task.json").write_text(text)
    assert resolve_task(tmp_path / "task.json").goal.scene == str(tmp_path / "goals/a.blend")
    (task,) = tasks_from_text(text, "Text", CHECKS)
    assert "isn't saved yet" in of_goal(scenecheck.evaluate(task))[0].message
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    assert located(task.goal).scene == str(tmp_path / "goals/a.blend")


@pytest.mark.parametrize(
    ("goal", "cause"),
    [
        ({}, 'either "scene" or "images"'),
        ({"scene": "a", "images": "b"}, 'either "scene" or "images"'),
        ({"scene": "a", "limits": {"clip": 1}}, '"n_clip"'),
        ({"scene": "a", "limits": {"pl": -1}}, "negative"),
        ({"scene": "a", "resolution": [64, 10**6]}, "8,192"),
        ({"scene": "a", "samples": 0}, "goal.samples"),
        ({"images": "a", "resolution": 64}, "images set the resolution"),
        ({"images": []}, "goal.images"),
    ],
)
def test_a_wrong_goal_names_its_cause(goal, cause):
    with pytest.raises(SceneCheckError, match=cause):
        resolve_task({"goal": goal})


@pytest.mark.slow
def test_the_open_scene_is_compared_as_it_stands_and_left_so(tmp_path):
    room()
    script = bpy.data.texts.new("embedded.py")
    script.write(f"open({str(tmp_path / 'ran')!r}, 'w')")
    script.use_module = True
    task = resolve_task(task_with(scene=save(tmp_path / "goal.blend"), limits=EXACT))
    crate = bpy.context.view_layer.objects.active = bpy.data.objects["Crate"]
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.transform.translate(value=(1, 0, 0))
    before, evaluation = inventory(), Evaluation(task)
    findings = of_goal(evaluation.run())
    assert inventory() == before and crate.mode == "EDIT" and not (tmp_path / "ran").exists()
    assert [(f.cause, f.targets) for f in findings] == [("cd", ("Crate",)), ("pl", ("Crate",))]
    view = evaluation.comparison.views[0]
    goal, current = read_image(view.goal).astype(int), read_image(view.current)
    assert (read_image(view.difference) == abs(goal - current)).all()


@pytest.mark.slow
def test_goal_images_are_met_by_paint_that_is_not_saved(tmp_path):
    scene = room()
    paint = bpy.data.images.new("Paint", 2, 2)
    paint.pixels = [1, 0, 0, 1] * 4
    scene.world = bpy.data.worlds.new("Sky")
    if not scene.world.node_tree:
        scene.world.use_nodes = True
    tree = scene.world.node_tree
    sky = tree.nodes.new("ShaderNodeTexEnvironment")
    sky.image = paint
    tree.links.new(sky.outputs[0], tree.nodes["Background"].inputs[0])
    render_views(read_views(), tmp_path / "goal")
    cameras = save(tmp_path / "cameras.blend")
    scene.camera.location.z = 40
    task = task_with(images=str(tmp_path / "goal"), cameras=cameras, limits=EXACT)
    report = scenecheck.evaluate(task)
    assert report.goal["pl"] == 0 and paint.is_dirty
    assert [finding.cause for finding in of_goal(report)] == ["unmeasured"]


@pytest.mark.slow
def test_a_comparison_can_be_abandoned(tmp_path):
    room()
    task = task_with(scene=save(tmp_path / "goal.blend"), samples=60_000, resolution=2000)
    others = set(psutil.Process().children())
    steps = Evaluation(resolve_task(task)).steps()
    assert next(step for step in steps if step.waiting).share < 1
    (child,) = set(psutil.Process().children()) - others
    folder = Path(child.cmdline()[-1])
    steps.close()
    assert not child.is_running() and not folder.exists()


@pytest.mark.slow
def test_a_suite_judges_again_when_the_goal_s_file_changes(tmp_path):
    room()
    (tmp_path / "outputs").mkdir()
    save(tmp_path / "outputs/room.blend")
    task = {"task_id": "room", **task_with(scene="goal.blend", limits=EXACT)}
    (tmp_path / "tasks.json").write_text(json.dumps(task))

    def row():
        paths = tmp_path / "tasks.json", tmp_path / "outputs", "--out", tmp_path / "run"
        main(["suite", *map(str, paths), "--jobs", "1"])
        return read_rows(tmp_path / "run")[0]

    save(tmp_path / "goal.blend")
    assert (passed := row())["status"] == "pass" and passed["goal"]["cd"] == 0
    (tmp_path / "goal.blend").write_text("junk")
    assert (failed := row())["failure_type"] == "goal_mismatch"
    assert "not a .blend file" in failed["note"]
