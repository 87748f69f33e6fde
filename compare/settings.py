"""A scene's render settings and a camera's lens, out to plain data and back. Runs on Blender 3.6.

Every plain property is taken, so a setting that a new Blender adds is covered too.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import bpy

from .views import Settings

# The display decides which view transforms there are, so it goes first.
_OF_SCENE = "display_settings", "view_settings", "render", "cycles", "cycles_curves"
_OF_CAMERA = "", "dof", "cycles"
_PLAIN = "BOOLEAN", "INT", "FLOAT", "ENUM"
_CURVES = "view_settings.curve_mapping"
_NOT_OF_THE_PICTURE = {
    *(prop.identifier for prop in bpy.types.ID.bl_rna.properties),
    *("engine", "device", "denoiser", "threads", "threads_mode", "lens_unit"),
    *("angle", "angle_x", "angle_y"),  # other ways to say the focal length
    *("white_balance_whitepoint", "use_freestyle"),
}


def scene_settings(scene: Any) -> Settings:
    settings = _read(scene, _OF_SCENE)
    if scene.view_settings.use_curve_mapping:
        mapping = scene.view_settings.curve_mapping
        curves = [[[*p.location, p.handle_type] for p in c.points] for c in mapping.curves]
        settings[_CURVES] = {**_values(mapping), "curves": curves}
    return settings


def camera_settings(camera: Any) -> Settings:
    return _read(camera, _OF_CAMERA)


def apply(block: Any, settings: Settings) -> None:
    """What this Blender doesn't have is passed over."""
    for path, values in settings.items():
        if (owner := _owner(block, path)) is None:
            continue
        plain = {name: value for name, value in values.items() if name != "curves"}
        if _set_all(owner, plain):
            _set_all(owner, plain)  # a look can be chosen only after its view transform
        if path == _CURVES:
            _set_curves(owner, values["curves"])


def _set_all(owner: Any, values: dict[str, Any]) -> bool:
    """Whether any was changed."""
    changed = False
    for name, value in values.items():
        with suppress(AttributeError, TypeError):
            if _value(owner, name) != value:
                setattr(owner, name, value)
                changed = True
    return changed


def _owner(block: Any, path: str) -> Any:
    for name in filter(None, path.split(".")):
        block = getattr(block, name, None)
    return block


def _read(block: Any, paths: Iterable[str]) -> Settings:
    return {path: _values(owner) for path in paths if (owner := _owner(block, path)) is not None}


def _values(owner: Any) -> dict[str, Any]:
    return {
        prop.identifier: _value(owner, prop.identifier)
        for prop in owner.bl_rna.properties
        if prop.type in _PLAIN
        and not (prop.is_readonly or prop.is_enum_flag)
        and prop.identifier not in _NOT_OF_THE_PICTURE
    }


def _value(owner: Any, name: str) -> Any:
    value = getattr(owner, name)
    return value if isinstance(value, int | float | str) else list(value)


def _set_curves(mapping: Any, curves: list[list[Any]]) -> None:
    for curve, points in zip(mapping.curves, curves, strict=False):
        while len(curve.points) > len(points):
            curve.points.remove(curve.points[1])
        while len(curve.points) < len(points):
            curve.points.new(0.5, 0.5)
        for point, (x, y, handle) in zip(curve.points, points, strict=True):
            point.location, point.handle_type = (x, y), handle
    mapping.update()
