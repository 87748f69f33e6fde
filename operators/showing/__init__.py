"""Seeing a failure: what the overlay shows, its elements in Edit Mode, and the next one."""

from typing import Any

import bpy
from bpy.props import EnumProperty

from . import gallery
from .elements import SCENECHECK_OT_select_elements
from .step import SCENECHECK_OT_step

CLASSES = (SCENECHECK_OT_select_elements, SCENECHECK_OT_step)
_MANAGER: Any = bpy.types.WindowManager


def attach() -> None:
    _MANAGER.scenecheck_overlay = EnumProperty(  # type: ignore[func-returns-value]
        name="Overlay",
        description="Which failures are marked in the viewport",
        items=(
            ("OFF", "Off", "Mark nothing", "HIDE_ON", 0),
            ("ACTIVE", "Selected", "Mark the selected failure", "PIVOT_ACTIVE", 1),
            ("ALL", "All", "Mark every failure in the list", "PIVOT_INDIVIDUAL", 2),
        ),
        default="ACTIVE",
        update=lambda _manager, _context: gallery.redraw_viewports(),
    )


def detach() -> None:
    gallery.stop()
    del _MANAGER.scenecheck_overlay
