"""`scenecheck compare`: two scenes, two images or two folders."""

from __future__ import annotations

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..common.errors import SceneCheckError
from ..common.files import write_bytes
from ..common.steps import finish
from ..common.store import make_folder
from ..compare.clip import DEFAULT_MODEL
from ..compare.pictures import IMAGE_ENDINGS, PICTURE_FOLDERS, compare_images, is_image_name
from ..compare.result import OF_VIEWS, Comparison
from ..compare.views import DEVICES, LARGEST_SIDE, MOST_SAMPLES, SMALLEST_SIDE, Resolution
from ..scene.formats import FORMAT_NAMES, cannot_open, is_scene_name, scene_format
from ..task.model import Goal
from .numbers import whole
from .paths import is_standard_output, require_writable
from .session import blender_session
from .terminal import padded, printable, show, width

OBJECTS_SHOWN = 10
_LABELS = {"pl": "PL", "n_clip": "N-CLIP", "cd": "Chamfer distance"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit codes: 0 compared, 1 a view is missing on one side, 2 could not run."
    add = parser.add_argument
    add("candidate", metavar="CANDIDATE", help="a scene, an image or a folder of images")
    add("goal", metavar="GOAL", help="the same; a scene may also be held to images")
    add("--json", metavar="FILE", help="write the distances")
    add("--out", metavar="DIR", help="write each view's goal, current and difference picture")
    hint = "a view to report apart, by its name, number or camera; may be repeated"
    add("--hidden", action="append", default=[], metavar="VIEW", help=hint)
    hint = "compare one material, on three shapes under three lights (default: the main one)"
    add("--material", nargs="?", const="", metavar="NAME", help=hint)
    hint = "Cycles samples (default: the goal's)"
    add("--samples", type=whole(1, MOST_SAMPLES), metavar="N", help=hint)
    hint = "the longer side, or WIDTHxHEIGHT (default: the goal's)"
    add("--resolution", type=resolution, metavar="N", help=hint)
    add("--device", type=str.upper, choices=DEVICES, default="CPU", help="Cycles' device")
    add("--clip-model", metavar="MODEL", help=f"a name or a folder (default {DEFAULT_MODEL})")


def run(options: argparse.Namespace) -> int:
    kinds = _kind(options.candidate), _kind(options.goal)
    _require_comparable(options, *kinds)
    inputs = {"the candidate": options.candidate, "the goal": options.goal}
    out = _picture_folder(options.out, inputs)
    require_writable({"--json": options.json}, inputs)
    hidden = tuple(name for typed in options.hidden for name in typed.split(",") if name.strip())
    with blender_session(options.verbose), tempfile.TemporaryDirectory() as scratch:
        if options.material is not None:
            from ..compare.materials import compare_materials
            from ..compare.materials_studio import studio_views

            views = studio_views().with_options(options.samples, options.resolution).hiding(hidden)
            sides = options.candidate, options.goal, options.material
            found = compare_materials(*sides, views, Path(scratch), out, options.device)
        elif kinds[0] == "scene":
            from ..compare.scenes import compare_scene, is_bare_model
            from ..scene.opening import open_scene

            scene, images = (options.goal, ()) if kinds[1] == "scene" else (None, (options.goal,))
            goal = Goal(scene, images, None, hidden, options.samples, options.resolution)
            opener = partial(open_scene, options.candidate)
            studio = bool(scene) and is_bare_model(options.candidate)
            found = finish(compare_scene(opener, goal, Path(scratch), out, options.device, studio))
        else:
            found = compare_images(options.candidate, options.goal, hidden, out)
        found.add_n_clip(options.clip_model)
    if options.json:
        text = json.dumps(found.to_dict(), ensure_ascii=False, indent=2)
        write_bytes(options.json, f"{text}\n".encode(errors="replace"))
    if not is_standard_output(options.json):
        show("\n".join(_lines(found)), sys.stdout)
    return 0 if all(view.goal and view.current for view in found.views) else 1


def resolution(text: str) -> Resolution:
    first, by, second = text.lower().replace("×", "x").partition("x")
    side = whole(SMALLEST_SIDE, LARGEST_SIDE)
    return (side(first), side(second)) if by else side(first)


def _kind(path: str) -> str:
    if os.path.isdir(path):
        return "folder"
    if not os.path.exists(path):
        raise cannot_open(path, "there is no such file or folder")
    if is_image_name(path):
        return "image"
    if not is_scene_name(path):
        images = ", ".join(IMAGE_ENDINGS)
        raise cannot_open(path, f"it is neither a scene ({FORMAT_NAMES}) nor an image ({images})")
    scene_format(path)
    return "scene"


def _require_comparable(options: argparse.Namespace, candidate: str, goal: str) -> None:
    if options.material is not None and {candidate, goal} != {"scene"}:
        raise SceneCheckError("--material needs two scenes; images hold no materials")
    if candidate not in (goal, "scene"):
        raise SceneCheckError(
            f"Can't compare the {candidate} {options.candidate} with the {goal} {options.goal};"
            " give two scenes, two images or two folders"
        )
    if options.resolution and goal != "scene":
        raise SceneCheckError("--resolution needs a goal scene; images are never resized")
    if options.samples and candidate != "scene":
        raise SceneCheckError("--samples needs a scene to render")


def _picture_folder(out: str | None, inputs: dict[str, str]) -> Path | None:
    if out is None:
        return None
    written = {os.path.realpath(os.path.join(out, name)) for name in PICTURE_FOLDERS}
    for role, path in inputs.items():
        folder = os.path.dirname(path) if is_image_name(path) else path
        if os.path.realpath(folder) in written:
            raise SceneCheckError(f"--out {out} would write over {role}, {path}")
    return make_folder(out).absolute()


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.6g}"


def _columns(rows: list[tuple[str, ...]]) -> Iterator[str]:
    rows = [tuple(map(printable, row)) for row in rows]
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    yield from ("  ".join(map(padded, row, widths)).rstrip() for row in rows)
    yield ""


def _lines(found: Comparison) -> Iterator[str]:
    if "material" in found.settings:
        heading = 'Material "{material}" against the goal\'s "{goal_material}"'
        yield from (printable(heading.format(**found.settings)), "")
    rows: list[tuple[str, ...]] = [("View", "PL", "N-CLIP", "")]
    for hidden in False, True:
        for view in found.group(hidden):
            side = view.to_dict()["missing_from"]
            note = f"missing from the {side}" if side else view.camera
            name = f"{view.name} (hidden)" if hidden else view.name
            rows.append((name, _number(view.pl), _number(view.n_clip), note))
        if found.group(hidden):
            means = (_number(found.mean(distance, hidden)) for distance in OF_VIEWS)
            rows.append(("Mean (hidden)" if hidden else "Mean", *means, ""))
    yield from _columns(rows)
    if off := [each for each in found.objects if each.cd != 0 or not (each.object and each.goal)]:
        rows = [("Object", "In the goal", "Chamfer (m²)")]
        rows += [(e.object or "(missing)", e.goal or "(none)", _number(e.cd)) for e in off]
        more = [(f"{len(off) - OBJECTS_SHOWN:,} more", "", "")] if off[OBJECTS_SHOWN:] else []
        yield from _columns(rows[: OBJECTS_SHOWN + 1] + more)
    if found.settings.get("standard_light"):
        yield "One side has no lamp or world, so both are under a standard light"
    if found.cd is not None:
        count = found.settings["cd_samples"]
        yield f"Chamfer distance: {_number(found.cd)} m², on {count:,} points a scene"
    for distance, reason in found.reasons.items():
        yield printable(f"{_LABELS[distance]} is left out. {reason}")
