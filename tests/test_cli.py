import csv
import json
import os
import subprocess
import sys
from contextlib import redirect_stdout

import bpy
import pytest
from scenes import add, block, cuboid, opened

from scenecheck import evaluation
from scenecheck.cli.main import main

CRATE = {"task_id": "crate", "objects": [{"name": "Crate", "dimensions": [1, 1, 1]}]}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, empty_scene):
    """Holds good.blend, bad.blend and task.json, and is the current folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    crate = block("Crate", at=(0, 0, 0.5))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "good.blend"))
    bpy.data.objects.remove(crate)
    add("Crate", opened(cuboid((2, 1, 1))), at=(0, 0, 0.5))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "bad.blend"))
    (tmp_path / "task.json").write_text(json.dumps(CRATE))
    return tmp_path


@pytest.fixture
def check(capfd):
    def call(line, **settings):
        capfd.readouterr()
        with redirect_stdout(sys.__stdout__):  # pytest's own stream would bypass the descriptor
            return main(["check", *line.split()], **settings), *capfd.readouterr()

    return call


def program(line, *python_options, **settings):
    command = [sys.executable, *python_options, "-m", "scenecheck", *line.split()]
    return subprocess.run(command, capture_output=True, encoding="utf-8", **settings)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_pass(check):
    code, out, err = check("good.blend --task task.json")
    assert (code, err) == (0, "")
    assert out.startswith("PASS: 0 errors, 0 warnings\nTask crate, tier L1_single")


def test_a_failure_with_both_exports(check, folder):
    code, out, err = check("bad.blend --task task.json --csv f.csv --json f.json")
    assert (code, err) == (1, "") and "FAIL (bad_geometry): 2 errors" in out
    rows = list(csv.DictReader((folder / "f.csv").read_text("utf-8-sig").splitlines()))
    assert [row["check"] for row in rows] == ["manifold", "dimensions"]
    assert json.loads((folder / "f.json").read_bytes())["failure_type"] == "bad_geometry"


def test_without_a_task_the_task_free_checks_run(check):
    code, out, _ = check("bad.blend")
    assert code == 1 and "manifold" in out and "dimensions" not in out


def test_a_task_from_a_list_and_info_rows(check, folder):
    lenient = CRATE | {"task_id": "lenient", "checks": {"manifold": "info", "dimensions": "off"}}
    (folder / "set.json").write_text(json.dumps([CRATE, lenient]))
    assert check("bad.blend --task set.json")[0] == 2
    for option in "", "--info":
        code, out, _ = check(f"bad.blend --task set.json --task-id lenient --csv f.csv {option}")
        assert code == 0
        assert (
            ("manifold" in out) == (b"manifold" in (folder / "f.csv").read_bytes()) == bool(option)
        )


def test_inside_blender_the_open_file_is_checked_and_protected(check):
    assert check("--task task.json", inside_blender=True)[0] == 1
    assert "same file as the scene" in check("--csv bad.blend", inside_blender=True)[2]
    assert check("good.blend --task task.json", inside_blender=True)[0] == 0
    bpy.ops.wm.read_homefile(use_empty=True)
    assert check("", inside_blender=True)[0] == 2


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "name the scene"),
        ("gone.blend", "No such file"),
        ("junk.blend --csv old.csv", "not a .blend file"),
        ("junk.glb --json new.json", "glTF"),
        ("task.json", ".blend"),
        ("good.blend --task gone.json", "No such file"),
        ("good.blend --task=", "--task is empty"),
        ("good.blend --task junk.glb --csv old.csv", "line 1, column 1"),
        ("good.blend --task task.json --task-id crates", "try crate"),
        ("good.blend --task-id crate", "needs --task"),
        ("good.blend --colour", "--colour"),
        ("good.blend --json new.json --csv gone/f.csv", "no folder gone"),
        ("good.blend --csv .", "is a folder"),
        ("good.blend --csv=", "path is empty"),
        ("good.blend --csv ./good.blend", "same file as the scene"),
        ("good.blend --csv bad.blend", "scene file"),
        ("good.blend --task task.json --json link.json", "same file as the task"),
        ("good.blend --csv out --json out", "same file as --csv"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(check, folder, line, words):
    for name in "junk.blend", "junk.glb", "old.csv":
        (folder / name).write_text("nothing of use")
    os.link(folder / "task.json", folder / "link.json")
    before = contents(folder)
    code, out, err = check(line)
    assert (code, out, err.count("\n")) == (2, "", 1) and words in err
    assert contents(folder) == before


def test_a_fault_of_ours_is_not_taken_for_a_failed_scene(check, monkeypatch):
    monkeypatch.setattr(evaluation.Evaluation, "run", lambda self: 1 / 0)
    code, _, err = check("good.blend")
    assert code == 2 and "ZeroDivisionError" in err and "Traceback" not in err
    assert "Traceback" in check("good.blend --verbose")[2]


def test_help_and_a_mistyped_command(capfd):
    assert [main(["--help"]), main(["check", "--help"]), main([]), main(["chek"])] == [0, 0, 2, 2]
    out, err = capfd.readouterr()
    assert "--task-id" in out and '"scenecheck check"' in err


def test_a_bad_task_is_refused_before_blender_loads(folder):
    (folder / "task.json").write_text('{"objets": []}')
    result = program("check good.blend --task task.json", "-X", "importtime")
    modules = [line.rpartition("|")[2].strip() for line in result.stderr.splitlines()]
    assert result.returncode == 2 and "jsonschema" in modules and "bpy" not in modules


@pytest.mark.skipif(sys.platform == "win32", reason="no /dev/stdout")
def test_the_program_prints_only_its_result_and_leaves_the_users_blender_alone(folder):
    bpy.ops.export_scene.gltf(filepath=str(folder / "bad.glb"))
    (own := folder / "own").mkdir()
    environment = os.environ | {"BLENDER_USER_RESOURCES": str(own), "TMPDIR": str(own)}
    result = program("check bad.glb --json /dev/stdout", env=environment)
    assert (result.returncode, result.stderr) == (1, "")
    assert json.loads(result.stdout)["status"] == "fail"
    assert os.listdir(own) == []


@pytest.mark.skipif(sys.platform != "linux", reason="only there is the command watched")
def test_a_crash_of_blender_gets_one_line_and_leaves_nothing(folder):
    (own := folder / "own").mkdir()
    crash = "import os, tempfile; from scenecheck.cli import check, main; "
    crash += "check.run = lambda _: (tempfile.mkdtemp(), os.abort()); main.run()"
    command = [sys.executable, "-c", crash, "check", "good.blend"]
    environment = os.environ | {"TMPDIR": str(own)}
    result = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert (result.returncode, result.stderr.count("\n"), os.listdir(own)) == (2, 1, [])
    assert "Blender crashed" in result.stderr
