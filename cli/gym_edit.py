"""`scenecheck gym edit`: a model edits each task's script, and a judge picks among the edits."""

import argparse
import os
import shlex
import sys
from typing import TYPE_CHECKING

from ..common.errors import SceneCheckError
from ..common.text import some
from .batch_options import require_batch
from .gym_options import add_studio_arguments
from .model_options import MOST_K, add_judge_arguments, add_model_arguments, open_loop
from .numbers import whole
from .paths import absolute_path, require_writable
from .terminal import printable, show, warn

if TYPE_CHECKING:
    from ..batch.gym.model import Instance

DEPTH, BREADTH, MOST = 3, 4, 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=absolute_path, metavar="DATA", help="BlenderGym's data folder")
    add("--run-scripts", action="store_true", help="needed: runs the model's code; no sandbox")
    hint = "tasks or categories, as in placement7,lighting (default: all)"
    add("--only", action="append", metavar="NAMES", help=hint)
    hint = f"rounds, which tune and leap in turn (default {DEPTH})"
    add("--depth", type=whole(1, MOST), default=DEPTH, metavar="N", help=hint)
    hint = f"edits in each round (default {BREADTH})"
    add("--breadth", type=whole(1, MOST), default=BREADTH, metavar="N", help=hint)
    hint = "tournaments in each round, before their final (default 1)"
    add("-k", "--k", type=whole(1, MOST_K), default=1, metavar="N", help=hint)
    add_model_arguments(parser)
    add_judge_arguments(parser)
    add_studio_arguments(parser)


def run(options: argparse.Namespace) -> int:
    require_batch(options)
    if not options.run_scripts:
        raise SceneCheckError(
            "this runs a model's code with no sandbox; allow it with --run-scripts"
        )

    from ..batch.gym.edit import Loop, Plan
    from ..batch.gym.edit_records import LOG_FILE, METADATA_FILE, describe_edits, write_edit_records

    out, instances = options.out, _instances(options)
    if os.path.isdir(out):
        require_writable({name: str(out / name) for name in (METADATA_FILE, LOG_FILE)}, {})
    shape = options.depth, options.breadth, options.k
    plan = Plan(*shape, options.shown_views, options.seed, options.cache_pairs, options.parallel)
    with open_loop(options, [i.id for i in instances], needs_model=True) as (studio, chat, judge):
        assert chat
        loop = Loop(studio, chat, judge, plan, out)
        loop.begin(instances)
        for name, problem in loop.problems.items():
            warn(f"{name} is left out. {problem}")
        for _ in range(plan.depth):
            loop.play_round()
            log = write_edit_records(loop, instances)
    if judge.notice:
        warn(judge.notice)
    show(f"{describe_edits(log)}\nScore it: {printable(_score_command(options))}", sys.stdout)
    return 0 if loop.searches else 1


def _instances(options: argparse.Namespace) -> list["Instance"]:
    from ..batch.gym.folders import read_data

    instances = read_data(options.data)
    if not (wanted := set(" ".join(options.only or ()).lower().replace(",", " ").split())):
        return instances
    if unknown := wanted.difference(*((i.id.lower(), i.category) for i in instances)):
        raise SceneCheckError(f"{options.data} has no task or category {some(sorted(unknown))}")
    return [i for i in instances if wanted & {i.id.lower(), i.category}]


def _score_command(options: argparse.Namespace) -> str:
    """With this run's folder and settings, it renders nothing again."""
    from ..batch.gym.edit_records import METADATA_FILE

    words = ["scenecheck", "gym", "score", str(options.out / METADATA_FILE)]
    for name in "out", "samples", "resolution", "shown_views", "device", "blender", "timeout":
        if value := getattr(options, name):
            words += [f"--{name.replace('_', '-')}", str(value)]
    return shlex.join(words)
