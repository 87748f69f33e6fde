"""`scenecheck tier`: the task list again, with each task's tier."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..common.files import read_bytes, write_bytes
from ..task.document import Json, with_tasks
from ..task.loading import LIMIT_MB, decoded, tasks_from_text
from ..task.model import Task
from ..task.tiers import TIERS, UNKNOWN, Counts, Thresholds, tier_of
from .paths import is_standard_output, require_writable
from .terminal import printable, show
from .thresholds import add_threshold_arguments, thresholds_from

_IDENTITY = ("$schema", "task_id")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("tasks", metavar="TASKS", help="JSON or JSON Lines")
    add("--out", metavar="FILE", help="where to write the list, which may be TASKS; else stdout")
    add_threshold_arguments(parser)


def run(options: argparse.Namespace) -> int:
    from ..checks import CHECKS

    thresholds = thresholds_from(options)
    require_writable({"--out": options.out}, {})
    source = Path(options.tasks)
    data = read_bytes(options.tasks, LIMIT_MB)
    text = decoded(data, source)
    tasks = tasks_from_text(text, source.name, CHECKS)
    tiers = [tier_of(task, thresholds=thresholds).tier for task in tasks]

    is_renamed = options.out is None or Path(options.out).stem != source.stem
    tiered = [_with_tier(task, tier, is_renamed) for task, tier in zip(tasks, tiers, strict=True)]
    data = with_tasks(text, tiered, False).encode(json.detect_encoding(data), "backslashreplace")
    summary = _summary(tasks, tiers, thresholds)
    if options.out is None or is_standard_output(options.out):
        with suppress(BrokenPipeError), open(1, "wb", closefd=False) as stdout:
            stdout.write(data)
        show(summary, sys.stderr)
    else:
        write_bytes(options.out, data)
        show(f"{summary}\nWrote {printable(options.out)}", sys.stdout)
    return 0


def _with_tier(task: Task, tier: str, is_renamed: bool) -> Json:
    """A task with no id is called after its file, so under another name it needs one."""
    items = list(task.source.items())
    added = {"task_id": task.task_id} if is_renamed else {}
    new = [item for item in (added | {"tier": tier}).items() if item[0] not in task.source]
    at = next((i for i, (key, _) in enumerate(items) if key not in _IDENTITY), len(items))
    return dict(items[:at] + new + items[at:]) | {"tier": tier}


def _summary(tasks: Sequence[Task], tiers: Sequence[str], thresholds: Thresholds) -> str:
    counts = Counter(tiers)
    lifted = ", or names a parent" if thresholds.parent_lifts_to_l3 else ""
    rules = _at_most(thresholds.l1), _at_most(thresholds.l2), f"more of any{lifted}"
    rows = dict(zip(TIERS, rules, strict=True))
    if counts[UNKNOWN]:
        rows[UNKNOWN] = "lists no objects; `scenecheck suite` tiers it by its scene"
    digits = len(f"{len(tasks):,}")
    lines = [f"{tier:<12}  {counts[tier]:>{digits},}  {rule}" for tier, rule in rows.items()]
    total = f"{len(tasks):,} task{'s' if len(tasks) > 1 else ''}"
    before = (task.source.get("tier") for task in tasks)
    if moved := sum(old not in (None, new) for old, new in zip(before, tiers, strict=True)):
        total += f"; {moved:,} had another tier before"
    return "\n".join([*lines, total])


def _at_most(limit: Counts) -> str:
    return f"objects <= {limit.objects}, materials <= {limit.materials}, lights <= {limit.lights}"
