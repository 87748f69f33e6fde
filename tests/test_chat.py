import json
import socket
import sys

import chat_server as scripted
import pytest
from chat_server import ChatServer
from PIL import Image, PngImagePlugin

from scenecheck import SceneCheckError
from scenecheck.batch.gym import chat as chat_module
from scenecheck.batch.gym.chat import Chat, Model, OutOfBudget
from scenecheck.batch.gym.judges import read_verdict
from scenecheck.cli.main import main

KEY = "open-sesame-please"


@pytest.fixture
def server():
    with ChatServer(lambda request: "Answer: right") as server:
        yield server


def connect(server, out, budget=None):
    return Chat(Model(server.url, "scripted", KEY), out, budget)


def ask(chat, place="here", *parts, purpose="verify"):
    return chat.ask(purpose, place, ["Which?", *parts], read_verdict)


def test_troubles_are_counted_and_survived(server, tmp_path):
    server.first = [scripted.REFUSAL, scripted.BABBLE, scripted.failure(400, "Too long")]
    server.first += [scripted.Response(200, "<html>"), scripted.RATE_LIMIT, scripted.SERVER_ERROR]
    chat = connect(server, tmp_path)
    assert [ask(chat, str(place)) for place in range(5)] == [None] * 4 + ["right"]
    assert chat.calls == {"verify": 5} and len(server.requests) == 7
    once = dict.fromkeys(["refusal", "unparseable", "rejected", "rate_limit"], 1)
    assert chat.troubles == once | {"server_error": 2, "unanswered": 2}
    again = connect(server, tmp_path)
    assert [ask(again, str(place)) for place in range(5)] == [None] * 4 + ["right"]
    assert len(server.requests) == 7 and again.troubles == chat.troubles


def test_a_reply_in_parts_is_read(server, tmp_path):
    parts = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "So:\nAnswer: left"}]
    server.first = [scripted.completion(parts)]
    assert ask(connect(server, tmp_path)) == "left"


def test_a_call_is_known_by_its_pixels_its_text_and_its_place(server, tmp_path):
    def picture(name, colour):
        notes = PngImagePlugin.PngInfo()
        notes.add_text("File", f"/private/{name}")
        Image.new("RGB", (4, 4), colour).save(tmp_path / name, pnginfo=notes)
        return tmp_path / name

    red, same, blue = picture("a.png", "red"), picture("b.png", "red"), picture("c.png", "blue")
    asked = [("1", red), ("1", same), ("2", red), ("1", blue), ("1", red, "Sure?")]
    for _ in range(2):
        chat = connect(server, tmp_path)
        assert {ask(chat, *each) for each in asked} == {"right"}
        assert len(server.requests) == chat.usage()["calls"] == 4
    record = json.loads(next(tmp_path.glob("calls/2-*.json")).read_text())
    assert record["prompt"][0] == {"text": "Which?"} and record["reply"] == "Answer: right"
    kept = tmp_path / "calls/images" / record["prompt"][1]["image"]
    assert (scripted.pixels(kept) == scripted.pixels(red)).all()
    assert b"private" not in kept.read_bytes()


def test_the_budget_holds_across_purposes_and_resumes(server, tmp_path):
    for _ in range(2):
        chat = connect(server, tmp_path, budget=2)
        ask(chat, purpose="edit"), ask(chat)
        with pytest.raises(OutOfBudget):
            ask(chat, "more")
        assert chat.calls == {"edit": 1, "verify": 1} and len(server.requests) == 2


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (scripted.failure(401, f"{KEY} is wrong"), "refused the key"),
        (scripted.failure(404, "No such thing"), 'has no model "scripted"'),
        (scripted.failure(429, "Pay up", "insufficient_quota"), "has run out"),
    ],
)
def test_what_no_later_call_would_survive_stops_at_once(server, tmp_path, response, cause):
    server.first = [response]
    with pytest.raises(SceneCheckError, match=cause) as error:
        ask(connect(server, tmp_path))
    assert KEY not in str(error.value) and len(server.requests) == 1


def test_an_unreachable_address_stops_at_once(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        chat = Chat(Model(f"http://127.0.0.1:{deaf.getsockname()[1]}/v1", "any"), tmp_path)
        with pytest.raises(SceneCheckError, match="Can't reach http://127.0.0.1.*refused"):
            ask(chat)


def test_a_server_that_never_replies_stops_the_run(server, tmp_path):
    server.script = lambda request: scripted.failure(400, "This model takes no images")
    chat = connect(server, tmp_path)
    with pytest.raises(SceneCheckError, match="in a row.*takes no images"):
        for place in range(99):
            ask(chat, str(place))
    assert len(server.requests) == chat_module.MOST_UNANSWERED
    server.script = lambda request: "Answer: left"
    assert ask(connect(server, tmp_path), "0") == "left"


def test_the_key_is_sent_but_not_kept_even_if_echoed(server, tmp_path):
    server.first = [scripted.failure(500, f"Bad day for {KEY}"), f"Thanks for {KEY}"]
    ask(connect(server, tmp_path))
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    (record,) = tmp_path.glob("calls/*.json")
    assert KEY not in record.read_text() and record.read_text().count("[hidden]") == 2


def test_without_the_client_the_message_names_the_extra(server, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(SceneCheckError, match=r"install ..\[openai\]"):
        connect(server, tmp_path)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--model m", "no default host"),
        ("--model m --base-url=", "expected an address"),
        ("--model m --base-url localhost:8000", "expected an address"),
        ("--model m --base-url {url}?key=1", "login or a query"),
        ("--model m --base-url {url} --key-variable UNSET_HERE", "is not set"),
        ("--model m --base-url {url} --judge random", "go with --judge model"),
        ("--judge random --task t.json", "goes with --judge checks"),
        ("--judge random -k 1,0", "expected 1 to 100"),
    ],
)
def test_bad_options_are_refused(server, tmp_path, monkeypatch, capsys, options, cause):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    (tmp_path / "run.json").write_text('{"placement": {"placement1": {}}}')
    command = "gym", "select", str(tmp_path / "run.json"), "--out", str(tmp_path / "out")
    assert main([*command, *options.format(url=server.url).split()]) == 2
    assert cause in capsys.readouterr().err and not server.requests


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        (" Left.", "left"),
        ("The left one is too dark.\r\n\r\n**Answer:** RIGHT\r\n", "right"),
        ("Answer: left\nOn second thought:\nAnswer: right", "right"),
        ('{"answer": "left"}', "left"),
        ("So the answer is the right image.", "right"),
        ("Answer: Left. The right one is too dark.", "left"),
        ("Answer: **right** (its box is nearer)", "right"),
        ("Answer: left, because the right one is dark", "left"),
        ("The final answer is $\\boxed{\\text{left}}$", "left"),
        ("Answer: right\n\n**Left**\nToo dark.", "right"),
        ("Right\nIt is brighter.", "right"),
        ("<think>Answer: left</think>\nRight", "right"),
        ("**Left**\nA red box.\n**Right**\nA blue", None),
        ("Answer: the left one is too dark", None),
        ("The left one is too dark.", None),
        ("Answer: left or right", None),
        ('End your reply with the line "Answer: left" or "Answer: right".', None),
        ("LEFT:\nA red box.\nRIGHT:\nA blue box.", None),
        ("", None),
    ],
)
def test_only_a_stated_side_is_a_verdict(reply, verdict):
    assert read_verdict(reply) == verdict
