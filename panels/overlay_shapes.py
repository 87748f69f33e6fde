"""The marks that lie in the scene: strong where they are in view, and faint behind things."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import gpu
from mathutils import Matrix

from ..operators.showing.sketch import Shapes
from .overlay_pen import SHADOW, Stroke, colours, own_matrix

HIDDEN_STRENGTH = 0.4
FILL_ALPHA = 0.45
NUDGE = 0.002
"""Of their distance: marks come this much nearer, so they don't flicker on their surface."""
DEPTH_STEP = 2**-21


class _Sheet:
    def __init__(self, shapes: Shapes) -> None:
        self.triangles = Stroke("TRIS", shapes.triangles)
        self.outlines = Stroke("LINES", shapes.outlines)
        self.lines = Stroke("LINES", shapes.lines)
        self.wanted_lines = Stroke("LINES", shapes.wanted_lines)
        self.points = Stroke("POINTS", shapes.points)


_sheets: WeakKeyDictionary[Shapes, _Sheet] = WeakKeyDictionary()


def _nudge(context: Any) -> Any:
    """In view space, along the lines of sight: nothing moves on the screen."""
    view = context.region_data
    if view.is_perspective:
        return Matrix.Scale(1 - NUDGE, 4)
    depth_range = 2 / abs(view.window_matrix[2][2])
    return Matrix.Translation((0, 0, NUDGE * view.view_distance + DEPTH_STEP * depth_range))


def draw_sheets(context: Any, many: Sequence[Shapes], unit: float, strength: float) -> None:
    for shapes in many:
        if shapes not in _sheets:
            _sheets[shapes] = _Sheet(shapes)
    sheets, (wrong, wanted) = [_sheets[shapes] for shapes in many], colours(context)
    weight = max(strength, 0.6)
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_mask_set(False)
    with own_matrix():
        view = gpu.matrix.get_model_view_matrix()
        gpu.matrix.load_matrix(_nudge(context) @ view @ Matrix.Scale(1 / unit, 4))
        passes: Any = ("GREATER", strength * HIDDEN_STRENGTH), ("LESS_EQUAL", strength)
        for test, alpha in passes:
            gpu.state.depth_test_set(test)
            for sheet in sheets:
                sheet.triangles.draw(wrong, alpha * FILL_ALPHA)
                sheet.outlines.draw(wrong, alpha, 2 * weight)
                sheet.lines.draw(wrong, alpha, 3 * weight)
                sheet.wanted_lines.draw(wanted, alpha, 2 * weight)
        gpu.state.depth_test_set("NONE")
        for sheet in sheets:
            sheet.points.draw(SHADOW, strength * 0.6, 8 * weight)
            sheet.points.draw(wrong, strength, 6 * weight)
    gpu.state.blend_set("NONE")
