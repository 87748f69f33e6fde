"""What BlenderGym's files leave out: counts, the baseline, improvement and intervals."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from ..statistics import bootstrap_mean, wilson
from .model import START
from .results import MEASURES, Candidate, Result, by_category, value

Json = dict[str, Any]


def summarise(results: list[Result]) -> Json:
    """There is no mean across categories, whose distances differ in scale."""
    return {
        "total": _group(results, with_means=False),
        "categories": {name: _group(own) for name, own in by_category(results).items()},
        "tasks": [_task(result) for result in results],
    }


def _group(results: list[Result], with_means: bool = True) -> Json:
    measures = {key: _measure(results, key, with_means) for key in MEASURES}
    return {
        "tasks": len(results),
        "attempted": sum(bool(r.instance.proposals or r.instance.selected) for r in results),
        "executable": sum(bool(r.executable) for r in results),
        "scored": sum(bool(r.ran) for r in results),
        "proposals": sum(len(r.instance.proposals) for r in results),
        "executable_proposals": sum(r.executable for r in results),
        "selections": sum(r.instance.selected is not None for r in results),
        "executable_selections": sum(r.selected is not None for r in results),
        **measures,
    }


def _measure(results: list[Result], key: str, with_means: bool) -> Json | None:
    bests = [result.best(key) for result in results]
    if not any(bests):
        return None
    figures = {
        "start_was_best": sum(best is not None and best.name == START for best in bests),
        "best_improved": share([r.improved(r.best(key), key) for r in results]),
        "selected_improved": share([r.improved(r.selected, key) for r in results]),
    }
    picks = {
        "baseline": (r.start for r in results),
        "best": bests,
        "selected": (r.selected for r in results),
        "selected_or_start": (r.selected or r.start for r in results),
    }
    return figures | {name: _mean(own, key) for name, own in picks.items() if with_means}


def share(flags: list[bool]) -> Json:
    return {"count": sum(flags), **asdict(wilson(sum(flags), len(flags)))}


def _mean(candidates: Iterable[Candidate | None], key: str) -> Json | None:
    values = [[found] for c in candidates if (found := value(c, key)) is not None]
    return {"count": len(values), **asdict(bootstrap_mean(values))} if values else None


def _task(result: Result) -> Json:
    instance = result.instance
    return {
        "category": instance.category,
        "id": instance.id,
        "folder": result.folder if result.goal_images else None,
        "scored": bool(result.ran),
        "problem": result.problem or None,
        "notes": instance.notes,
        "hidden_views": result.hidden,
        "selected": instance.selected,
        "best": {key: best.name if (best := result.best(key)) else None for key in MEASURES},
        "scripts": {
            c.name: {"path": str(c.script), "failure": c.failure, "detail": c.detail, **c.distances}
            for c in result.candidates
        },
    }
