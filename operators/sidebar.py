"""Where the add-on's tab is on show."""

from collections.abc import Iterator
from typing import Any

import bpy

TAB = "Scene Check"


def open_tabs() -> Iterator[tuple[bpy.types.Scene, bpy.types.Region]]:
    manager: Any = bpy.context.window_manager
    for window in manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D" and area.spaces.active.show_region_ui:
                for region in area.regions:
                    if region.type == "UI" and region.active_panel_category == TAB:
                        yield window.scene, region


def redraw() -> None:
    for _scene, region in open_tabs():
        region.tag_redraw()
