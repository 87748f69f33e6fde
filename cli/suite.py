"""`scenecheck suite`: a whole task set, by tier."""

import argparse
import os
import sys

from ..common.errors import SceneCheckError
from ..task.tiers import TIERS
from .batch_options import MOST_JOBS, add_worker_arguments, require_batch, seconds, workers_from
from .numbers import whole
from .paths import absolute_path, require_writable
from .terminal import printable, show, warn
from .thresholds import add_threshold_arguments, thresholds_from

TIMEOUT, AGENT_TIMEOUT = 120, 1800


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("tasks", type=absolute_path, metavar="TASKS", help="JSON or JSON Lines")
    hint = "a folder, or a CSV or JSON Lines manifest"
    add("outputs", type=absolute_path, metavar="OUTPUTS", help=hint)
    hint = "for the records and the report"
    add("--out", type=absolute_path, required=True, metavar="DIR", help=hint)
    add("--tier", type=_tier, metavar="T", help="run one tier: L1, L2 or L3")
    add("--run-scripts", action="store_true", help="run .py outputs and logs' code; no sandbox")
    add("--render", action="store_true", help="make a preview of each scene")
    add = parser.add_argument_group("agent").add_argument
    hint = "first run this on each task: the prompt is on stdin, and it writes into {output}"
    add("--agent", metavar="COMMAND", help=hint)
    hint = f"its time limit for each task (default {AGENT_TIMEOUT})"
    add("--agent-timeout", type=seconds, default=AGENT_TIMEOUT, metavar="S", help=hint)
    hint = "how many at once (default 1)"
    add("--agent-jobs", type=whole(1, MOST_JOBS), default=1, metavar="N", help=hint)
    add_worker_arguments(parser, TIMEOUT)
    add_threshold_arguments(parser)


def run(options: argparse.Namespace) -> int:
    require_batch(options)

    from ..batch.agent import Agent, split_command
    from ..batch.pages import tier_summary
    from ..batch.scoring import Settings
    from ..batch.suite import RECORD_FILES, Suite

    out, agent = options.out, None
    if options.agent is not None:
        agent = Agent(split_command(options.agent), options.agent_timeout, options.agent_jobs)
        if os.path.isfile(options.outputs):
            raise SceneCheckError("with --agent, OUTPUTS is a folder for the agent to fill")
    if os.path.isdir(out):
        inputs = {"the tasks": str(options.tasks), "the manifest": str(options.outputs)}
        require_writable({f"the run's {name}": str(out / name) for name in RECORD_FILES}, inputs)
    thresholds = thresholds_from(options)
    settings = Settings(out, thresholds, options.timeout, options.run_scripts, options.render)
    suite = Suite(options.tasks, options.outputs, settings, options.tier, agent)
    try:
        with workers_from(options) as workers:
            rows = suite.run(workers, warn)
    except KeyboardInterrupt:
        warn("stopped; the same command resumes")
        raise
    show(f"{tier_summary(out)}\nReport: {printable(str(out / 'report.html'))}", sys.stdout)
    return 0 if all(row["status"] == "pass" for row in rows) else 1


def _tier(text: str) -> str:
    for tier in TIERS:
        if text.lower() in (tier.lower(), tier[1], *tier.lower().split("_")):
            return tier
    raise argparse.ArgumentTypeError(f'expected L1, L2 or L3, found "{text}"')
