"""`scenecheck gym`: BlenderGym runs."""

import argparse
from importlib import import_module

# Each is the module gym_NAME here, with `add_arguments(parser)` and `run(options) -> int`.
ACTIONS = {
    "score": "score a run as BlenderGym does, with counts and a baseline; runs its scripts",
    "select": "pick one of each task's edits by tournaments, with a judge; runs the edits",
    "edit": "have a model edit each task's script, and a judge pick; runs the model's code",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit codes: 0 done, 1 no task got a result, 2 could not run."
    subparsers = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    for name, summary in ACTIONS.items():
        subparser = subparsers.add_parser(
            name, help=summary, description=summary, epilog=parser.epilog, allow_abbrev=False
        )
        module = import_module(f".gym_{name}", __package__)
        module.add_arguments(subparser)
        hint = "show Blender's own log on stderr"
        subparser.add_argument(
            "--verbose", action="store_true", default=argparse.SUPPRESS, help=hint
        )
        subparser.set_defaults(action=module.run)


def run(options: argparse.Namespace) -> int:
    return int(options.action(options))
