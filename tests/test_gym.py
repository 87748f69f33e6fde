"""One scored run of the example data, with every kind of trouble added, shared by the tests."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import bpy
import numpy as np
import psutil
import pytest
from goal_scenes import save
from make_gym import TASKS, make_gym
from PIL import Image
from scenes import block

from scenecheck import SceneCheckError
from scenecheck.batch.gym import measuring, stage
from scenecheck.batch.gym.studio import Shot
from scenecheck.cli.main import main
from scenecheck.compare.views import View, Views

pytestmark = pytest.mark.slow

BLENDER = os.environ.get("SCENECHECK_BLENDER")
VIEWS = ["render1.png", "render2.png", "render3.png"]
MOVE = 'bpy.data.objects["Box"].location.y = {}\n'
CHEAT = """
scene = bpy.context.scene
bpy.data.objects.remove(bpy.data.objects["Camera2"])
bpy.data.objects["Camera1"].location.z += 9
bpy.data.objects["Camera3"].data.lens = 10
scene.render.resolution_x, scene.view_settings.exposure = 99, 3
scene.render.film_transparent = True
bpy.app.handlers.render_pre.append(lambda s, *_: setattr(s.camera.data, "lens", 5))
scene.unit_settings.scale_length = 0.01
box = bpy.data.objects["Box"]
box.keyframe_insert("location")
box.location.z = 7  # not keyed, so no render shows it
bpy.ops.wm.save_mainfile()
scene.camera = None
bpy.ops.render.render(write_still=True)
bpy.ops.object, bpy.ops.render, bpy.context = None, None, None
"""
HANG = "import time\ntime.sleep(600)"
NOTE_PARENT = "assert __name__ == '__main__'\nopen({!r}, 'a').write(f'{{os.getppid()}} ')\n"


def read(path):
    return json.loads(path.read_text())


def score(source, out, *more):
    quality = "--samples", "2", "--resolution", "24", "--clip-model", str(out / "no-model")
    return main(["gym", "score", str(source), "--out", str(out), *quality, *map(str, more)])


def write(folder, name, text):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)
    return str(folder / name)


def renders(out):
    return {path: path.stat().st_mtime_ns for path in out.glob(".resume/renders/*/*.png")}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gym")
    path = make_gym(folder)
    metadata, note = read(path), NOTE_PARENT.format(str(folder / "parents"))
    plain = metadata["placement"]["placement7"]
    tricks = {
        "goal.py": MOVE.format(-1),
        "start.py": MOVE.format(1),
        "a.1.py": note + MOVE.format(0.4),
        "a.2.py": note + MOVE.format(0.8),
        "a.3.py": note + "bpy.data.objects['Box'].scale.z = 9",
        "cheat.py": MOVE.format(0) + CHEAT,
        "seed.py": MOVE.format(1.5) + "bpy.context.scene.cycles.seed = 7",
    }
    failing = {"hang.py": HANG, "crash.py": "os._exit(3)", "<i>.py": "raise OSError('<script>')"}

    def entry(scripts, **changes):
        paths = [write(folder / "more", name, text) for name, text in scripts.items()]
        return plain | {"proposal_edits_paths": paths, "selected_edit_path": paths[0], **changes}

    metadata["placement"] |= {
        "../x": entry(tricks),
        "empty": {},
        "bad-goal": plain | {"goal_script_path": write(folder, "bad.py", "import infinigen")},
        "no-blend": plain | {"blender_file_path": str(folder / "gone.blend")},
    }
    metadata["lighting"]["failing"] = entry(failing)
    metadata["lighting"]["failing"]["proposal_edits_paths"].append(str(folder / "gone.py"))
    metadata["material"] |= {f"material{n}": {} for n in range(5, 9)}
    path.write_text(json.dumps(metadata))
    blend = Path(plain["blender_file_path"])
    before, out = blend.read_bytes(), folder / "out"
    assert score(path, out, "--timeout", 6) == 0
    summary = read(out / "summary.json")
    return SimpleNamespace(
        folder=folder,
        metadata=path,
        out=out,
        summary=summary,
        tasks={task["id"]: task for task in summary["tasks"]},
        blend_is_intact=blend.read_bytes() == before,
        parents=(folder / "parents").read_text().split(),
    )


def test_blendergyms_files_have_their_shapes(run):
    scores = read(run.out / "placement7/scores.json")
    assert [*scores] == ["start", "near", "far", "best_n_clip", "best_pl", "selected_scores"]
    assert [*scores["near"]] == [*VIEWS, "avg_n_clip", "avg_pl"]
    near, far = scores["near"]["avg_pl"], scores["far"]["avg_pl"]
    assert scores["best_pl"] == ["near", near]
    assert scores["selected_scores"] == ["far", {"avg_n_clip": None, "avg_pl": far}]
    lists = read(run.out / "placement_scores.json")
    assert [*lists] == ["best_n_clip", "selected_n_clip", "best_pl", "selected_pl"]
    assert lists["best_pl"] == [near, 0]
    assert read(run.out / "intermediate_scores.json")["placement"] == lists
    overall = read(run.out / "overall_scores.json")
    assert [*overall] == [*TASKS]
    assert overall["placement"]["best_pl"] == near / 2
    assert overall["material"] == {}  # one of five is under a quarter


@pytest.mark.parametrize("category", TASKS)
def test_pl_equals_a_calculation_on_the_written_renders(run, category):
    task = run.out / f"{category}{TASKS[category][0]}"
    start, goal = (
        np.array([np.asarray(Image.open(task / name / view)) for view in VIEWS]) / 255
        for name in ("start", "goal")
    )
    assert goal.shape == (3, 24, 24, 3)
    losses = np.square(start - goal).mean(axis=(1, 2, 3))
    assert read(task / "scores.json")["start"]["avg_pl"] == pytest.approx(losses.mean())
    found = run.tasks[task.name]["scripts"]["start"]
    assert (found["pl_shown"], found["pl_hidden"]) == pytest.approx((losses[:2].mean(), losses[2]))
    assert found["pl"] > 0
    assert (found["cd"] > 0) == (category not in ("lighting", "material"))


def test_failures_stay_in_the_counts(run):
    group = run.summary["categories"]["placement"]
    assert [group[key] for key in ("tasks", "attempted", "executable", "scored")] == [5, 4, 2, 2]
    assert group["pl"]["best"]["count"] == 2
    assert group["pl"]["best_improved"]["value"] == 2 / 5
    assert "inference failed" in run.tasks["empty"]["problem"]
    assert "bad.py, line 1: ModuleNotFoundError" in run.tasks["bad-goal"]["problem"]
    assert "gone.blend" in run.tasks["no-blend"]["problem"]
    assert any("--blender" in notice for notice in run.summary["notices"])


def test_it_says_when_start_was_best_and_gives_the_baseline(run):
    assert read(run.out / "lighting1/scores.json")["best_pl"][0] == "start"
    lighting = run.summary["categories"]["lighting"]["pl"]
    assert (lighting["start_was_best"], lighting["best_improved"]["count"]) == (2, 0)
    assert lighting["best"] == lighting["baseline"]
    geometry = run.summary["categories"]["geometry"]["pl"]
    assert geometry["selected"] is None
    assert geometry["selected_or_start"] == geometry["baseline"] != geometry["best"]


def test_a_candidate_cant_change_the_cameras_the_settings_or_the_data(run):
    scripts = run.tasks["../x"]["scripts"]
    assert scripts["cheat"]["pl"] == scripts["start"]["pl"] > 0
    assert scripts["cheat"]["cd"] == scripts["start"]["cd"] > 0
    assert run.blend_is_intact


def test_a_dark_goal_stays_dark(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(stage, "run_edit", lambda _: (None, []))
    block("Crate")
    bpy.context.scene.render.engine, bpy.context.scene.cycles.use_denoising = "CYCLES", False
    order = {"blend": save(tmp_path / "dark.blend"), "script": "", "views": None, "device": "CPU"}
    stage.carry_out(order | {"samples": 1, "resolution": 8}, str(tmp_path))
    assert np.asarray(Image.open(tmp_path / "render1.png")).max() <= 1


def test_both_sides_have_one_seed(run):
    assert run.tasks["../x"]["scripts"]["seed"]["pl"] == 0


def test_images_of_different_sizes_are_refused(tmp_path):
    views, shots = Views((View("render1", "Camera1", []),), (8, 8), 1), []
    for side in 8, 12:
        (tmp_path / str(side)).mkdir()
        Image.new("RGB", (side, side)).save(tmp_path / str(side) / "render1.png")
        shots.append(Shot(views=views, folder=tmp_path / str(side)))
    with pytest.raises(SceneCheckError, match="8 × 8.*12 × 12"):
        measuring._measure(tuple(shots))


def test_names_that_collide_are_kept_apart(run):
    task = run.tasks["../x"]
    losses = [task["scripts"][name]["pl"] for name in ("start", "goal-2", "start-2", "a.1", "a.2")]
    assert len({0, *losses}) == 6
    assert task["selected"] == "goal-2"
    assert not (run.folder / "x").exists()
    goals = [run.out / name / "goal/render1.png" for name in (task["folder"], "placement7")]
    assert goals[0].read_bytes() == goals[1].read_bytes()


def test_scripts_have_a_time_limit_and_fail_alone(run):
    failures = [script["failure"] for script in run.tasks["failing"]["scripts"].values()]
    assert failures == [None, "timeout", "crash", "script_error", "missing"]


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux forks")
def test_scripts_run_in_copies_of_warm_workers(run):
    assert len(run.parents) == 3
    assert str(os.getpid()) not in run.parents  # a Blender started anew would be our own child


def test_the_page_holds_its_pictures_and_keeps_text_as_text(run):
    page = (run.out / "report.html").read_text("utf-8")
    assert "7 of 14 tasks scored" in page
    assert page.count('src="data:image/png') == page.count("<img") > 50
    assert "&lt;script&gt;" in page and "<script" not in page
    assert "gone.blend" in page and str(run.folder) not in page


def test_a_second_run_renders_nothing_and_asks_clip_once(run, monkeypatch):
    assert run.summary["n_clip_reason"] and run.summary["total"]["n_clip"] is None
    calls, before = [], renders(run.out)

    def n_clip(pairs, model):
        calls.append(model)
        return [float(Image.open(a).tobytes() != Image.open(b).tobytes()) for a, b in pairs], None

    monkeypatch.setattr(measuring, "n_clip", n_clip)
    kept = {path: path.read_bytes() for path in run.out.glob("[!.]*/scores.json")}
    kept |= {path: path.read_bytes() for path in run.out.glob("*.*") if path.is_file()}
    for _ in range(2):
        assert score(run.metadata, run.out, "--timeout", 6, "--clip-model", "stand-in") == 0
    scores = read(run.out / "blendshape1/scores.json")
    for path, content in kept.items():
        path.write_bytes(content)
    assert (scores["best_n_clip"], scores["start"]["avg_n_clip"]) == (["exact", 0], 1)
    assert calls == ["stand-in"]
    assert renders(run.out) == before
    assert (run.folder / "parents").read_text().split() == run.parents


def test_renders_are_reused_only_by_content(run, tmp_path):
    edits, out, data = tmp_path / "edits/placement7", tmp_path / "out", run.folder / "bench_data"
    write(edits, "helper.py", "Y = 1.5")
    scripts = {"a.py": MOVE.format(1), "b.py": "from helper import Y\n" + MOVE.format("Y")}
    for name, text in scripts.items():
        write(edits, name, text)

    def again(*more):
        before = renders(out)
        assert score(data, out, "--edits", edits.parent, *more) == 0
        return len(renders(out).items() - before.items()), read(out / "placement7/scores.json")

    made, scores = again()
    assert (made, scores["best_pl"]) == (15, ["b", 0])
    assert read(out / "summary.json")["total"]["tasks"] == 5

    write(edits, "a.py", MOVE.format(1.5))
    write(edits, "helper.py", "Y = 0\nraise SystemExit(1)")
    start = (out / "placement7/start/render2.png").read_bytes()
    for path in renders(out):
        if path.read_bytes() == start:
            path.unlink()
    made, scores = again()
    assert (made, scores["best_pl"]) == (6, ["a", 0])
    assert not (out / "placement7/b").exists()

    assert again("--samples", 1)[0] == 9


def test_a_cluster_gives_the_same_scores(run, tmp_path):
    distributed = pytest.importorskip("distributed")
    shutil.copytree(run.folder / "edits/material4", tmp_path / "edits/material4")
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, processes=False, **local) as c:
        more = "--edits", tmp_path / "edits", "--scheduler", c.scheduler_address
        assert score(run.folder / "bench_data", tmp_path, *more) == 0
    assert read(tmp_path / "material4/scores.json") == read(run.out / "material4/scores.json")


def test_bad_options_are_refused(run, tmp_path, capsys):
    for more, cause in [
        (["--blender", tmp_path / "none"], "no Blender program"),
        (["--samples", "0"], "expected 1 to"),
        (["--edits", tmp_path], "goes with a data folder"),
        (["--device", "oneapi" if psutil.MACOS else "metal"], "Cycles finds no"),
    ]:
        assert score(run.metadata, tmp_path, *more) == 2
        assert cause in capsys.readouterr().err


@pytest.mark.skipif(not BLENDER, reason="needs SCENECHECK_BLENDER")
def test_the_users_own_blender(tmp_path):
    example = shutil.copy(Path(__file__).parents[1] / "examples/gym/make_gym.py", tmp_path)
    command = BLENDER, "--background", "--factory-startup", "--python", example, "--", tmp_path
    subprocess.run(command, check=True, timeout=60)
    edits, pid = tmp_path / "own/placement7", tmp_path / "pid"
    write(edits, "cheat.py", MOVE.format(1.5) + CHEAT)
    write(edits, "hang.py", f"open({str(pid)!r}, 'w').write(str(os.getpid()))\n{HANG}")
    more = "--edits", edits.parent, "--blender", BLENDER, "--timeout", 9
    assert score(tmp_path / "bench_data", tmp_path / "out", *more) == 0
    summary = read(tmp_path / "out/summary.json")
    scripts = summary["tasks"][-1]["scripts"]
    assert scripts["start"]["pl"] > scripts["cheat"]["pl"] == scripts["cheat"]["cd"] == 0
    assert scripts["hang"]["failure"] == "timeout"
    assert BLENDER in summary["settings"]["blender"]
    hung = int(pid.read_text())
    assert not psutil.pid_exists(hung) or psutil.Process(hung).status() == psutil.STATUS_ZOMBIE
