import csv
import subprocess
import sys
from collections import Counter

import pytest
from make_suite import PLANS, TIERS, write_suite

from scenecheck.report.finding import FAILURE_TYPES


def test_every_failure_type_is_planted(tmp_path):
    metas = [task["meta"] for task in write_suite(tmp_path)]
    assert Counter(meta["tier"] for meta in metas) == dict.fromkeys(TIERS, 12)
    planted = {answer["failure_type"] for meta in metas for answer in meta["planted"].values()}
    others = {None, "script_error", "timeout", "crash", "unreadable"}
    assert planted == set(FAILURE_TYPES) - {"goal_mismatch"} | others


@pytest.mark.slow
@pytest.mark.parametrize("agent", PLANS)
def test_the_suite_finds_what_was_planted(agent, tmp_path):
    tasks = write_suite(tmp_path)
    line = f"suite synthetic-tasks.jsonl {agent} --out run --run-scripts --timeout 5"
    command = [sys.executable, "-m", "scenecheck", *line.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 1, done.stderr
    with open(tmp_path / "run/runs.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for task, row in zip(tasks, rows, strict=True):
        answer = task["meta"]["planted"][agent]
        expected = {key: str(value or "") for key, value in answer.items()}
        expected |= {"task_id": task["task_id"], "tier": task["meta"]["tier"]}
        expected["status"] = "fail" if answer["failure_type"] else "pass"
        assert {key: row[key] for key in expected} == expected, row["note"]
