"""Points, lines and triangles in the theme's colours, on every graphics backend."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ..geometry.arrays import Array

Colour = Sequence[float]
SHADOW = (0.0, 0.0, 0.0)
own_matrix: Any = gpu.matrix.push_pop
# Vulkan and Metal draw wide lines and points only with these shaders. Before 4.5 there is no
# point shader, and the plain one takes the size from the state.
_HAS_POINT_SHADER = bpy.app.version >= (4, 5)
_SHADERS = {
    "POINTS": "POINT_UNIFORM_COLOR" if _HAS_POINT_SHADER else "UNIFORM_COLOR",
    "LINES": "POLYLINE_UNIFORM_COLOR",
    "TRIS": "UNIFORM_COLOR",
}


def colours(context: Any) -> tuple[Colour, Colour]:
    """For what is wrong and for what is wanted: red and cyan, which the colour-blind tell apart."""
    theme = context.preferences.themes[0]
    return theme.user_interface.axis_x[:3], theme.view_3d.normal[:3]


@cache
def _shader(kind: str) -> Any:
    return gpu.shader.from_builtin(_SHADERS[kind])


class Stroke:
    """Shapes of one kind, kept on the graphics card."""

    def __init__(self, kind: Any, shapes: Array) -> None:
        self.kind, self.batch = kind, None
        if len(shapes):
            positions: Any = np.ascontiguousarray(shapes.reshape(-1, 3), np.float32)
            self.batch = batch_for_shader(_shader(kind), kind, {"pos": positions})

    def draw(self, colour: Colour, alpha: float, width: float = 1) -> None:
        if self.batch is None:
            return
        shader = _shader(self.kind)
        width *= bpy.context.preferences.system.ui_scale or 1  # type: ignore[union-attr]
        shader.bind()
        shader.uniform_float("color", (*colour, alpha))
        if self.kind == "LINES":
            viewport: Any = gpu.state.viewport_get
            shader.uniform_float("viewportSize", viewport()[2:])
            shader.uniform_float("lineWidth", width)
        elif self.kind == "POINTS":
            gpu.state.program_point_size_set(_HAS_POINT_SHADER)
            gpu.state.point_size_set(width)
            if _HAS_POINT_SHADER:
                shader.uniform_float("size", width)
        self.batch.draw(shader)
        if self.kind == "POINTS":
            gpu.state.program_point_size_set(False)
            gpu.state.point_size_set(1)
