"""`scenecheck gym score`: in place of BlenderGym's evaluator."""

import argparse
import os
import sys
from typing import TYPE_CHECKING

from ..common.errors import SceneCheckError
from ..compare.clip import DEFAULT_MODEL
from .batch_options import require_batch
from .gym_options import add_studio_arguments, open_studio
from .paths import absolute_path, require_writable
from .terminal import printable, show, warn

if TYPE_CHECKING:
    from ..batch.gym.model import Run


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    hint = "BlenderGym's metadata file, or its data folder together with --edits"
    add("metadata", type=absolute_path, metavar="METADATA", help=hint)
    hint = "holds placement1.py or placement1/*.py, and so on; they run with no sandbox"
    add("--edits", type=absolute_path, metavar="FOLDER", help=hint)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser)
    add = parser.add_argument
    hint = f"for N-CLIP: a name on the hub, or a folder (default {DEFAULT_MODEL})"
    add("--clip-model", type=_model, default=DEFAULT_MODEL, metavar="MODEL", help=hint)
    add_studio_arguments(parser)


def run(options: argparse.Namespace) -> int:
    require_batch(options)

    from ..batch.gym.page import terminal_summary
    from ..batch.gym.records import PAGE_FILE, RUN_FILES
    from ..batch.gym.scoring import score_run

    out, given = options.out, read_run(options)
    if os.path.isdir(out):
        outputs = {f"the run's {name}": str(out / name) for name in RUN_FILES}
        require_writable(outputs, {"the metadata": str(options.metadata)})
    with open_studio(options) as studio:
        summary = score_run(given, studio, out, options.clip_model, options.shown_views)
    for notice in summary["notices"]:
        warn(notice)
    show(f"{terminal_summary(summary)}\nReport: {printable(str(out / PAGE_FILE))}", sys.stdout)
    return 0 if summary["total"]["scored"] else 1


def read_run(options: argparse.Namespace) -> "Run":
    from ..batch.gym.folders import read_folders
    from ..batch.gym.metadata import read_metadata

    if options.edits and not os.path.isdir(options.metadata):
        raise SceneCheckError(f"--edits goes with a data folder, and {options.metadata} is none")
    if options.edits:
        return read_folders(options.metadata, options.edits)
    if os.path.isdir(options.metadata):
        raise SceneCheckError("a data folder needs --edits, the folder of the scripts to score")
    return read_metadata(options.metadata)


def _model(text: str) -> str:
    return os.path.abspath(text) if os.path.isdir(text) else text
