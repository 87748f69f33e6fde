import os
import sys

import bpy
import pytest
from worker_jobs import act, assert_all_end, recorded

from scenecheck import SceneCheckError
from scenecheck.batch import inside, worker
from scenecheck.batch.workers import open_workers
from scenecheck.common.store import Store, digest

PID = "value = os.getpid()"
SPOIL = """
kept.append(1); os.environ["SPOILED"] = "1"; os.chdir("/")
bpy.app.handlers.load_post.append(bpy.app.handlers.persistent(lambda *_: None))
bpy.context.preferences.edit.undo_steps = 7
bpy.data.objects.new("Left", None)
open(bpy.utils.user_resource("CONFIG", create=True) + "/left", "w").close()
"""
LOOK = """value = (kept, os.environ.get("SPOILED"), os.getcwd(), len(bpy.app.handlers.load_post),
bpy.context.preferences.edit.undo_steps, bpy.data.objects.keys(),
os.listdir(bpy.utils.user_resource("CONFIG", create=True)))"""
RENDER = """
bpy.ops.wm.read_homefile(use_factory_startup=True)
cube, scene = bpy.data.objects["Cube"], bpy.context.scene
cube.modifiers.new("Smooth", "SUBSURF").levels = 6
faces = len(cube.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.polygons)
scene.render.engine, scene.cycles.samples, scene.render.resolution_percentage = "CYCLES", 2, 2
scene.render.filepath = os.environ["TMPDIR"] + "/render.png"
bpy.ops.render.render(write_still=True)
greys = bpy.data.images.load(scene.render.filepath).pixels[:][::4]
value = faces, max(greys) - min(greys) > 0.2
"""


@pytest.fixture(scope="module")
def workers():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SOME_KEY", "made up")
        patch.setenv("SOME_SETTING", "kept")
        with open_workers(1, hidden_variables=["SOME_KEY"]) as workers:
            yield workers


def run(workers, *jobs, **terms):
    outcomes = {o.job: o for o in workers.map(act, jobs, **terms)}
    return [outcomes[job] for job in jobs]


@pytest.mark.slow
class TestWorkers:
    def test_an_isolated_job_leaves_nothing_for_the_next(self, workers):
        jobs = LOOK, SPOIL, "sys.exit(3)", "os._exit(0)", "os.abort()", "sys.stdout.close()"
        before, *ended, after = run(workers, *jobs, f"{LOOK} # again", isolated=True)
        assert [o.failure for o in ended] == [None, "error", "crash", "crash", None]
        assert before.value == after.value
        assert after.value[0] == []

    def test_cycles_and_the_depsgraph_work_in_an_isolated_job(self, workers):
        (outcome,) = run(workers, RENDER, isolated=True, timeout=120)
        assert outcome.value == (6 * 4**6, True)

    def test_an_isolated_job_s_children_end_with_it(self, workers, tmp_path):
        run(workers, f"child({str(tmp_path / 'pids')!r})", isolated=True)
        assert_all_end(recorded(tmp_path / "pids"))

    def test_workers_stay_warm_quiet_and_without_hidden_variables(self, workers, capfd):
        look = "print('chatter', flush=True); value = dict(os.environ), bpy.app.version"
        first, looked = run(workers, PID, look)
        variables, version = looked.value
        assert run(workers, PID)[0].value == first.value != os.getpid()
        assert version == bpy.app.version
        assert "SOME_KEY" not in variables and variables["SOME_SETTING"] == "kept"
        assert variables["BLENDER_USER_RESOURCES"] != os.environ["BLENDER_USER_RESOURCES"]
        assert capfd.readouterr() == ("", "")

    def test_a_crash_that_an_earlier_job_caused_blames_nobody(self, workers):
        victim = "kept and os.abort(); value = 'fine'"
        outcomes = run(workers, "kept.append(1)", victim, "1 / 0")
        assert [(o.value, o.failure) for o in outcomes[:2]] == [(None, None), ("fine", None)]
        assert outcomes[2].detail == "ZeroDivisionError: division by zero"

    def test_a_hang_ends_with_its_children(self, workers, tmp_path):
        hang = f"child({str(tmp_path / 'pids')!r}); 9 ** 9 ** 9 ** 9"
        hung, later = run(workers, hang, "value = 1", timeout=1.5)
        assert (hung.failure, later.value) == ("timeout", 1)
        assert_all_end(recorded(tmp_path / "pids"))

    def test_a_worker_that_grows_is_replaced(self, workers, monkeypatch):
        monkeypatch.setattr(worker, "MOST_GROWTH", 50 * 2**20)
        grown, later = run(workers, f"kept.append(b'x' * 2**26); {PID}", PID)
        assert grown.value != later.value
        assert_all_end([grown.value])

    def test_isolation_without_fork(self, workers, monkeypatch):
        monkeypatch.setattr(inside, "CAN_FORK", False)
        left, later = run(workers, f"{SPOIL}\nos._exit(0)", LOOK, isolated=True)
        assert (left.failure, left.detail) == ("crash", "Blender ended with exit code 0")
        assert later.value[:2] == ([], None)


def test_a_cluster_needs_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "scenecheck.batch.cluster", raising=False)
    with pytest.raises(SceneCheckError, match=r"install ..\[cluster\]"):
        open_workers(scheduler="tcp://127.0.0.1:1")


def test_a_stored_value_lasts_while_its_files_do(tmp_path):
    texture, absent, key = tmp_path / "wood.png", tmp_path / "stone.png", digest("job")
    texture.write_text("one")
    Store(tmp_path).put(key, {"a": 1}, [texture, absent])
    texture.write_text("one")
    assert Store(tmp_path).get(key) == {"a": 1}
    texture.write_text("two")
    assert Store(tmp_path).get(key) is None
    texture.write_text("one")
    absent.touch()
    assert Store(tmp_path).get(key) is None


def test_a_damaged_entry_is_no_value(tmp_path):
    store = Store(tmp_path)
    store.put("key", [1, 2, 3])
    (entry,) = tmp_path.rglob("key.json")
    entry.write_bytes(entry.read_bytes()[:9])
    assert store.get("key") is None
