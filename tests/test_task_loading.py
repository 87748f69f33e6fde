import codecs
import json
import math

import pytest

from scenecheck import SceneCheckError
from scenecheck.task.lengths import to_metres, to_ratio
from scenecheck.task.loading import LIMIT_MB, load_tasks, pick_task, tasks_from_text
from scenecheck.task.model import Range
from scenecheck.task.parsing import parse_task

CHECK_IDS = ("manifold", "scale")
TASK = {"prompt": "桌子 à thé", "objects": [{"name": "Table", "dimensions": [1.2, None, "75 cm"]}]}


def parsed(*entries, **task):
    return parse_task({"objects": list(entries), **task}, "task", CHECK_IDS)


def refusal(function, *arguments, **keywords):
    with pytest.raises(SceneCheckError) as error:
        function(*arguments, **keywords)
    return str(error.value)


@pytest.mark.parametrize(
    ("written", "metres"),
    [
        (75, 0.75),
        ("75", 0.75),
        ("75cm", 0.75),
        (" 750 MM ", 0.75),
        ("0,75 m", 0.75),
        ("0,750 m", 0.75),
        ("75\u00a0Centimetres", 0.75),
        ("７５ ｃｍ", 0.75),
        ("75厘米", 0.75),
        ("1e3 µm", 0.001),
        ("−.5 m", -0.5),
        ("5 ft 6 in", 1.6764),
        ("5'6\"", 1.6764),
        ("2 inches", 0.0508),
        ("30 in.", 0.762),
    ],
)
def test_lengths_as_people_write_them(written, metres):
    assert to_metres(written, "cm") == pytest.approx(metres)


@pytest.mark.parametrize(
    "written",
    [
        "",
        "cm",
        "1,200 mm",
        "1 200 mm",
        "1.2.3 m",
        "1/2 in",
        "3-4 m",
        "2 m2",
        "1e99",
        10**400,
        "2 m 3 m",
        "2 m²",
    ],
    ids=lambda written: str(written)[:12],
)
def test_unclear_lengths_are_refused(written):
    assert refusal(to_metres, written, "m")


def test_shares():
    assert [to_ratio(share) for share in (0.05, "5%", "5,0 %", "5％", "0.05")] == [0.05] * 5
    assert 'write "5%"' in refusal(to_ratio, 5)
    assert 'write "5%"' in refusal(to_ratio, "5")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_as_editors_save_them(tmp_path, encoding, newline):
    path = tmp_path / "desk.JSON"
    path.write_text(
        f"\n{json.dumps(TASK, ensure_ascii=False, indent=2)}\n\n", encoding, newline=newline
    )
    (task,) = load_tasks(path, CHECK_IDS)
    assert (task.task_id, task.prompt) == ("desk", TASK["prompt"])
    assert task.entries[0].dimensions == (1.2, None, 0.75)


@pytest.mark.parametrize("text", ['[{}, {"task_id": 7}]', '{}\r\n\r\n{"task_id": "7"}\r\n'])
def test_a_list_and_json_lines(text):
    tasks = tasks_from_text(text, "set.jsonl", CHECK_IDS)
    assert [task.task_id for task in tasks] == ["set-1", "7"]
    assert pick_task(tasks, "7") is tasks[1]
    assert "set-1, 7" in refusal(pick_task, tasks, None)
    assert "try set-1" in refusal(pick_task, tasks, "set1")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "empty"),
        (" \n", "empty"),
        ("[]", "empty"),
        ("```json\n{}\n```", "remove the ```"),
        ("null", "expected a task"),
        ('{\n  "prompt": "a"\n  "objects": []\n}', "line 3, column 3"),
        ('{\r  "prompt": "a"\r  "objects": []\r}', "line 3, column 3"),
        ('\ufeff{"prompt" 1}', "line 1, column 11"),
        ('{"objects": [{"name": "A"},]}', "remove the comma"),
        ("{\n// note\n}", "no comments"),
        ("{“prompt”: 1}", "straight double quotes"),
        ('{"procedural": True}', "true, false and null"),
        ('{"objects": [', "line 1, column 14"),
        ('{"prompt": "a", "prompt": "b"}', '"prompt" is given twice'),
        ('{}\n{"objets": []}', 'task 2: unknown key "objets"'),
        ('[{"task_id": 1}, {"task_id": "1"}]', "task 2: an earlier task"),
        ('{"objects": [{"location": [NaN, 0, 0]}]}', "objects[0].location[0]"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        pytest.param("9" * 5000, "too large", id="long number"),
    ],
)
def test_a_malformed_file_says_where(text, words):
    message = refusal(tasks_from_text, text, "t.json", CHECK_IDS)
    assert message.startswith("t.json: ") and words in message


def test_an_unreadable_file(tmp_path):
    path = tmp_path / "t.json"
    assert "No such file" in refusal(load_tasks, path, CHECK_IDS)
    assert "Can't read" in refusal(load_tasks, tmp_path, CHECK_IDS)
    path.write_bytes(codecs.encode('{"prompt": "thé"}', "cp1252"))
    assert "not UTF-8" in refusal(load_tasks, path, CHECK_IDS)
    path.write_bytes(bytes(LIMIT_MB * 2**20 + 1))
    assert "over the limit" in refusal(load_tasks, path, CHECK_IDS)


@pytest.mark.parametrize(
    ("entry", "start", "words"),
    [
        ({"dimensions": [1, 2]}, "dimensions:", "three lengths"),
        ({"dimensions": [1, -2, 1]}, "dimensions[1]:", "negative"),
        ({"dimensions": [1, "-2 cm", 1]}, "dimensions[1]:", "negative"),
        ({"dimensions": [1, 1, "3 furlongs"]}, "dimensions[2]:", 'unknown unit "furlongs"'),
        ({"dimensions": [True, 1, 1]}, "dimensions[0]:", "found true"),
        ({"dimension": [1, 1, 1]}, "", 'nearest known key is "dimensions"'),
        ({"size": [1, 1, 1]}, "", 'nearest known key is "dimensions"'),
        ({"position": [1, 1, 1]}, "", 'nearest known key is "location"'),
        ({"count": -1}, "count:", "negative"),
        ({"count": 1.5}, "count:", "whole number"),
        ({"count": {"min": 3, "max": 2}}, "count:", "min is more than max"),
        ({"type": "cube"}, "type:", "one of MESH"),
        ({"name": ""}, "name:", "a name"),
        ({"name": "  "}, "name:", "a name"),
        ({"parent": "Tabel"}, "parent:", "nearest: Table"),
        ({"name": "Vase", "on": "Vase"}, "on:", "itself"),
        ({"distance": {"min": 1}}, "distance:", '"to" is missing'),
        ({"distance": {"to": "Table"}}, "distance:", "min, max or both"),
        ({"light": {"energy": -1}}, "light.energy:", "negative"),
        ({"tolerance": {"location": "-1 cm"}}, "tolerance.location:", "negative"),
        ({"checks": {"manifould": "off"}}, "checks:", '"manifold"'),
        ({"checks": {"scale": "fatal"}}, "checks.scale:", "one of error"),
    ],
)
def test_a_bad_entry_says_where_and_why(entry, start, words):
    message = refusal(parsed, {"name": "Table"}, {"name": "Cup"}, entry)
    assert message.startswith(f"objects[2].{start}" if start else "objects[2]: ")
    assert words in message


def test_an_unknown_unit_for_the_task():
    assert refusal(parsed, units="cubits").startswith('units: unknown unit "cubits"')


def test_units_defaults_and_overrides():
    task = parsed(
        {"name": "Table", "type": "mesh", "location": [10, "1 m", None], "meta": {"x": math.nan}},
        {"name": "Cup", "count": {"min": 2}, "parent": "table", "tolerance": {"location": 1}},
        {"light": {"type": "Sun"}, "checks": {"scale": "Error"}},
        units="CM",
        tolerance={"dimensions": "10%"},
        checks={"scale": "off", "manifold": "info"},
    )
    table, cup, sun = task.entries
    assert (table.type, table.location, table.count) == ("MESH", (0.1, 1, None), Range(1, 1))
    assert (table.tolerance.location, cup.tolerance.location) == (0.02, 0.01)
    assert (cup.count, cup.tolerance.dimensions) == (Range(2), 0.1)
    assert task.named["table"] == (table,)
    assert (sun.type, sun.light.type) == ("LIGHT", "SUN")
    assert sun.checks == {"scale": "error", "manifold": "info"}


def test_one_of_several_may_stand_on_another():
    task = parsed({"name": "Plate", "count": 3, "on": "Plate"})
    assert task.named["Plate"] == task.entries
