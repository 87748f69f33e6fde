"""Picks the subcommand, and turns whatever happens into an exit code."""

import argparse
import os
import sys
import traceback
from collections.abc import Sequence
from difflib import get_close_matches
from importlib import import_module
from typing import NoReturn

from ..common.errors import SceneCheckError
from .exit_codes import COULD_NOT_RUN, INTERRUPTED
from .terminal import warn

# Each is the module of that name here, with `add_arguments(parser)` and `run(options) -> int`.
SUBCOMMANDS = {
    "check": "evaluate one scene against a task",
    "compare": "measure how far a scene, an image or a folder is from its goal",
    "tier": "write a task list again with each task's tier",
    "suite": "score a whole task set, by tier",
    "report": "write a suite's report again, or compare two runs",
    "gym": "score BlenderGym runs, or pick and make their edits with a model",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise SceneCheckError(f"{message} (see {self.prog} --help)")


def run() -> NoReturn:
    """The program's entry point."""
    arguments = sys.argv[1:]
    # macOS has fork too, but its system libraries don't survive one.
    if sys.platform == "linux" and arguments[:1] in (["check"], ["compare"]):
        from .watching import watched

        sys.exit(watched(lambda: main(arguments)))
    code = main(arguments)
    # Blender may print as it shuts down.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.exit(code)


def main(arguments: Sequence[str], inside_blender: bool = False) -> int:
    options = argparse.Namespace(inside_blender=inside_blender, verbose=False)
    try:
        _parser(arguments[0] if arguments else "").parse_args(arguments, options)
        return int(options.run(options))
    except SystemExit:  # --help
        sys.stdout.flush()
        return 0
    except KeyboardInterrupt:
        return INTERRUPTED
    except SceneCheckError as error:
        problem = str(error)
    except Exception as error:
        if options.verbose:
            traceback.print_exc()
        problem = f"internal error, {error!r}; --verbose shows where"
    warn(problem)
    return COULD_NOT_RUN


def _parser(called: str) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="scenecheck",
        description="Evaluate Blender scenes against tasks.",
        epilog="Exit codes: 0 passed, 1 failed its task, 2 could not run.",
    )
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    if called and not called.startswith("-") and called not in SUBCOMMANDS:
        nearest = get_close_matches(called, SUBCOMMANDS, n=1) or ["check"]
        parser.error(f'"{called}" is not a command; did you mean "scenecheck {nearest[0]}"?')
    for name, summary in SUBCOMMANDS.items():
        subparser = subparsers.add_parser(
            name, help=summary, description=summary, epilog=parser.epilog, allow_abbrev=False
        )
        if name == called:
            module = import_module(f".{name}", __package__)
            module.add_arguments(subparser)
            subparser.add_argument(
                "--verbose", action="store_true", help="show Blender's own log on stderr"
            )
            subparser.set_defaults(run=module.run)
    return parser
