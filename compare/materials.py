"""Compares a material with its goal on shapes and under lights that neither was made for.

It opens both files, so it is for a Blender with nothing to lose.
"""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ..common.errors import SceneCheckError
from ..common.store import make_folder
from ..common.text import Series, Text
from ..scene.opening import open_scene
from .contents import rendered_instances
from .materials_studio import render_material
from .pictures import measure
from .result import Comparison, ViewDistance
from .views import Views

NAMES_LISTED = 30
_FLAT = 1e-4
"""A sheet's thickness, as a share of its longest side."""


def compare_materials(
    candidate: str,
    goal: str,
    name: str | None,
    views: Views,
    scratch: Path,
    out: Path | None = None,
    device: str = "CPU",
) -> Comparison:
    """All but N-CLIP, with a view for each condition of `views`, which are `studio_views`.

    The pictures go to `out`; without it they last as long as `scratch`.
    """
    open_scene(goal)  # both are chosen before either is rendered, so that a refusal is quick
    wanted = (_named(name, goal) if name else _main(goal)).name_full
    views = replace(views, frame=bpy.context.scene.frame_current)  # type: ignore[union-attr]
    open_scene(candidate)
    made = _named(name, candidate) if name else _main(candidate, wanted)
    names = {"material": made.name_full, "goal_material": wanted}
    current = render_material(made, views, make_folder(scratch / "made"), device)
    open_scene(goal)
    pictures = render_material(_named(wanted, goal), views, make_folder(scratch / "wanted"), device)
    found = [
        ViewDistance(view.name, str(picture), str(own), hidden=view.hidden)
        for view, picture, own in zip(views.views, pictures, current, strict=True)
    ]
    for view in found:
        measure(view, out)
    reasons: Any = {"cd": Text("both materials are on the same shapes")}
    return Comparison(found, settings=views.summary() | names, reasons=reasons)


def _materials(path: str) -> dict[str, Any]:
    found = {each.name_full: each for each in bpy.data.materials if not each.is_grease_pencil}
    if not found:
        raise SceneCheckError(Text("{path} has no material", path=path))
    return found


def _named(name: str, path: str) -> Any:
    known, typed = _materials(path), name.strip().casefold()
    alike = [each for each in known.values() if each.name.strip().casefold() == typed]
    if name in known or len(alike) == 1:
        return known.get(name) or alike[0]
    text = Text(
        '{path} has no material "{name}"; it has {names}', path=path, name=name, names=_all(known)
    )
    raise SceneCheckError(text)


def _main(path: str, goals: str | None = None) -> Any:
    """The only one in use. Failing that the goal's namesake, or the only one not on a floor."""
    known = _materials(path)
    used, on_solids = _in_use()
    choices = used or set(known)
    for names in choices, choices & {goals}, on_solids:
        if len(names) == 1:
            return known[min(names)]
    text = Text("{path} has several materials; name one of {names}", path=path, names=_all(choices))
    raise SceneCheckError(text)


def _in_use() -> tuple[set[str], set[str]]:
    """The materials of what would render, and those of it that isn't a flat sheet."""
    used, on_solids = set(), set()
    with rendered_instances() as instances:
        for _, instance in instances:
            obj = instance.object
            if obj.type in ("GPENCIL", "GREASEPENCIL"):
                continue
            own = {slot.material.original.name_full for slot in obj.material_slots if slot.material}
            used |= own
            if min(obj.dimensions) > _FLAT * max(obj.dimensions):
                on_solids |= own
    return used, on_solids


def _all(names: Collection[str]) -> Series:
    quoted = [f'"{name}"' for name in sorted(names)]
    return Series(quoted[:NAMES_LISTED] + ["…"] * (len(quoted) > NAMES_LISTED))
