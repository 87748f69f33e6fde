import json
import random

import pytest

from scenecheck.task.document import tasks_in, with_tasks

TASKS = [
    {"meta": {"a": [1, "}, ]"]}, "objects": [{"name": "杯", "count": 2}, {"name": "B"}]},
    {"task_id": 7, "objects": []},
]
FORMS = {
    "compact": json.dumps(TASKS, separators=(",", ":")),
    "indented": json.dumps(TASKS, indent="\t").replace("\n", "\r\n"),
    "lines": "\n\n".join(map(json.dumps, TASKS)) + "\n",
    "single": json.dumps(TASKS[0], indent=4),
    "one line": json.dumps(TASKS[0]) + "\n",
}


def scramble(value, rng):
    keys = list(value) if isinstance(value, dict) else range(len(value))
    for key in reversed(keys):
        if (roll := rng.random()) < 0.2:
            del value[key]
        elif roll < 0.3:
            value[key] = rng.choice([None, "x", [], {"k": [1]}])
        elif isinstance(value[key], dict | list):
            scramble(value[key], rng)
    if rng.random() < 0.4:
        value.update(allow=[{"n": 3}]) if isinstance(value, dict) else value.append({"name": "C"})


@pytest.mark.parametrize("form", FORMS)
def test_any_change_reads_back(form):
    text, rng = FORMS[form], random.Random(1)
    assert with_tasks(text, tasks_in(text), as_lines=False) == text
    for _ in range(200):
        tasks = tasks_in(text)
        scramble(tasks[0], rng)
        tasks += [{"objects": [{"name": "New"}]}] * rng.randrange(2)
        saved = with_tasks(text, tasks, as_lines=False)
        assert tasks_in(saved) == tasks
        if form == "lines":
            assert [json.loads(line) for line in saved.splitlines() if line] == tasks
        else:
            assert json.loads(saved) in (tasks, tasks[0])
        if form == "indented":
            assert "\n" not in saved.replace("\r\n", "")


def test_json_lines_stay_lines_from_the_start():
    text = with_tasks("", TASKS[:1], as_lines=True)
    assert list(map(json.loads, with_tasks(text, TASKS, as_lines=True).splitlines())) == TASKS
