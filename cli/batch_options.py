"""The options of every command that runs many files on workers."""

import argparse
import math
from importlib.util import find_spec
from typing import TYPE_CHECKING

from ..common.errors import SceneCheckError
from .numbers import whole

if TYPE_CHECKING:
    from ..batch.workers import Workers

MOST_JOBS = 1024


def add_worker_arguments(
    parser: argparse.ArgumentParser, timeout: float, jobs: str = "one per core"
) -> None:
    add = parser.add_argument_group("workers").add_argument
    hint = f"Blender processes (default: {jobs})"
    add("--jobs", type=whole(1, MOST_JOBS), metavar="N", help=hint)
    hint = f"the time limit for each file (default {timeout:g})"
    add("--timeout", type=seconds, default=timeout, metavar="S", help=hint)
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster, which shares the files")


def require_batch(options: argparse.Namespace) -> None:
    """Call it before importing from batch/, which the extension's zip leaves out."""
    if options.inside_blender or not find_spec("..batch", __package__):
        raise SceneCheckError(
            'this command runs outside Blender: run "pip install ." in Scene Check\'s folder'
        )


def workers_from(options: argparse.Namespace, hidden_variables: tuple[str, ...] = ()) -> "Workers":
    from ..batch.workers import open_workers

    if options.jobs and options.scheduler is not None:
        raise SceneCheckError("--jobs can't go with --scheduler: each Dask thread runs one job")
    return open_workers(options.jobs, options.scheduler, hidden_variables, options.verbose)


def seconds(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f'expected seconds, more than 0, found "{text}"')
