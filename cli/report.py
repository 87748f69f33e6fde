"""`scenecheck report`: a suite's report again, or two runs compared."""

import argparse
import sys
from pathlib import Path

from .batch_options import require_batch
from .terminal import printable, show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit codes: 0 written, 2 could not run."
    add = parser.add_argument
    add("first", metavar="RUN", type=_folder, help="the --out folder of scenecheck suite")
    add("second", metavar="OTHER_RUN", type=_folder, nargs="?", help="a run to compare with it")
    add("--out", metavar="DIR", help="where to write; by default into the last run named")


def run(options: argparse.Namespace) -> int:
    require_batch(options)

    from ..batch.breakdown import load_run
    from ..batch.comparison import Comparison
    from ..batch.pages import comparison_summary, tier_summary, write_comparison, write_report

    if options.second:
        comparison = Comparison(load_run(options.first), load_run(options.second))
        written = write_comparison(comparison, options.out or options.second)
        table = comparison_summary(comparison)
        notes = [f"A is {options.first}, and B is {options.second}.", *comparison.notices]
    else:
        written = write_report(options.first, options.out)
        table, notes = tier_summary(options.first), load_run(options.first).notices
    lines = [*table.split("\n"), "", *notes, f"Wrote {written[0]} and {written[1]}"]
    show("\n".join(map(printable, lines)), sys.stdout)
    return 0


def _folder(argument: str) -> Path:
    """A run may be named by one of its files, too."""
    path = Path(argument)
    return path.parent if path.is_file() and path.stem in ("run", "runs", "report") else path
