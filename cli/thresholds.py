"""The options that move the borders between tiers."""

import argparse
from dataclasses import asdict

from ..common.errors import SceneCheckError
from ..task.tiers import DEFAULT_THRESHOLDS, Counts, Thresholds

_DEFAULTS = {"l1": asdict(DEFAULT_THRESHOLDS.l1), "l2": asdict(DEFAULT_THRESHOLDS.l2)}


def add_threshold_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("tier thresholds").add_argument
    for tier, limits in _DEFAULTS.items():
        for kind, most in limits.items():
            hint = f"the most {kind} in an {tier.upper()} task (default {most})"
            add(f"--{tier}-{kind}", type=_count, default=most, metavar="N", help=hint)
    add("--parent-lifts-to-l3", action="store_true", help="a task that names a parent is L3")


def thresholds_from(options: argparse.Namespace) -> Thresholds:
    l1, l2 = (
        {kind: getattr(options, f"{tier}_{kind}") for kind in limits}
        for tier, limits in _DEFAULTS.items()
    )
    for kind in l1:
        if l1[kind] > l2[kind]:
            raise SceneCheckError(
                f"--l1-{kind} ({l1[kind]}) is more than --l2-{kind} ({l2[kind]}); "
                "L2 must allow at least as many as L1"
            )
    return Thresholds(Counts(**l1), Counts(**l2), options.parent_lifts_to_l3)


def _count(text: str) -> int:
    if not text.strip().isdecimal():
        raise argparse.ArgumentTypeError(f'expected a whole number, 0 or more, found "{text}"')
    return int(text)
