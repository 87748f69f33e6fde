"""What the suite does before any Blender starts: finding outputs, manifests, the agent."""

import json
import shlex
import sys
from xml.etree import ElementTree

import pytest

from scenecheck import SceneCheckError
from scenecheck.batch.filenames import file_names
from scenecheck.batch.manifest import read_manifest
from scenecheck.batch.outputs import find_attempts
from scenecheck.batch.runs import read_rows
from scenecheck.cli.main import main

AGENT = """import json, os, sys, time
prompt = sys.stdin.read()
call = [prompt, *sys.argv[2:], os.environ["SCENECHECK_TASK_ID"]]
open(sys.argv[1], "a").write(json.dumps(call) + "\\n")
open(os.environ["SCENECHECK_OUTPUT"] + "/draft.tmp", "w").close()
time.sleep(100 * (prompt == "hang"))
1 / (prompt != "raise")
"""


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def suite(folder, tasks, *options, outputs="outputs"):
    (folder / "outputs").mkdir(exist_ok=True)
    (folder / "tasks.json").write_text(json.dumps(tasks))
    paths = folder / "tasks.json", folder / outputs, "--out", folder / "run"
    return main(["suite", *map(str, (*paths, *options))])


@pytest.mark.parametrize(
    ("files", "output", "log"),
    [
        (["a.glb", "a.blend", "a.blend1", "a.py", "a.log"], "a.blend", "a.log"),
        (["A.GLB", "a_log.json", "a.b.blend", "ab.blend"], "A.GLB", "a_log.json"),
        (["a/step_9.blend", "a/step_10.blend", "a/notes.txt"], "a/step_10.blend", None),
        (["a/s.obj", "a/assets/x.blend", "a/agent.log", "a/t.jsonl"], "a/s.obj", "a/t.jsonl"),
        (["a/make.py", "a/out/scene.blend", "a.txt"], "a/out/scene.blend", "a.txt"),
        (["a.final.glb", "a.2.blend", "a.log"], "a.final.glb", "a.log"),
        (["a.glb", "a.old.blend"], "a.glb", None),
        (["a.max"], "a.max", None),
        (["a.log"], None, "a.log"),
    ],
)
def test_which_files_are_a_task_s(tmp_path, files, output, log):
    touch(tmp_path, *files)
    found = find_attempts(tmp_path, file_names(["a", "a.b"]), False, ())[0]["a"]
    assert (found.output, found.log) == tuple(name and tmp_path / name for name in (output, log))


def test_a_module_that_a_script_imports_is_not_the_output(tmp_path):
    touch(tmp_path, "a/utils.py", "a/wood.py")
    (tmp_path / "a/build.py").write_text("import bpy, utils\nfrom wood import oak")
    assert find_attempts(tmp_path, {"a": "a"}, True, ())[0]["a"].output.name == "build.py"


def test_the_records_are_kept_out_of_a_task_s_folder(tmp_path, capsys):
    assert suite(tmp_path, [{"task_id": "run"}], outputs=".") == 2
    assert 'the folder of the task "run"' in capsys.readouterr().err


def test_ids_that_differ_only_in_case_never_share_a_file(tmp_path):
    touch(tmp_path, "cup.blend", "CUP.glb")
    found, strays = find_attempts(tmp_path, file_names(["Cup", "cup"]), False, ())
    assert (found["Cup"].output, found["cup"].output) == (None, tmp_path / "cup.blend")
    assert strays == ["CUP.glb"]


def test_every_id_gets_a_safe_name_of_its_own():
    ids = ["../x", "..", "/x", "a\\b", "<b>", "a\0", "NUL", "-rf", "x" * 999, "Cup", "cup", "a."]
    names = file_names([*ids, "桌子", "fine-1.2"])
    assert (names["桌子"], names["fine-1.2"]) == ("桌子", "fine-1.2")
    assert len({name.lower() for name in names.values()}) == len(names)
    assert all(names[i].replace("-", "").replace("_", "").isalnum() for i in ids)
    assert all(len(names[i]) < 60 and names[i] != i for i in ids)


def test_awkward_ids_get_their_rows_and_reach_nothing(tmp_path, capsys):
    touch(tmp_path, "x.blend")
    ids = ["../x", "<script>alert(1)</script>", "bell\a\x1b[2J", "=1+1"]
    assert suite(tmp_path, [{"task_id": i} for i in ids], "--tier", "L2") == 1
    rows = read_rows(tmp_path / "run")
    assert [(r["task_id"], r["tier"], r["failure_type"]) for r in rows] == [
        (i, "unknown", "no_output") for i in ids
    ]
    assert all("not safe as a file's name" in row["note"] for row in rows)
    assert len(ElementTree.parse(tmp_path / "run/junit.xml").findall(".//failure")) == 4
    assert "<script>alert" not in (tmp_path / "run/report.html").read_text()
    assert "'=1+1" in (tmp_path / "run/runs.csv").read_text()
    assert "\x1b" not in "".join(capsys.readouterr())


@pytest.mark.parametrize(
    ("tasks", "options", "message"),
    [
        ([{"task_id": "a"}] * 2, [], 'an earlier task has the id "a"'),
        ([{"objects": [{"name": "A"}]}], ["--tier", "l3"], "is in the tier L3_complex"),
        ([{}], ["--timeout", "nan"], "expected seconds"),
        ([{}], ["--jobs", "0"], "expected 1 to"),
        ([{}], ["--agent", "no-such-agent"], 'no program "no-such-agent"'),
        ([{}], ["--agent", "sh -c 'echo {prompt}'"], "an argument of its own"),
        ([{}], ["--agent", "echo a > b"], "runs no shell"),
        ([{}], ["--agent", "echo"], "needs prompts"),
    ],
)
def test_bad_requests_are_refused(tmp_path, capsys, tasks, options, message):
    assert suite(tmp_path, tasks, *options) == 2
    assert message in capsys.readouterr().err


def test_a_manifest_is_not_overwritten_by_the_run(tmp_path, capsys):
    touch(tmp_path, "run/runs.csv")
    assert suite(tmp_path, [{}], outputs="run/runs.csv") == 2
    assert "the same file as the manifest" in capsys.readouterr().err


def test_a_script_does_not_run_unasked(tmp_path):
    touch(tmp_path, "outputs/a.py")
    (tmp_path / "outputs/a.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert suite(tmp_path, [{"task_id": "a"}]) == 1
    assert "--run-scripts" in read_rows(tmp_path / "run")[0]["note"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "text",
    [
        "task_id,blend_path,elapsed_sec\n1,out/a.blend,12.5\n",
        "\ufeffMy runs\r\n\r\nTask ID;Output;Seconds\r\n;;\r\n 1 ;out\\a.blend;12,5\r\n",
        "elapsed_sec\tpath\tid\n12.5 s\tout\t1",
        '{"task_id": 1, "blend_path": "out/a.blend", "elapsed_sec": 12.5}\n\n',
    ],
)
def test_a_manifest_as_people_save_it(tmp_path, text):
    touch(tmp_path, "out/a.blend")
    (tmp_path / "list").write_bytes(text.encode())
    found, strays = read_manifest(tmp_path / "list", ["1", "2"], False)
    assert (found["1"].output, found["1"].seconds) == (tmp_path / "out/a.blend", 12.5)
    assert (found["2"].output, strays) == (None, [])


@pytest.mark.parametrize("seconds", ["1,340.25", "1.340,25", "1 340,25"])
def test_a_manifest_from_another_system(tmp_path, seconds):
    touch(tmp_path, "caf\xe9.blend")
    (tmp_path / "list").write_text(f"id;file;time\n;;s\n1;cafe\u0301.blend;{seconds}", "utf-8")
    found = read_manifest(tmp_path / "list", ["1"], False)[0]["1"]
    assert found.output.exists() and found.seconds == 1340.25


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,a,1\n1,b,2", 'line 3: the task "1" is listed twice'),
        ('1,a,"1,234"', "write seconds"),
        ("1,a,-3", "write seconds"),
        ("1,a,12,5", "more cells than the heading"),
        (",a,1", "no task_id"),
    ],
)
def test_a_doubtful_manifest_is_refused(tmp_path, rows, message):
    (tmp_path / "list.csv").write_text(f"task_id,blend_path,elapsed_sec\n{rows}")
    with pytest.raises(SceneCheckError, match=message):
        read_manifest(tmp_path / "list.csv", ["1"], False)


def test_the_agent_gets_the_prompt_as_data_and_runs_once(tmp_path, capsys):
    (tmp_path / "agent.py").write_text(AGENT)
    calls, planted = tmp_path / "calls", tmp_path / "planted"
    prompt = f'--a "cup"; $(touch {planted})\n{{output}} é'
    tasks = [{"task_id": i, "prompt": p} for i, p in [("../a", prompt), ("b", "raise")]]
    tasks.append({"task_id": "c", "prompt": "hang"})
    command = shlex.join([sys.executable, str(tmp_path / "agent.py"), str(calls), "{prompt}"])
    options = "--agent", command, "--agent-timeout", 2, "--agent-jobs", 3
    assert suite(tmp_path, tasks, *options) == 1
    rows = read_rows(tmp_path / "run")
    assert [row["failure_type"] for row in rows] == ["no_output", "no_output", "timeout"]
    assert rows[2]["elapsed_sec"] >= 2 and rows[0]["elapsed_sec"] > 0
    assert "exit code 1" in rows[1]["note"] and "ZeroDivisionError" in rows[1]["log_excerpt"]
    assert [prompt, f" {prompt}", "../a"] in map(json.loads, calls.read_text().splitlines())
    assert not planted.exists() and not (tmp_path / "a").exists()

    for again in options, ():
        suite(tmp_path, tasks, *again)
        assert read_rows(tmp_path / "run") == rows
    tasks[1]["prompt"] = "changed"
    suite(tmp_path, tasks, *options)
    assert len(calls.read_text().splitlines()) == 4
    assert (tmp_path / "outputs/.earlier/b/1/draft.tmp").exists()
    (tmp_path / "agent.py").write_text(f"{AGENT}# edited")
    capsys.readouterr()
    suite(tmp_path, tasks[:2], *options)
    assert len(calls.read_text().splitlines()) == 6
    assert capsys.readouterr().err.startswith("Agent: 2/2 (100%)\n")


def test_the_agent_is_kept_out_of_other_work(tmp_path, capsys):
    touch(tmp_path, "outputs/a/mine.blend")
    assert suite(tmp_path, [{"task_id": "a", "prompt": "A cup"}], "--agent", "echo") == 2
    assert "holds other work" in capsys.readouterr().err
