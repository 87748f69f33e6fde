"""The edit loop against a scripted server, and the reading of its replies."""

import json
import os
import re
import shlex
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
from chat_server import BABBLE, RATE_LIMIT, REFUSAL, WRONG_KEY, ChatServer, by_pixels, pixels
from make_gym import make_gym

from scenecheck.batch.gym.edit_replies import NoFit, read_changes, read_replacements, replaced
from scenecheck.batch.gym.studio import Setup
from scenecheck.cli.main import main

BLENDER = os.environ.get("SCENECHECK_BLENDER")
KEY, GOAL_MARK = "plain-words-for-a-key", "only the goal says this"
SCRIPT = 'for box in boxes:\n    box.y = 1  # near\n    box.y = 1.5\nbox.name = "A"\n'
EDITED = SCRIPT.replace("1  #", "2  #")
LOOK = "open({!r}, 'w').write(repr(dict(os.environ)))"


@pytest.mark.parametrize(
    "reply",
    [
        "Before:\n```python\nbox.y = 1\n```\nAfter:\n```python\nbox.y = 2\n```\nAfter this, done.",
        "Sure!\r\n### Before\r\n```\r\n    box.y = 1\r\n```\r\n### After\r\n```\r\n    box.y = 2",
        "**Before:** `box.y=1`\n**After**: `box.y = 2` moves it.",
        "1. BEFORE (line 2):\nIt reads:\n```py\nbox.y = 1\n```\n2. AFTER:\n```py\nbox.y = 2\n```",
        "```python\n# Before\nbox.y = 1\n# After\nbox.y = 2\n```\nThat is all.",
        "```python\n# Before:\nbox.y = 1\n```\n\n```python\n# After:\nbox.y = 2\n```",
        "<think>Before: x\nAfter: z</think>Before: box.y = 1\nAfter: box.y = 2",
        "Replace\n```python\nbox.y = 1\n```\nwith\n```python\nbox.y = 2\n```",
        "```\n<<<<<<< SEARCH\nbox.y = 1\n=======\nbox.y = 2\n>>>>>>> REPLACE\n```",
        "```diff\n--- a\n+++ b\n@@\n for box in boxes:\n-    box.y = 1\n+    box.y = 2\n```",
        '```json\n[{"Before": "box.y = 1", "After": "box.y = 2"}]\n```',
        "<before>\nbox.y = 1\n</before>\n<after>\nbox.y = 2\n</after>",
        f"Here is the script:\n```python\n{EDITED}```\nThe box has moved.",
        f"I set\n```python\nbox.y = 2\n```\nIn full:\n```python\n{EDITED}```",
    ],
)
def test_every_form_of_a_replacement_gives_the_same_script(reply):
    assert replaced(SCRIPT, read_replacements(SCRIPT, reply)) == EDITED


@pytest.mark.parametrize(
    "reply",
    [
        "After: x",
        "```python\nbox.y = 2\n```",
        f"```python\n{EDITED[:-5]}",
        f"```python\n{EDITED.rpartition('box.name')[0]}# ... as before\n```",
    ],
)
def test_a_part_of_the_script_does_not_replace_the_whole(reply):
    assert read_replacements(SCRIPT, reply) == []


@pytest.mark.parametrize(
    "before",
    ["        y = 1\n    z = 1", "    y = 1\nz = 1", "y = 1\n    z = 1", "x = 1\n        y = 1"]
    + ["x = 1\ny = 1", "if a:\n    x = 1", "    if a:\n        x = 1"],
)
def test_lines_keep_their_depth_however_the_reply_is_indented(before):
    script = "def f():\n    if a:\n        x = 1\n        y = 1\n    z = 1\n"
    reply = json.dumps({"before": before, "after": before.replace("1", "2")})
    edited = replaced(script, read_replacements(script, reply))
    assert edited != script and edited.replace("2", "1") == script


def test_a_replacement_keeps_the_indent_and_needs_exactly_one_place():
    assert "    a\n    if a:\n        b\n" in replaced(SCRIPT, [("box.y = 1.5", "a\nif a:\n    b")])
    assert replaced(SCRIPT, [("box.name = 'A'", ""), ("", "c")]).endswith("1.5\nc\n")
    for before in "box.y", "box.z = 1", "ox.y = 1.5", "5":
        with pytest.raises(NoFit):
            replaced(SCRIPT, [(before, "x")])


@pytest.mark.parametrize(
    ("reply", "changes"),
    [
        ("Ideas:\n1. Up\n   - by 2\n2) Left", ["Up\n   - by 2", "Left"]),
        ("* Up\r\n* Up\r\n* Left", ["Up", "Left"]),
        ("### Change 1: Up\n### Change 2: Left", ["Up", "Left"]),
        ('{"changes": ["Up", "Left"]}', ["Up", "Left"]),
        ("".join(f"{n}. Add {n}\n" for n in range(1, 9)), [f"Add {n}" for n in range(1, 6)]),
        ("Set y to 2 \ud83d", ["Set y to 2 ?"]),
        ('[{"y": 2}, {"z": 3}]', ['{"y": 2}', '{"z": 3}']),
        ("I can't help with that.", []),
        ("Answer: [1, 2, 3]", []),
        ("Seen:\n1. Dark\n2. Low\n\nChanges:\n1. Brighten\n2. Lift", ["Brighten", "Lift"]),
    ],
)
def test_a_list_of_changes_is_read(reply, changes):
    assert read_changes(reply) == changes


def read(path):
    return json.loads(path.read_text())


def modeller(ideas):
    """Takes each brainstorm from `ideas`, by round and attempt. A change is a line to append."""

    def answer(request):
        if change := re.search(r"one change to it: (.*)", request.text):
            before = "absent" if change[1] == "misfit" else ""
            return f"Before:\n```\n{before}\n```\nAfter:\n```python\n{change[1]}\n```"
        if attempt := re.search(r"attempt (\d) of", request.text):
            return ideas["leap" if "Any edit" in request.text else "tune"][int(attempt[1]) - 1]
        return by_pixels(request)

    return answer


def move(y):
    return f'- bpy.data.objects["Box"].location.y = {y}\n'


def edit(data, out, server, *more):
    small = "--only", "Placement7", "--samples", "2", "--resolution", "24"
    words = data, "--out", out, "--run-scripts", *server.options, *small, *more
    return main(["gym", "edit", *map(str, words)])


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = make_gym(tmp_path_factory.mktemp("gym")).parent / "bench_data"
    with open(folder / "placement7" / "goal.py", "a") as goal:
        goal.write(f"# {GOAL_MARK}\n")
    return folder


@pytest.fixture(scope="module")
def run(data):
    """It is stopped by a refused key in its second round, and resumed."""
    out, seen = data.parent / "out", data.parent / "environment"
    look = f"- {LOOK.format(str(seen))}\n"
    hang = "- import time; time.sleep(600)"
    answer = modeller(
        {
            "tune": [move(0.8) + look + "- misfit", move(-2), REFUSAL, BABBLE, "- 1 / 0"],
            "leap": [move(1.3), move(1.3), "- os._exit(3)", hang, "- misfit"],
        }
    )
    turns = count()
    with (
        pytest.MonkeyPatch.context() as patch,
        ChatServer(lambda r: WRONG_KEY if next(turns) == 17 else answer(r), [RATE_LIMIT]) as server,
    ):
        patch.setenv("SCENECHECK_API_KEY", KEY)
        patch.setattr(Setup, "script_seconds", 2)
        options = "--depth", 2, "--breadth", 5, "-k", 2
        assert edit(data, out, server, *options) == 2
        halfway = read(out / "edit_log.json")
        assert edit(data, out, server, *options) == 0
    log = read(out / "edit_log.json")
    return SimpleNamespace(out=out, log=log, halfway=halfway, requests=server.requests, seen=seen)


@pytest.fixture(scope="module")
def scores(run):
    same = "--samples", "2", "--resolution", "24"
    words = run.out / "edit_metadata.json", "--out", run.out, "--clip-model", run.out / "none"
    assert main(["gym", "score", *map(str, words), *same]) == 0
    return read(run.out / "placement7" / "scores.json")


@pytest.mark.slow
def test_each_round_improves_on_the_last_by_gym_score(run, scores):
    rounds = run.log["tasks"]["placement7"]["rounds"]
    assert [(r["kind"], r["winner"]) for r in rounds] == [
        ("tune", "round1-1"),
        ("leap", "round2-1"),
    ]
    assert scores["selected_scores"][0] == "round2-1"
    assert scores["round2-1"]["avg_pl"] < scores["round1-1"]["avg_pl"] < scores["start"]["avg_pl"]
    assert "round1-1" in {rounds[1]["matches"][0][s] for s in ("left", "right")}


@pytest.mark.slow
def test_every_trouble_is_counted_and_survived(run):
    log = run.log
    assert log["model"]["troubles"] == {"rate_limit": 1, "refusal": 1, "unparseable": 1}
    assert log["changes"] == {"applied": 8, "no_fit": 2}
    once = "script_error", "duplicate", "crash", "timeout", "unchanged"
    assert log["drafts"] == dict.fromkeys(once, 1) | {"ran": 3, "no_changes": 2}
    assert log["model"]["by_purpose"] == {"brainstorm": 10, "edit": 10, "verify": 5 + 3}
    assert (log["verify_share"], log["renders"]) == (8 / 28, 5 * 3)
    assert "ZeroDivisionError" in json.dumps(log["tasks"])
    assert len(list(run.out.glob("calls/*.json"))) == 28
    assert len(list(run.out.glob("scripts/placement7/*.py"))) == 6


@pytest.mark.slow
def test_a_stopped_run_keeps_its_rounds_and_pays_for_nothing_twice(run):
    assert run.halfway["tasks"]["placement7"]["selected"] == "round1-1"
    assert run.log["model"]["resumed"] == 17
    assert len(run.requests) == 28 + 2  # the rate limit and the refused key


@pytest.mark.slow
def test_no_request_holds_the_goal_script_or_a_hidden_view(run, scores):
    sent = [image for request in run.requests for image in request.images]

    def was_sent(pattern):
        files = list(run.out.glob(f"placement7/{pattern}"))
        return [any(np.array_equal(pixels(file), image) for image in sent) for file in files]

    assert was_sent("*/render[12].png") == [True] * 10
    assert was_sent("*/render3.png") == [False] * 5
    for request in run.requests:
        assert not re.search(rf"{GOAL_MARK}|1\.5|goal\.py", request.text)


@pytest.mark.slow
def test_the_key_reaches_the_server_but_no_script_and_no_file(run, scores):
    assert run.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert "PATH" in run.seen.read_text() and KEY not in run.seen.read_text()
    assert not [f for f in run.out.rglob("*") if f.is_file() and KEY.encode() in f.read_bytes()]


@pytest.mark.slow
@pytest.mark.skipif(not BLENDER, reason="needs SCENECHECK_BLENDER")
def test_the_key_reaches_no_script_in_another_blender(data, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    with ChatServer(
        modeller({"tune": [f"- {LOOK.format(str(tmp_path / 'seen'))}; 1 / 0"]})
    ) as server:
        options = "--depth", 1, "--breadth", 1, "--key-variable", "MY_KEY", "--blender", BLENDER
        assert edit(data, tmp_path, server, *options) == 0
    seen = (tmp_path / "seen").read_text()
    assert "PATH" in seen and KEY not in seen


@pytest.mark.slow
def test_the_budget_is_shared_and_leaves_only_judged_edits(data, tmp_path, capsys):
    ideas = [move(0.4) + move(0.8) + move(1.5)] * 4
    with ChatServer(modeller({"tune": ideas, "leap": ideas})) as server:
        assert edit(data, tmp_path, server, "--only", "lighting", "--budget", 13, "-k", 2) == 0
    log, printed = read(tmp_path / "edit_log.json"), capsys.readouterr().out
    assert len(server.requests) == log["model"]["calls"] == 12
    assert log["changes"] == {"applied": 4, "out_of_budget": 2}
    assert log["tasks"]["placement7"]["selected"] == "round1-1"
    assert "The budget of 13 cut 2 tasks short" in printed
    assert shlex.split(printed.split("Score it: ")[1])[3] == str(tmp_path / "edit_metadata.json")


@pytest.mark.slow
def test_what_cannot_run_is_refused_before_any_call(data, tmp_path, capsys):
    with ChatServer() as server:
        assert main(["gym", "edit", str(data), "--out", str(tmp_path), *server.options]) == 2
        assert edit(data, tmp_path, server, "--only", "lights") == 2
        assert edit(data, tmp_path, server, "--budget", 2) == 2
    assert re.search("--run-scripts.*lights.*too small", capsys.readouterr().err, re.S)
    assert not server.requests
