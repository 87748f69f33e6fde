import json
import subprocess
import sys
from pathlib import Path

import bpy
import pytest
from scenes import block

from scenecheck.cli.main import main


def task(task_id, objects, materials=1, lights=0):
    meshes = [{"type": "MESH", "materials": [f"M{i % materials}"]} for i in range(objects)]
    return {"task_id": task_id, "objects": meshes + [{"type": "LIGHT"}] * lights}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tiered(tasks, options=""):
    Path("in.json").write_text(json.dumps(tasks))
    assert main(f"tier in.json --out out.json {options}".split()) == 0
    return json.loads(Path("out.json").read_text())


def levels(tasks, options=""):
    return " ".join(each["tier"].split("_")[0] for each in tiered(tasks, options))


def test_each_border(capfd):
    sizes = [(1,), (2,), (1, 1, 1), (6, 6, 2), (9,), (7, 7), (1, 1, 3)]
    tasks = [task(str(size), *size) for size in sizes] + [{"prompt": "A cup"}]
    assert levels(tasks) == "L1 L2 L2 L2 L3 L3 L3 unknown"
    out = capfd.readouterr().out
    assert "L2_composite  3  objects <= 8, materials <= 6, lights <= 2" in out
    assert "unknown       1" in out and "8 tasks" in out
    assert levels(tasks, "--l1-objects 2 --l2-lights 3") == "L1 L1 L2 L2 L3 L3 L2 unknown"


def test_a_parent_lifts_only_when_asked():
    tasks = [{"objects": [{"name": "Table"}, {"name": "Cup", "parent": "Table"}]}]
    assert (levels(tasks), levels(tasks, "--parent-lifts-to-l3")) == ("L2", "L3")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_nothing_else_changes_in_place(encoding):
    text = (
        '{"task_id":"a",NEW"prompt":"caf\\u00e9 杯","meta":{"x":1.50}}\r\n\r\n'
        '{ "task_id": "b", "objects": [ {"type": "mesh"} ], "tier": "OLD" }\r\n'
    )
    Path("t.jsonl").write_bytes(text.replace("NEW", "").encode(encoding))
    expected = text.replace("NEW", '"tier": "unknown",').replace("OLD", "L1_single")
    for _ in range(2):
        assert main(["tier", "t.jsonl", "--out", "t.jsonl"]) == 0
        assert Path("t.jsonl").read_bytes() == expected.encode(encoding)


def test_an_id_taken_from_the_file_name_survives_a_new_name():
    assert [each["task_id"] for each in tiered([{"prompt": "a"}, {}])] == ["in-1", "in-2"]


def test_with_no_out_it_prints_the_list_and_never_loads_blender():
    Path("in.json").write_text(text := json.dumps([task("a", 1)]))
    program = "import sys; sys.modules['bpy'] = None; from scenecheck.cli.main import run; run()"
    command = [sys.executable, "-c", program, "tier", "in.json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and "L1_single     1" in done.stderr
    assert json.loads(done.stdout) == [task("a", 1) | {"tier": "L1_single"}]
    assert Path("in.json").read_text() == text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("in.json --l1-objects 9", "--l1-objects (9) is more than --l2-objects (8)"),
        ("in.json --l2-lights -1", "a whole number, 0 or more"),
        ("in.json --l2-lights 1.5", "a whole number, 0 or more"),
        ("in.json", 'an earlier task has the id "a"'),
        ("gone.json", "Can't read gone.json"),
    ],
)
def test_refusals_write_nothing(options, cause, capfd):
    Path("in.json").write_text(json.dumps([task("a", 1)] * 2))
    assert main(f"tier {options} --out out.json".split()) == 2
    assert cause in capfd.readouterr().err and not Path("out.json").exists()


def test_check_takes_the_same_thresholds(tmp_path):
    block("A", at=(0, 0, 0.5))
    block("B", at=(2, 0, 0.5))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "two.blend"))
    assert main(["check", "two.blend", "--json", "r.json", "--l1-objects", "2"]) == 0
    report = json.loads(Path("r.json").read_text())
    assert (report["tier"], report["tier_thresholds"]["l1"]["objects"]) == ("L1_single", 2)
