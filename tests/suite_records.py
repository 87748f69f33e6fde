"""Run folders as `scenecheck suite` writes them, made without Blender."""

import json
from dataclasses import asdict

from scenecheck.task.tiers import Thresholds

L1, L2, L3 = "L1_single", "L2_composite", "L3_complex"


def finding(message, failure_type="overlap", severity="error"):
    names = {"object": "Cup", "check": failure_type, "other": None}
    values = {"expected": None, "actual": None, "message": message}
    return names | values | {"severity": severity, "failure_type": failure_type}


def row(task_id, tier=L1, failure=None, **more):
    empty = "first_error_step elapsed_sec blend_path log_path render_path note family log_excerpt"
    return {
        **dict.fromkeys(empty.split()),
        "task_id": task_id,
        "tier": tier,
        "tier_source": "task",
        "object_count": 1,
        "material_count": 1,
        "light_count": 0,
        "status": "fail" if failure else "pass",
        "failure_type": failure,
        "prompt": "A cup",
        "findings": [],
        "hashes": {},
        **more,
    }


def run_folder(folder, rows, **about):
    folder.mkdir(parents=True, exist_ok=True)
    usual = {
        "format": 1,
        "task_set": "tasks.jsonl",
        "task_set_sha256": "ab" * 32,
        "outputs": "outputs",
        "tier_filter": None,
        "thresholds": asdict(Thresholds()),
        "versions": {"scenecheck": "0.1.0", "blender": "4.5.0"},
        "task_count": len(rows),
    }
    (folder / "run.json").write_text(json.dumps(usual | about))
    (folder / "runs.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return folder
