"""A run's report and two runs' comparison: as a page, as Markdown, and for the terminal."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ..common.files import StrPath
from .breakdown import Tier, load_run
from .comparison import Comparison, PairedTier
from .figures import percent, points, span
from .previews import embedded
from .results import Result
from .templating import write_pages


def write_report(folder: StrPath, out: StrPath | None = None) -> list[Path]:
    """Writes report.html and report.md into `out`, or beside the run's records."""
    run = load_run(folder)
    previews = _previews(run.tasks)
    return write_pages(
        "report", Path(out or folder), run=run, notices=run.notices, previews=previews
    )


def tier_summary(folder: StrPath) -> str:
    run = load_run(folder)
    headings = ("Tier", "Passed", "Rate", "95% interval", "Most common failure")
    return text_table([headings, *map(_tier_row, [*run.tiers, run.total])])


def write_comparison(comparison: Comparison, out: StrPath) -> list[Path]:
    """Writes comparison.html and comparison.md."""
    previews = _previews(task for pair in comparison.total.pairs for task in (pair.a, pair.b))
    notices = comparison.notices
    return write_pages(
        "comparison", Path(out), comparison=comparison, notices=notices, previews=previews
    )


def comparison_summary(comparison: Comparison) -> str:
    headings = ("Tier", "Tasks", "A", "B", "B - A", "95% interval", "Verdict")
    rows = map(_paired_row, [*comparison.tiers, comparison.total])
    return text_table([headings, *rows]).replace("−", "-")


def _paired_row(tier: PairedTier) -> tuple[str, ...]:
    if not tier.pairs:
        return tier.name, "0", "", "", "", "", "not covered"
    rates = percent(tier.a.rate.value), percent(tier.b.rate.value)
    difference = points(tier.difference.value), span(tier.difference, points)
    return tier.name, f"{len(tier.pairs):,}", *rates, *difference, tier.verdict


def _tier_row(tier: Tier) -> tuple[str, ...]:
    if not tier.tasks:
        return tier.name, "not covered", "", "", ""
    common = ", ".join(tier.most_common) + (" (tied)" if len(tier.most_common) > 1 else "")
    return tier.name, tier.score, percent(tier.rate.value), span(tier.rate), common


def text_table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _previews(tasks: Iterable[Result]) -> dict[Path, str]:
    return embedded({task.preview for task in tasks if task.preview})
