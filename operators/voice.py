"""Speaking in Blender's language and the scene's units."""

import math
from functools import partial
from typing import Any

import bpy
from bpy.app.translations import pgettext_iface

from ..common.text import Voice, metric
from ..translations import CONTEXT

# Blender's length units: the symbol, and metres per unit.
UNITS = {
    "KILOMETERS": (" km", 1000.0),
    "METERS": (" m", 1.0),
    "CENTIMETERS": (" cm", 0.01),
    "MILLIMETERS": (" mm", 0.001),
    "MICROMETERS": (" µm", 1e-6),
    "MILES": (" mi", 1609.344),
    "FEET": (" ft", 0.3048),
    "INCHES": (" in", 0.0254),
    "THOU": (" thou", 0.0000254),
}
NOISE = 5e-7
RESOLUTION = 0.001


def voice_of(scene: bpy.types.Scene) -> Voice:
    units = scene.unit_settings
    if units.system != "NONE" and units.length_unit in UNITS:
        return Voice(_translate, partial(_in_unit, units.length_unit))
    return Voice(_translate, _imperial if units.system == "IMPERIAL" else metric)


def _translate(template: str) -> str:
    look_up: Any = pgettext_iface
    return look_up(template, CONTEXT)


def _imperial(metres: float) -> str:
    return _in_unit("INCHES" if abs(metres) < UNITS["FEET"][1] else "FEET", metres)


def _in_unit(unit: str, metres: float) -> str:
    """To the millimetre, or to two digits if that is finer."""
    symbol, size = UNITS[unit]
    if not math.isfinite(metres):
        return str(metres)
    if abs(metres) < NOISE:
        return f"0{symbol}"
    step = min(RESOLUTION, abs(metres) / 10) / size
    decimals = max(1, math.ceil(-math.log10(step) - 1e-9))
    return f"{metres / size:.{decimals}f}".rstrip("0").rstrip(".") + symbol
