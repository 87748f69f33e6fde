"""`scenecheck suite` from end to end, on real workers."""

import csv
import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import bpy
import psutil
import pytest
from worker_jobs import assert_all_end, eventually, recorded

from scenecheck.batch.runs import ROW_KEYS, RUN_COLUMNS, read_rows, read_run
from scenecheck.batch.worker import Worker
from scenecheck.cli.main import main
from scenecheck.common.store import file_digest

pytestmark = pytest.mark.slow

CUBE = "import bpy\nbpy.ops.mesh.primitive_cube_add(location=(0, 0, 1))\n"
HANG = "import time\ntime.sleep(600)"


def prepare(folder, scripts, others=()):
    """Each task asks for one cube. Gives the command's arguments."""
    outputs = folder / "outputs"
    outputs.mkdir(exist_ok=True)
    for name, code in scripts.items():
        (outputs / f"{name}.py").write_text(code)
    tasks = [{"task_id": name, "objects": [{"name": "Cube"}]} for name in (*scripts, *others)]
    (folder / "tasks.json").write_text(json.dumps(tasks))
    paths = folder / "tasks.json", outputs, "--out", folder / "run"
    return ["suite", *map(str, paths), "--run-scripts"]


def verdicts(folder):
    return {row["task_id"]: row["failure_type"] for row in read_rows(folder / "run")}


def save_textured_cube(path):
    bpy.ops.mesh.primitive_cube_add(location=(0, 0, 1))
    image = bpy.data.images.new("Bumps", 1, 1)
    image.source, image.filepath = "FILE", "//bumps.png"
    bumps = bpy.context.object.modifiers.new("Bumps", "DISPLACE")
    bumps.texture, bumps.strength = bpy.data.textures.new("Bumps", "IMAGE"), 0
    bumps.texture.image = image
    bpy.ops.wm.save_as_mainfile(filepath=str(path), relative_remap=False)


def test_every_task_gets_its_row_and_a_second_run_does_only_what_changed(tmp_path, monkeypatch):
    scripts = {
        "spoiler": f"{CUBE}import sys\nbpy.ops.mesh = None\nsys.exit()",
        "good": f"if __name__ == '__main__':\n    exec({CUBE!r})\nbpy.ops.wm.quit_blender()",
        "raises": f"{CUBE}bpy.context.object.data.flip_normals()\nbpy.nothing",
        "syntax": "\n\nif",
        "crash": "import os\nos.abort()",
        "replayed": f"{CUBE}bpy.context.object.data.flip_normals()",
        "replay-dies": "",
        "world": f"{CUBE}bpy.data.collections['Collection'], bpy.context.scene.world.color",
        "default": f"import bpy\nbpy.data.objects.remove(bpy.data.objects['Cube'])\n{CUBE}",
        "writes": f"{CUBE}open(__file__ + '.out', 'w')",
    }
    arguments = [*prepare(tmp_path, scripts, ["junk", "absent", "textured"]), "--jobs", "1"]
    outputs, run = tmp_path / "outputs", tmp_path / "run"
    (outputs / "junk.blend").write_text("junk")
    save_textured_cube(outputs / "textured.blend")
    flip = "bpy.context.object.data.flip_normals()"
    for name, codes in ("replayed", [CUBE, flip, "pass"]), ("replay-dies", [scripts["crash"]]):
        steps = (json.dumps({"step": n, "code": code}) for n, code in enumerate(codes, 1))
        (outputs / f"{name}.jsonl").write_text("\n".join(steps))
    (outputs / "good.jsonl").write_text('{"step": 4, "error": "KeyError: 1"}')

    assert main(arguments) == 1
    expected = {
        "spoiler": None,
        "good": None,
        "raises": "script_error",
        "syntax": "script_error",
        "crash": "crash",
        "replayed": "bad_geometry",
        "replay-dies": "no_output",
        "world": None,
        "default": None,
        "writes": None,
        "junk": "unreadable",
        "absent": "no_output",
        "textured": "missing_dependency",
    }
    assert verdicts(tmp_path) == expected
    rows = {row["task_id"]: row for row in read_rows(run)}
    assert rows["raises"]["note"].startswith("raises.py, line 4: AttributeError")
    assert rows["raises"]["note"].endswith("Also: bad_geometry (1)")
    assert rows["syntax"]["note"].startswith("syntax.py, line 3: SyntaxError")
    assert rows["replayed"]["first_error_step"] == 2
    assert rows["good"]["note"] == "Step 4 raised, but the output passed"
    assert rows["world"]["note"] is None and "default cube" in rows["default"]["note"]
    assert "could not be replayed" in rows["replay-dies"]["note"]
    assert tuple(rows["good"]) == ROW_KEYS and rows["good"]["elapsed_sec"] is None
    assert rows["good"]["hashes"]["output"] == file_digest(outputs / "good.py")
    assert read_run(run)["versions"]["bpy"].startswith("{}.{}".format(*bpy.app.version))
    table = list(csv.DictReader((run / "runs.csv").read_text("utf-8-sig").splitlines()))
    assert tuple(table[0]) == RUN_COLUMNS and [row["task_id"] for row in table] == list(expected)
    failures = csv.DictReader((run / "failures.csv").read_text("utf-8-sig").splitlines())
    listed = {(row["task_id"], row["failure_type"]) for row in failures}
    assert listed >= {pair for pair in expected.items() if pair[1]}
    assert ElementTree.parse(run / "junit.xml").getroot().get("failures") == "8"

    ran, real = [], Worker.run
    monkeypatch.setattr(Worker, "run", lambda *call: ran.append(call[2]) or real(*call))
    os.utime(outputs / "good.py")
    (outputs / "writes.py.out").write_text("not an input")
    main(arguments)
    assert (ran, read_rows(run)) == ([], list(rows.values()))
    (outputs / "bumps.png").touch()
    (outputs / "syntax.py").write_text(CUBE)
    main(arguments)
    assert verdicts(tmp_path) == expected | {"textured": None, "syntax": None}
    assert len(ran) == 2


def test_previews_and_tiers_from_the_scene(tmp_path):
    renders = f"{CUBE}bpy.ops.render.render(write_still=True)"  # with no camera, a real one raises
    arguments = prepare(tmp_path, {"one": renders, "two": f"{CUBE}bpy.ops.object.light_add()"})
    (tmp_path / "tasks.json").write_text('{"task_id": "one"}\n{"task_id": "two"}')
    assert main([*arguments, "--render", "--tier", "L1", "--jobs", "1"]) == 0
    (row,) = read_rows(tmp_path / "run")
    assert (row["task_id"], row["tier"], row["tier_source"]) == ("one", "L1_single", "scene")
    assert row["render_path"] == "previews/one.png"
    assert (tmp_path / "run" / row["render_path"]).read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_no_process_and_resumes(tmp_path, stop):
    runs, pids = tmp_path / "runs", tmp_path / "pids"
    scripts = {
        "first": f"{CUBE}open({str(runs)!r}, 'a').write('x')",
        "stuck": f"import sys\nsys.path.append({str(Path(__file__).parent)!r})\n"
        f"import worker_jobs\nworker_jobs.child({str(pids)!r})\n{HANG}",
    }
    arguments = [*prepare(tmp_path, scripts), "--jobs", "1"]
    process = psutil.Popen(
        [sys.executable, "-m", "scenecheck", *arguments],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        eventually(lambda: pids.exists() and any((tmp_path / "run/.resume").glob("*.json")))
        family = [child.pid for child in process.children(recursive=True)]
    finally:
        process.send_signal(stop)
    said = process.communicate()[1].decode()
    assert_all_end([*family, *recorded(pids)])
    assert "Traceback" not in said
    if stop == signal.SIGINT:
        assert process.returncode == 130 and "the same command resumes" in said
    else:
        (tmp_path / "outputs/stuck.py").write_text(CUBE)
        assert main(arguments) == 0
        assert runs.read_text() == "x"


def test_the_same_verdicts_on_a_cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    scripts = {"good": CUBE, "hang": HANG, "crash": "import os\nos.abort()", "raises": "1 / 0"}
    arguments = prepare(tmp_path, scripts)
    contact, dask = tmp_path / "scheduler.json", [sys.executable, "-m", "dask"]
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    shared += ["--scheduler-file", str(contact)]
    two = ["--nworkers", "2", "--nthreads", "1", "--local-directory", str(tmp_path)]
    commands = [*dask, "scheduler", "--port", "0", *shared], [*dask, "worker", *two, *shared]
    cluster = [psutil.Popen(command, stderr=subprocess.DEVNULL) for command in commands]
    try:
        eventually(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=90)
        before = set(cluster[1].children(recursive=True))
        assert main([*arguments, "--scheduler", address, "--timeout", "3"]) == 1
        assert set(cluster[1].children(recursive=True)) == before
    finally:
        for process in [*cluster[1].children(recursive=True), *cluster]:
            process.kill()
    expected = {"good": None, "hang": "timeout", "crash": "crash", "raises": "script_error"}
    assert verdicts(tmp_path) == expected
