"""The options of every `gym` action that renders."""

import argparse
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..common.store import make_folder
from ..compare.views import DEVICES, LARGEST_SIDE, MOST_SAMPLES, SMALLEST_SIDE
from .batch_options import add_worker_arguments, workers_from
from .numbers import whole
from .paths import absolute_path
from .terminal import warn

if TYPE_CHECKING:
    from ..batch.gym.studio import Studio

SAMPLES = RESOLUTION = 512
SHOWN_VIEWS, MOST_VIEWS = 2, 5
TIMEOUT = 3600


def add_studio_arguments(parser: argparse.ArgumentParser) -> None:
    hint = "for the renders and the results"
    parser.add_argument("--out", type=absolute_path, required=True, metavar="DIR", help=hint)
    add = parser.add_argument_group("renders").add_argument
    hint = f"for each pixel (default {SAMPLES})"
    add("--samples", type=whole(1, MOST_SAMPLES), default=SAMPLES, metavar="N", help=hint)
    hint, side = f"pixels on each side (default {RESOLUTION})", whole(SMALLEST_SIDE, LARGEST_SIDE)
    add("--resolution", type=side, default=RESOLUTION, metavar="N", help=hint)
    hint = f"how many views a model sees; the rest are hidden (default {SHOWN_VIEWS})"
    add("--shown-views", type=whole(1, MOST_VIEWS), default=SHOWN_VIEWS, metavar="N", help=hint)
    add("--blender", metavar="PATH", help="render in this Blender program, 3.6 or later")
    hint = f"one of {', '.join(DEVICES)} (default CPU)"
    add("--device", type=str.upper, choices=DEVICES, default="CPU", metavar="D", help=hint)
    add_worker_arguments(parser, TIMEOUT, jobs="one per core, or fewer for heavy renders")


@contextmanager
def open_studio(
    options: argparse.Namespace, hidden_variables: tuple[str, ...] = ()
) -> Iterator["Studio"]:
    from ..batch.gym.program import find_program
    from ..batch.gym.studio import Setup, Studio

    program = options.blender
    if program is not None:
        is_remote = options.scheduler is not None and os.path.isabs(program)
        program = program if is_remote else find_program(program)
    setup = Setup(options.samples, options.resolution, options.timeout, options.device, program)
    if options.scheduler is None:
        options.jobs = options.jobs or setup.best_job_count
    try:
        with workers_from(options, hidden_variables) as workers:
            yield Studio(workers, make_folder(options.out), setup)
    except KeyboardInterrupt:
        warn("stopped; the same command resumes")
        raise
