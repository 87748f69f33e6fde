"""A scored run as a page, and for the terminal."""

from collections.abc import Callable
from pathlib import Path

from ..figures import percent, plural, span
from ..pages import text_table
from ..previews import embedded
from ..privacy import Folders
from ..statistics import Estimate
from ..templating import write_page
from .records import PAGE_FILE
from .results import MEASURES, Candidate, Result, by_category
from .summary import Json


def write_gym_page(out: Path, summary: Json, results: list[Result]) -> None:
    rows = [r.goal_images for r in results] + [c.images for r in results for c in _pictured(r)]
    short = Folders(str(out))
    write_page(
        "gym.html",
        out / PAGE_FILE,
        summary=summary,
        headline=headline(summary["total"]),
        notices=map(short, summary["notices"]),
        short=short,
        groups=by_category(results),
        measures=MEASURES,
        pictured=_pictured,
        pictures=embedded({path for images in rows for path in images.values()}),
        distance=distance,
        interval=interval,
    )


def headline(total: Json) -> str:
    scored = f"{total['scored']:,} of {plural(total['tasks'], 'task')} scored."
    if not total["pl"]:
        return scored
    best, selected = (total["pl"][f"{pick}_improved"] for pick in ("best", "selected"))
    if not total["selections"]:
        return f"{scored} None has a selected edit; the oracle's pick lowered PL in {_rate(best)}."
    return (
        f"{scored} The selected edit lowered PL in {_rate(selected)};"
        f" the oracle's pick did in {best['count']:,}."
    )


def terminal_summary(summary: Json) -> str:
    counts = "tasks", "attempted", "executable", "scored"
    rows = [["Category", *map(str.title, counts), "PL: start", "selected", "oracle-best"]]
    for name, group in summary["categories"].items():
        means = [(group["pl"] or {}).get(pick) for pick in ("baseline", "selected", "best")]
        cells = [f"{distance(mean['value'])} ({mean['count']})" if mean else "-" for mean in means]
        rows.append([name, *(f"{group[count]:,}" for count in counts), *cells])
    return f"{text_table(rows)}\n{headline(summary['total'])}"


def distance(amount: float | None) -> str:
    return "–" if amount is None else f"{amount:.3g}"


def interval(figure: Json, say: Callable[[float], str] = percent) -> str:
    return span(Estimate(figure["value"], figure["interval"]), say)


def _rate(share: Json) -> str:
    return f"{share['count']:,} ({percent(share['value'])} of all, 95% interval {interval(share)})"


def _pictured(result: Result) -> list[Candidate]:
    chosen = result.start, result.selected, result.best("pl")
    return list({candidate.name: candidate for candidate in chosen if candidate}.values())
