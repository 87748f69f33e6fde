"""BlenderGym's own output files, in its shapes."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import Any

from ...common.files import write_bytes
from ...common.store import Store, make_folder
from .model import CATEGORIES, GOAL
from .results import Candidate, Result, by_category, value

METRICS = "n_clip", "pl"
LEAST_SCORED_SHARE = 0.25
SUMMARY_FILE, PAGE_FILE = "summary.json", "report.html"
RUN_FILES = (
    *(f"{name}_scores.json" for name in (*CATEGORIES, "intermediate", "overall")),
    SUMMARY_FILE,
    PAGE_FILE,
)
_WRITTEN = "gym-records"


def write_json(path: Path, document: object) -> None:
    write_bytes(path, json.dumps(document, indent=2, allow_nan=False).encode() + b"\n")


def write_records(out: Path, store: Store, results: list[Result]) -> None:
    """Also removes what the last run wrote and this one doesn't, unless it was edited since."""
    written = {}
    for name, content in _files(results):
        make_folder((out / name).parent)
        if not isinstance(content, Path):
            write_json(out / name, content)
        elif store.state(str(out / name)) != store.state(str(content)):
            write_bytes(out / name, content.read_bytes())
        written[name] = store.state(str(out / name))
    for name, state in (store.get(_WRITTEN) or {}).items():
        if name not in written and store.state(str(out / name)) == state:
            with suppress(OSError):  # a folder that still holds something stays
                (out / name).unlink()
                for folder in Path(name).parents[:-1]:
                    (out / folder).rmdir()
    store.put(_WRITTEN, written)


def _files(results: list[Result]) -> Iterator[tuple[str, object]]:
    for result in results:
        pictures = {GOAL: result.goal_images} | {c.name: c.images for c in result.ran}
        for name, images in pictures.items():
            yield from ((f"{result.folder}/{name}/{file}", path) for file, path in images.items())
        if result.ran:
            yield f"{result.folder}/scores.json", _scores(result)
    groups = by_category(results)
    lists = {category: _lists(group) for category, group in groups.items()}
    yield from ((f"{category}_scores.json", own) for category, own in lists.items())
    yield "intermediate_scores.json", lists
    yield "overall_scores.json", {key: _means(lists[key], len(groups[key])) for key in groups}


def _scores(result: Result) -> dict[str, Any]:
    scores: dict[str, Any] = {c.name: c.views | _averages(c) for c in result.ran}
    for metric in METRICS:
        best = result.best(metric)
        scores[f"best_{metric}"] = [best and best.name, value(best, metric)]
    if selected := result.selected:
        scores["selected_scores"] = [selected.name, _averages(selected)]
    return scores


def _averages(candidate: Candidate) -> dict[str, Any]:
    return {f"avg_{metric}": candidate.distances[metric] for metric in METRICS}


def _lists(results: list[Result]) -> dict[str, list[float | None]]:
    lists = {}
    for metric in METRICS:
        lists[f"best_{metric}"] = [value(r.best(metric), metric) for r in results if r.ran]
        lists[f"selected_{metric}"] = [value(r.selected, metric) for r in results if r.selected]
    return lists


def _means(lists: dict[str, list[Any]], tasks: int) -> dict[str, float | None]:
    if len(lists["best_pl"]) < LEAST_SCORED_SHARE * tasks:
        return {}
    return {key: None if None in own else fmean(own) for key, own in lists.items() if own}
