"""A whole run: from its scripts to BlenderGym's files, the summary and the page."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from ...compare.surfaces import SAMPLES
from ..figures import clipped, plural
from ..resuming import Answer
from .measuring import clip_scores, measure
from .model import START, Instance, Proposal, Run
from .naming import instance_folders
from .page import write_gym_page
from .records import METRICS, RUN_FILES, SUMMARY_FILE, write_json, write_records
from .results import Candidate, Distances, Result
from .studio import Shot, Studio, Take
from .summary import Json, summarise

_INFINIGEN = "No module named 'infinigen'"


def score_run(run: Run, studio: Studio, out: Path, clip_model: str, shown: int) -> Json:
    """Writes every file, and gives the summary."""
    results, clip_reason = score_instances(run.instances, studio, clip_model, shown)
    setup = studio.setup
    summary = {
        "name": run.name,
        "notices": [*run.notices, *_notices(results, clip_reason)],
        "n_clip_reason": clip_reason,
        "settings": {
            "samples": setup.samples,
            "resolution": setup.resolution,
            "device": setup.device,
            "blender": studio.blender,
            "timeout_sec": setup.timeout,
            "shown_views": shown,
            "clip_model": clip_model,
            "chamfer_points": SAMPLES,
            "versions": studio.versions,
        },
        **summarise(results),
    }
    write_records(out, studio.store, results)
    write_json(out / SUMMARY_FILE, summary)
    write_gym_page(out, summary, results)
    return summary


def score_instances(
    instances: tuple[Instance, ...], studio: Studio, clip_model: str, shown: int
) -> tuple[list[Result], str | None]:
    """A result for each instance, and why there is no N-CLIP, if there is none."""
    goals, shots = shoot_instances(instances, studio)
    pairs = {key: (shot, goals[key[0]]) for key, shot in shots.items() if not shot.failure}
    measured = dict(zip(pairs, measure(studio, list(pairs.values())), strict=True))
    images = [(a.images[file], b.images[file]) for a, b in pairs.values() for file in a.images]
    clip, clip_reason = clip_scores(studio, images, clip_model)

    candidates: dict[Instance, list[Candidate]] = {instance: [] for instance in instances}
    for (instance, script), shot in shots.items():
        found = measured.get((instance, script), {"failure": shot.failure, "detail": shot.detail})
        candidates[instance].append(_candidate(script, shot, goals[instance], found, clip, shown))
    folders = instance_folders(instances, RUN_FILES)
    return [
        _result(instance, folder, goals.get(instance), candidates[instance], shown)
        for instance, folder in zip(instances, folders, strict=True)
    ], clip_reason


def shoot_instances(
    instances: tuple[Instance, ...], studio: Studio
) -> tuple[dict[Instance, Shot], dict[tuple[Instance, Proposal], Shot]]:
    """The goals, and where the goal ran, the start script and each proposal."""
    sources = {i: i.sources for i in instances if i.sources}
    scripts = sum(1 + len(instance.proposals) for instance in sources)
    goals = dict(zip(sources, studio.goals(list(sources.values()), scripts), strict=True))
    takes = {
        (instance, script): Take(own.blend, script.script, goals[instance].views)
        for instance, own in sources.items()
        if not goals[instance].failure
        for script in (Proposal(START, own.start), *instance.proposals)
    }
    return goals, dict(zip(takes, studio.shoot(list(takes.values())), strict=True))


def _candidate(
    script: Proposal,
    shot: Shot,
    goal: Shot,
    found: Answer,
    clip: Mapping[tuple[Path, Path], float],
    shown: int,
) -> Candidate:
    if "failure" in found:
        return Candidate(script.name, script.script, found["failure"], found["detail"])
    views = {
        file: {"n_clip": clip.get((path, goal.images[file])), "pl": found["pl"][file]}
        for file, path in shot.images.items()
    }
    hidden = goal.hidden(shown)
    parts = {"": [*views], "_shown": [f for f in views if f not in hidden], "_hidden": [*hidden]}
    distances: Distances = {
        metric + part: _mean(views[file][metric] for file in files)
        for metric in reversed(METRICS)
        for part, files in parts.items()
    }
    distances["cd"] = found["cd"]
    return Candidate(script.name, script.script, None, "", shot.images, views, distances)


def _mean(values: Iterable[Any]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _result(
    instance: Instance, folder: str, goal: Shot | None, candidates: list[Candidate], shown: int
) -> Result:
    if not goal:
        return Result(instance, folder, instance.problem)
    if goal.failure:
        return Result(instance, folder, f"The goal failed: {goal.detail}")
    result = Result(instance, folder, "", goal.images, goal.hidden(shown), tuple(candidates))
    return (
        result if result.ran else replace(result, problem=f"No script ran: {candidates[0].detail}")
    )


def _notices(results: list[Result], clip_reason: str | None) -> Iterable[str]:
    if unscored := [result for result in results if result.problem]:
        first = unscored[0]
        count = f"{len(unscored):,} of {plural(len(results), 'task')}"
        yield f"Not scored: {count}. The first is {clipped(first.instance.id, 60)}. {first.problem}"
    if any(_INFINIGEN in result.problem for result in results):
        yield "Some goals import Infinigen: give --blender the Blender program that has it."
    if count_without := sum(bool(result.ran and not result.start) for result in results):
        yield f"Tasks whose start script failed have no baseline to improve on: {count_without:,}."
    if clip_reason:
        yield f"{clip_reason} (so n_clip is null)"
