"""What `gym select` writes: metadata for `gym score`, and its report as JSON, a page and text."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

from ..figures import clipped, percent, plural
from ..pages import text_table
from ..privacy import Folders
from ..templating import write_page
from .chat import Chat, describe_usage
from .judges import Judge
from .metadata import metadata_of
from .model import Run
from .page import distance, interval
from .records import write_json
from .select_summary import summarise_pools
from .selecting import Pool, Rules
from .summary import Json

REPORT_FILE, PAGE_FILE = "select-report.json", "select-report.html"


def metadata_file(k: int) -> str:
    return f"selected-k{k}.json"


def write_selection(
    out: Path,
    run: Run,
    pools: list[Pool],
    judge: Judge,
    rules: Rules,
    chat: Chat | None,
    renders: Json,
) -> Json:
    """Writes every file, and gives the report."""
    for k in rules.ks:
        instances = tuple(replace(pool.instance, selected=pool.selected(k)) for pool in pools)
        name = f"{run.name}, {judge.name} judge, k = {k}"
        write_json(out / metadata_file(k), metadata_of(Run(name, instances)))
    figures = summarise_pools(pools, rules.ks)
    report = {
        "name": run.name,
        "judge": {"name": judge.name, "description": judge.description},
        "notices": [*run.notices, *_notices(pools, figures["total"], judge)],
        "settings": asdict(rules) | renders,
        "usage": chat.usage() if chat else None,
        **figures,
    }
    write_json(out / REPORT_FILE, report)
    short = Folders(str(out))
    write_page(
        "gym_select.html",
        out / PAGE_FILE,
        report=report,
        headline=_headline(report),
        cost=_cost(report),
        notices=map(short, report["notices"]),
        short=short,
        distance=distance,
        interval=interval,
    )
    return report


def terminal_report(report: Json) -> str:
    judging = [
        ["k", "Comparisons", "Undecided", "Picked left", "Agreed with oracle", "Picked the best"]
    ]
    for row in report["by_k"]:
        shares = (_rate(row[key]) for key in ("picked_left", "agreed_with_oracle", "picked_best"))
        judging.append([*(f"{row[key]:,}" for key in ("k", "comparisons", "undecided")), *shares])
    ks = [f"gap, k={k}" for k in report["settings"]["ks"]]
    gaps = [["Category", "Tasks", "Selected", "PL: oracle-best", *ks]]
    for name, group in report["categories"].items():
        values = [row["gap"]["value"] for row in group["by_k"]] or [None] * len(ks)
        cells = map(distance, [group["pl"] and group["pl"]["best"], *values])
        gaps.append([name, f"{group['tasks']:,}", f"{group['selections']:,}", *cells])
    return f"{text_table(judging)}\n\n{text_table(gaps)}\n\n{_headline(report)}\n{_cost(report)}"


def _headline(report: Json) -> str:
    total, last = report["total"], report["by_k"][-1]
    return (
        f"Judged by {report['judge']['description']}."
        f" {total['selections']:,} of {plural(total['tasks'], 'task')} got a selection."
        f" At k = {last['k']} it was the pool's best in {last['picked_best']['count']:,}."
    )


def _cost(report: Json) -> str:
    calls = describe_usage(report["usage"]) if report["usage"] else "No model was called."
    return f"Comparisons in all: {report['total']['comparisons']:,}. {calls}"


def _rate(share: Json | None) -> str:
    return f"{percent(share['value'])} ({share['count']:,}/{share['of']:,})" if share else "–"


def _notices(pools: list[Pool], total: Json, judge: Judge) -> Iterator[str]:
    if failed := [pool for pool in pools if pool.problem]:
        count = f"{len(failed):,} of {plural(len(pools), 'task')}"
        name = clipped(failed[0].instance.id, 60)
        yield f"No selection: {count}. The first is {name}. {failed[0].problem}"
    if judge.notice:
        yield judge.notice
    if judge.name == "oracle":
        yield "The oracle measures against the goal, so its picks are an upper bound, not a result."
    elif 2 * total["undecided"] > total["comparisons"] - total["against_itself"]:
        count = f"{total['undecided']:,} of {plural(total['comparisons'], 'comparison')}"
        yield f"The judge gave no verdict in {count}, so chance had a large part."
