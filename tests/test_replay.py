import bpy
import pytest
from make_suite import HELPERS

import scenecheck
from scenecheck.batch.log_records import Step
from scenecheck.batch.logs import Log
from scenecheck.batch.replay import step_that_introduced
from scenecheck.evaluation import resolve_task

TASK = resolve_task({"objects": [{"name": "Crate"}, {"name": "Tin"}]})
CODE = {
    "crate": 'box("Crate", (1, 1, 1), (0, 0, 0), "Wood")',
    "tin": 'box("Tin", (1, 1, 1), (2, 0, 0), "Wood")',
    "flip": 'objects["Crate"].data.flip_normals()',
    "flip_tin": 'objects["Tin"].data.flip_normals()',
    "delete": 'objects.remove(objects["Crate"])',
    "hide_name": 'objects["Crate"].name = "Cube"',
    "name": 'objects["Cube"].name = "Crate"',
    "collide": 'objects["Tin"].location.x = 0.5',
    "clear": "bpy.data.batch_remove(list(objects))",
    "flip_and_raise": 'objects["Crate"].data.flip_normals(); 1 / 0',
    "exit": "raise SystemExit",
    "typo": "(",
    "idle": "pass",
}


@pytest.fixture(autouse=True)
def folders_restored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))


def blamed(story, real=None):
    """`real` made the scene that was judged, where that isn't what the log tells."""
    namespace = {}
    for code in HELPERS, *(CODE[word] for word in (real or story).split()):
        exec(code, namespace)
    report = scenecheck.evaluate(TASK)
    steps = [Step(n, CODE.get(word)) for n, word in enumerate(story.split(), 1)]
    return step_that_introduced(Log([Step(0, HELPERS), *steps], ""), TASK, report)


@pytest.mark.parametrize(
    ("story", "step"),
    [
        ("crate tin idle", None),
        ("crate flip tin idle", 2),
        ("crate tin collide idle", 3),
        ("crate tin flip flip idle flip idle", 6),
        ("crate tin collide flip", 4),
        ("crate tin flip_tin flip", 3),
        ("crate hide_name tin name flip hide_name name", 5),
        ("crate flip hide_name tin name", 2),
        ("tin idle", None),
        ("crate tin delete idle", 3),
        ("crate delete idle", 2),
        ("crate delete tin crate delete", 5),
        ("crate tin crate idle", 3),
        ("crate tin clear idle", 3),
    ],
)
def test_the_step_after_which_the_failure_stayed(story, step):
    assert blamed(story) == step


def test_steps_that_raise_or_hold_no_code_stop_nothing():
    assert blamed("crate typo exit look flip_and_raise tin", real="crate flip tin") == 5


@pytest.mark.parametrize("story", ["crate tin", "crate tin flip_tin", "crate flip", "typo"])
def test_a_replay_that_ends_elsewhere_blames_no_step(story):
    assert blamed(story, real="crate flip tin") is None


def test_steps_that_need_the_default_cube_get_it():
    codes = HELPERS, 'objects["Cube"].name = "Crate"', CODE["flip"], CODE["tin"]
    blamed("crate flip tin")
    steps = [Step(n, code) for n, code in enumerate(codes)]
    assert step_that_introduced(Log(steps, ""), TASK, scenecheck.evaluate(TASK)) == 2


def test_it_starts_from_a_clean_scene():
    assert blamed("crate tin flip") == 3
    assert sorted(bpy.data.objects.keys()) == ["Crate", "Tin"]
