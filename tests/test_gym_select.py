"""`gym select` on one pool with a planted best, beside instances that fail."""

import json
from types import SimpleNamespace

import chat_server as scripted
import pytest
from chat_server import ChatServer
from make_gym import build_scene

from scenecheck.batch.gym.metadata import read_metadata
from scenecheck.cli.main import main

pytestmark = pytest.mark.slow

KEY = "open-sesame-please"
MOVE = 'bpy.data.objects["Box"].location = -0.8, {}, {}\n'
NO_KEY = f"assert {KEY!r} not in str(os.environ)\n"
EDITS = {
    "far": MOVE.format(-2, 0.7),
    "near": NO_KEY + MOVE.format(1.5, 0.5),  # the closest, but sunk in the floor
    "high": MOVE.format(0, 3),
    "broken": "1 / 0",
}


@pytest.fixture(scope="module")
def gym(tmp_path_factory):
    folder = tmp_path_factory.mktemp("select")
    build_scene(folder / "scene.blend")
    goal = "# the goal's secret\n" + MOVE.format(1.5, 0.7)
    for name, text in {**EDITS, "start": MOVE.format(0, 0.7), "goal": goal}.items():
        (folder / f"{name}.py").write_text(text)
    entry = {
        "blender_file_path": str(folder / "scene.blend"),
        "start_script_path": str(folder / "start.py"),
        "goal_script_path": str(folder / "goal.py"),
        "proposal_edits_paths": [str(folder / f"{name}.py") for name in EDITS],
        "selected_edit_path": str(folder / "high.py"),
    }
    broken = entry | {"proposal_edits_paths": [str(folder / "broken.py")], "selected_edit_path": ""}
    tasks = {"placement1": entry, "<b>2": {}, "placement3": broken}
    (folder / "run.json").write_text(json.dumps({"placement": tasks}))
    out = folder / "out"

    def command(action, source, *more):
        quality = "--samples", "2", "--resolution", "24", "--jobs", "1"
        return main(["gym", action, str(source), "--out", str(out), *quality, *map(str, more)])

    def select(*more, code=0):
        assert command("select", folder / "run.json", *more) == code
        return code == 2 or json.loads((out / "select-report.json").read_text())

    return SimpleNamespace(folder=folder, out=out, command=command, select=select)


def picks(report):
    return [row["selected"] for row in report["tasks"][0]["by_k"]]


def test_a_model_sees_only_shown_views_and_a_stopped_run_pays_nothing_twice(
    gym, monkeypatch, capfd
):
    monkeypatch.setenv("SCENECHECK_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_ORG_ID", "not-for-this-server")

    def stops_once(request):
        return scripted.WRONG_KEY if request.number == 4 else scripted.by_pixels(request)

    with ChatServer(stops_once) as server:
        gym.select(*server.options, "-k", "3, 1", code=2)
        report = gym.select(*server.options, "-k", "3, 1")
        assert len(server.requests) == 1 + 3 * 3 - 1
        assert gym.select(*server.options, "-k", "3")["usage"]["resumed"] == 8
        assert len(server.requests) == 9
    assert picks(report) == ["near", "near"] and report["judge"]["name"] == "model"
    assert [row["comparisons"] for row in report["by_k"]] == [2, 8]
    assert (report["usage"]["by_purpose"], report["usage"]["resumed"]) == ({"verify": 8}, 4)

    renders = {
        n: [*map(scripted.pixels, gym.out.glob(f".resume/*/*/render{n}.png"))] for n in "123"
    }
    for request in server.requests:
        views = [
            [n for n, own in renders.items() if any((image == each).all() for each in own)]
            for image in request.images
        ]
        assert views == [["1"], ["2"]] * 3
        assert not any(word in request.text for word in ("secret", "bpy", "goal.py", "near"))
        assert request.headers["authorization"] == f"Bearer {KEY}"
        assert "not-for-this-server" not in str(request.headers)
    assert KEY not in "".join(capfd.readouterr())
    assert not any(KEY.encode() in f.read_bytes() for f in gym.out.rglob("*") if f.is_file())


def test_a_troubled_judge_with_a_leaning_is_reported(gym):
    first = scripted.REFUSAL, scripted.BABBLE, scripted.RATE_LIMIT
    with ChatServer(lambda request: "Answer: left", first) as server:
        report = gym.select(*server.options, "-k", "4")
    assert report["usage"]["troubles"] == {"refusal": 1, "unparseable": 1, "rate_limit": 1}
    (row,) = report["by_k"]
    assert (row["comparisons"], row["undecided"]) == (11, 2)
    assert row["picked_left"]["count"] == row["picked_left"]["of"] == 9 - row["against_itself"]


def test_a_pool_over_the_budget_costs_nothing_and_is_counted(gym):
    with ChatServer() as server:
        report = gym.select(*server.options, "-k", "2", "--budget", "4", code=1)
    assert not server.requests and "needs 5 calls" in report["tasks"][0]["problem"]
    assert (report["total"]["tasks"], report["total"]["selections"]) == (3, 0)


def test_the_oracle_has_no_gap_and_gym_score_reads_its_picks(gym, capsys):
    report = gym.select("--judge", "oracle", "-k", "1,2")
    assert picks(report) == ["near", "near"] and "the oracle" in capsys.readouterr().out
    group = report["categories"]["placement"]
    assert [row["gap"]["value"] for row in group["by_k"]] == [0, 0]
    assert [group[key] for key in ("tasks", "selections", "executable_proposals")] == [3, 1, 3]
    assert report["by_k"][0]["picked_best"]["value"] == 1 / 3
    page = (gym.out / "select-report.html").read_text()
    assert page.count("<circle") == 2 and "&lt;b&gt;2" in page and "upper bound" in page

    metadata = gym.out / "selected-k2.json"
    assert [each.selected for each in read_metadata(metadata).instances] == ["near", None, None]
    assert gym.command("score", metadata, "--clip-model", gym.folder) == 0
    scores = json.loads((gym.out / "overall_scores.json").read_text())
    assert scores["placement"]["selected_pl"] == pytest.approx(group["by_k"][1]["selected"])
    assert gym.command("select", metadata, "--judge", "random", "-k", "2") == 2


def test_the_random_judge_follows_its_seed(gym):
    options = "--judge", "random", "-k", "1,2,3,4,5,6,7,8", "--with-start"
    one, again, other = (gym.select(*options, "--seed", seed) for seed in (1, 1, 2))
    assert picks(one) == picks(again) != picks(other)
    task = one["tasks"][0]
    assert task["pool"] == ["start", "far", "near", "high"]
    for row in task["by_k"]:
        assert row["gap"] == task["pl"][row["selected"]] - task["pl"]["near"]


def test_the_checks_judge_is_blind_to_a_goal_in_its_task(gym, capsys):
    task = {"objects": [{"name": "Box", "on": "Floor"}, {"name": "Floor"}]}
    goal = {"goal": {"scene": "scene.blend", "limits": {"cd": 0}}}
    (gym.folder / "task.json").write_text(json.dumps(task | goal))
    report = gym.select("--judge", "checks", "--task", gym.folder / "task.json", "-k", "1,3")
    assert picks(report) == ["far", "far"] and report["usage"] is None
    stored = [json.loads(path.read_text())["value"] for path in gym.out.glob(".resume/*.json")]
    errors = [each["faults"][0] for each in stored if isinstance(each, dict) and "faults" in each]
    assert min(errors) == 0, "every edit differs from this goal, so a look at it is an error"

    (gym.folder / "task.json").write_text('[{"task_id": "placement1"}, {"task_id": "other"}]')
    gym.select("--judge", "checks", "--task", gym.folder / "task.json", code=2)
    assert "no task with the id" in capsys.readouterr().err
