import json

import pytest
from log_formats import FORMATS, anthropic, openai_chat

from scenecheck import SceneCheckError
from scenecheck.batch import logs

ERROR = "NameError: name 'cup' is not defined"
TRACEBACK = f'Traceback (most recent call last):\n  File "a.py", line 1\n    cup\n{ERROR}'
STEPS = [(f"# Error: none\nx = {TRACEBACK!r}", None), ("cup", ERROR), ("pot", "KeyError: 1")]
SAVED = {
    "clean": str.encode,
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "cut off": lambda text: text[:-30].encode(),
    "coloured": lambda text: "\n".join(f"\x1b[31m{x}\x1b[0m" for x in text.split("\n")).encode(),
    "banner": lambda text: b"[agent] caf\xe9 started\n" + text.encode() + b"\nBlender quit\n",
}
each_format = pytest.mark.parametrize("form", FORMATS, ids=lambda form: form[1].__name__)


@pytest.fixture
def read(tmp_path):
    def call(*lines):
        lines = [x if isinstance(x, str | bytes) else json.dumps(x) for x in lines]
        data = b"\n".join(x.encode() if isinstance(x, str) else x for x in lines)
        (tmp_path / "log").write_bytes(data)
        return logs.read_log(tmp_path / "log")

    return call


def call(call_id, code):
    return {"type": "function_call", "call_id": call_id, "arguments": json.dumps({"code": code})}


def reply(call_id, output):
    return {"type": "function_call_output", "call_id": call_id, "output": output}


@each_format
@pytest.mark.parametrize("saved", SAVED)
def test_every_format_however_it_was_saved(read, form, saved):
    _, as_text, holds_code = form
    log = read(SAVED[saved](as_text(STEPS, "Make no errors")))
    assert log.first_error_step == 2 and ERROR in log.steps[1].error and ERROR in log.excerpt
    assert [step.code for step in log.steps[:2]] == [
        c if holds_code else None for c, _ in STEPS[:2]
    ]


@each_format
def test_a_log_with_no_error(read, form):
    log = read(form[1]([STEPS[0]] * 3, "Error: the user may say anything"))
    assert (log.first_error_step, [step.number for step in log.steps]) == (None, [1, 2, 3])


@pytest.mark.parametrize(
    "outcome",
    [
        *({"error": value} for value in (None, "", False, 0, 0.002, [], {}, "None", "0 errors")),
        {"error": {"message": None}},
        {"status": "ok", "exit_code": 0, "stderr": "DeprecationWarning: use_nodes"},
        {"output": "Error: 0"},
        {"output": "Error handling added; this avoids a ValueError: see the docs"},
        {"output": '{"error": null, "errors": 0}'},
        {"output": f"Code executed successfully: {TRACEBACK}"},
        {"output": 'Look for "Traceback (most recent call last):" in the console'},
        {"thought": TRACEBACK},
    ],
    ids=str,
)
def test_a_mention_is_no_error(read, outcome):
    assert read({"step": 1, **outcome}).first_error_step is None


@pytest.mark.parametrize(
    "outcome",
    [
        {"Error": "it broke"},
        {"error": {"type": "KeyError", "message": "cup"}},
        {"error": True},
        {"status": "FAILED"},
        {"ok": False},
        {"returncode": 1},
        {"stderr": TRACEBACK},
        {"result": '{"status": "error", "message": "no such object"}'},
        {"observation": "Error: Object not found"},
        {"output": ERROR},
    ],
    ids=str,
)
def test_ways_to_record_an_error(read, outcome):
    assert read({"step": 0}, {"step": 1, **outcome}).first_error_step == 1


@pytest.mark.parametrize(
    ("text", "step", "error"),
    [
        (f"Building\n{TRACEBACK}\nBlender quit", 1, ERROR),
        (f"== Step 4 ==\nok\n== STEP 5/9 ==\nas in step 2\nError: Python: {TRACEBACK}", 5, ERROR),
        (f'Step 1\n{{"status": "ok"}}\nStep 2\n{TRACEBACK}', 2, ERROR),
        (
            "".join(f"2026-01-02 10:00:01 INFO {x}\n" for x in f"step 3\n{TRACEBACK}".split("\n")),
            3,
            ERROR,
        ),
        (
            '[1] go\n  File "a.py", line 1\n    x = (\n        ^\nSyntaxError: bad',
            1,
            "SyntaxError: bad",
        ),
        ("Step 7\n[tool] Error executing code: no", 7, "Error executing code: no"),
        ('Step 2\n  if r.startswith("Error executing code: "):\n0 errors', None, None),
        ("I saw this once: Error executing code: so I take care", None, None),
        ("", None, None),
    ],
)
def test_plain_text(read, text, step, error):
    log = read(text)
    assert log.first_error_step == step
    assert next((each.error for each in log.steps if each.error), None) == error


def test_a_step_in_two_records_and_a_traceback_between_records(read):
    lines = {"step": 0, "code": "a"}, {"step": 0, "error": None}, {"step": 1, "code": "b"}
    log = read(*lines, TRACEBACK, {"status": "failed"})
    assert [(s.number, s.code, s.error) for s in log.steps] == [(0, "a", None), (1, "b", ERROR)]


def test_replies_find_their_calls(read):
    log = read(call("a", "1"), call("b", "2"), reply("b", ERROR), reply("a", "ok"))
    assert log.first_error_step == 2
    log = read(call("a", "1"), reply("a", "ok"), call("a", "1"), reply("a", ERROR))
    assert log.first_error_step == 2


def test_wrapped_messages_and_is_error(read):
    messages = json.loads(anthropic([STEPS[0]] * 2, ""))
    messages[-1]["content"][0] |= {"is_error": True, "content": "Connection lost"}
    log = read(*({"type": each["role"], "message": each} for each in messages))
    assert (log.first_error_step, log.steps[1].error) == (2, "Connection lost")


def test_requests_that_repeat_the_conversation(read):
    log = read(*(json.loads(openai_chat(STEPS[:n], "")) for n in range(4)))
    assert [step.code for step in log.steps] == [code for code, _ in STEPS]


@each_format
def test_the_excerpt_is_bounded_and_holds_the_error(read, form):
    filler = [("x = 1\n" * 300, None)] * 300
    log = read(form[1]([*filler, ("y\n" * 9000, ERROR), *filler], ""))
    assert log.first_error_step == 301
    assert ERROR in log.excerpt and len(log.excerpt) <= logs.EXCERPT_CHARACTERS


def test_limits(read, monkeypatch):
    with pytest.raises(SceneCheckError, match="nested too deeply"):
        read("[" * 100_000)
    monkeypatch.setattr(logs, "LIMIT_MB", 1)
    with pytest.raises(SceneCheckError, match="over the limit of 1 MB"):
        read("x" * 2**21)


def test_a_broken_record_that_could_hide_the_first_error_is_named(read):
    with pytest.raises(SceneCheckError, match="line 2 is not valid JSON"):
        read({"step": 1}, '{"step": 2, "error": "x",}', {"step": 3, "error": "y"})
    with pytest.raises(SceneCheckError, match="is not valid JSON"):
        read(anthropic(STEPS, "").replace('"cup"', "cup"))
    assert read({"step": 1, "error": "x"}, '{"step": 2, "err', {"step": 3}).first_error_step == 1
