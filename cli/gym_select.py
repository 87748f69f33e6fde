"""`scenecheck gym select`: one edit from each task's pool, by tournaments."""

import argparse
import os
import re
import sys

from ..common.errors import SceneCheckError
from .batch_options import require_batch
from .gym_options import add_studio_arguments
from .gym_score import add_run_arguments, read_run
from .model_options import MOST_K, add_judge_arguments, add_model_arguments, open_loop
from .numbers import whole
from .paths import require_writable
from .terminal import printable, show, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser)
    add = parser.add_argument
    hint = "tournaments before the final; several, as in 1,3,5, give a plot (default 1)"
    add("-k", "--k", type=_ks, default=(1,), metavar="K", help=hint)
    add("--with-start", action="store_true", help="put the start script in each pool")
    add_judge_arguments(parser)
    add_model_arguments(parser)
    add_studio_arguments(parser)


def run(options: argparse.Namespace) -> int:
    require_batch(options)

    from ..batch.gym import select_report as files
    from ..batch.gym.selecting import Rules, gather_pools, hold_to_budget, judge_pools

    if options.judge != "model" and (options.base_url or options.model):
        raise SceneCheckError("--base-url and --model go with --judge model")
    out, given = options.out, read_run(options)
    rules = Rules(options.k, options.seed, options.cache_pairs, options.with_start)
    names = files.REPORT_FILE, files.PAGE_FILE, *map(files.metadata_file, rules.ks)
    if os.path.isdir(out):
        inputs = {"the metadata": str(options.metadata), "the task": options.task}
        require_writable({f"the run's {name}": str(out / name) for name in names}, inputs)
    ids = [instance.id for instance in given.instances if instance.sources]
    with open_loop(options, ids, needs_model=False) as (studio, chat, judge):
        pools = gather_pools(given, studio, rules.with_start)
        if chat:
            calls = hold_to_budget(pools, rules, chat.budget)
            show(f"Model calls: at most {calls:,}", sys.stderr)
        judge_pools(pools, judge, rules, chat, options.parallel)
        renders = {key: getattr(options, key) for key in ("samples", "resolution", "shown_views")}
        renders["blender"] = studio.blender
        report = files.write_selection(out, given, pools, judge, rules, chat, renders)
    for notice in report["notices"]:
        warn(notice)
    metadata, page = (printable(str(out / name)) for name in (names[-1], files.PAGE_FILE))
    show(f"{files.terminal_report(report)}\nMetadata: {metadata}\nReport: {page}", sys.stdout)
    return 0 if report["total"]["selections"] else 1


def _ks(text: str) -> tuple[int, ...]:
    parts = re.split(r"[,;\s]+", text.strip(",; "))
    return tuple(sorted(set(map(whole(1, MOST_K), parts))))
