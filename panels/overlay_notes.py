"""The marks that keep their size on the screen: rings around tiny faults, arrowheads, labels."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import blf
import gpu
import numpy as np
from mathutils import Matrix

from ..geometry.arrays import Array
from ..operators.showing.sketch import Sketch
from .overlay_pen import SHADOW, Colour, Stroke, colours, own_matrix
from .widgets import FONT, spoken, text_width

# In pixels, at an interface scale of 1.
TINY = 14
RING = 13
ARROWHEAD = 12
LABEL_OFFSET = 18
PADDING = 5

MOST_RINGS = 40


@cache
def _stamps() -> dict[str, Stroke]:
    """Each is one unit in size, and is moved into place by the matrix."""
    turn = np.linspace(0, 2 * np.pi, 33)
    circle = np.stack([np.cos(turn), np.sin(turn), 0 * turn], axis=1)
    square = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
    return {
        "ring": Stroke("LINES", np.stack([circle[:-1], circle[1:]], axis=1)),
        "head": Stroke("LINES", np.array([(-1, 0.45, 0), (0, 0, 0), (0, 0, 0), (-1, -0.45, 0)])),
        "plate": Stroke("TRIS", square[[0, 1, 2, 0, 2, 3]]),
    }


def _stamp(name: str, at: Array, axes: Any, colour: Colour, alpha: float, width: float = 2) -> None:
    matrix = np.eye(4)
    matrix[:2, :2], matrix[:2, 3] = axes, at
    with own_matrix():
        gpu.matrix.multiply_matrix(Matrix(matrix.tolist()))
        _stamps()[name].draw(colour, alpha, width)


class _Page:
    def __init__(self, context: Any, unit: float, strength: float) -> None:
        self.matrix = np.array(context.region_data.perspective_matrix, float)
        self.matrix[:, :3] /= unit
        self.size = np.array([context.region.width, context.region.height])
        self.scale, self.strength = context.preferences.system.ui_scale, strength
        self.font_size = context.preferences.ui_styles[0].widget.points * self.scale
        self.wrong, self.wanted = colours(context)
        self.plates: list[tuple[Array, Array]] = []

    def pixels(self, points: Array) -> Array:
        """NaN for what is behind the eye."""
        clip = points @ self.matrix[:, :3].T + self.matrix[:, 3]
        depth = np.where(clip[..., 3:] > 1e-9, clip[..., 3:], np.nan)
        return (clip[..., :2] / depth + 1) / 2 * self.size

    def sees(self, pixels: Array) -> Array:
        return ((pixels >= 0) & (pixels <= self.size)).all(axis=-1)

    def rings(self, spots: Array) -> None:
        centres = spots.mean(axis=1)
        at = self.pixels(centres)
        per_metre = np.linalg.norm(self.matrix[0, :3]) * self.size[0] / 2
        depth = centres @ self.matrix[3, :3] + self.matrix[3, 3]
        across = np.linalg.norm(spots[:, 1] - spots[:, 0], axis=1) * per_metre
        at = at[self.sees(at) & (across < TINY * self.scale * depth)]
        radius = RING * self.scale
        chosen: list[Array] = []
        while len(at) and len(chosen) <= MOST_RINGS:
            chosen.append(at[0])
            at = at[np.linalg.norm(at - at[0], axis=1) > 2 * radius]
        for centre in chosen if len(chosen) <= MOST_RINGS else ():
            _stamp("ring", centre, np.eye(2) * radius, SHADOW, 0.4 * self.strength, 4)
            _stamp("ring", centre, np.eye(2) * radius, self.wrong, self.strength)

    def arrowhead(self, arrow: Array) -> None:
        start, end = self.pixels(arrow)
        length, size = np.linalg.norm(end - start), ARROWHEAD * self.scale
        if length > size:
            x, y = (end - start) / length * min(size, length / 2)
            _stamp("head", end, [(x, -y), (y, x)], self.wanted, self.strength)

    def label(self, point: Array, text: str, colour: Colour) -> None:
        if not self.sees(at := self.pixels(point)):
            return
        padding = PADDING * self.scale
        size = np.array([text_width(text, self.font_size), self.font_size]) + 2 * padding
        low = np.round(at + (LABEL_OFFSET * self.scale, -size[1] / 2))
        for other_low, other_high in sorted(self.plates, key=lambda plate: -plate[0][1]):
            if (low < other_high).all() and (low + size > other_low).all():
                low[1] = other_low[1] - size[1] - self.scale
        self.plates.append((low, low + size))
        gpu.state.blend_set("ALPHA")  # drawing text switches it off
        _stamp("plate", low, np.diag(size), SHADOW, 0.75 * self.strength)
        _stamp("plate", low, np.diag([2 * self.scale, size[1]]), colour, self.strength)
        red, green, blue = ((1 + channel) / 2 for channel in colour)
        blf.size(FONT, self.font_size)
        blf.color(FONT, red, green, blue, self.strength)
        blf.position(FONT, low[0] + padding + self.scale, low[1] + padding + 1.5 * self.scale, 0)
        blf.draw(FONT, text)


def draw_sketches(context: Any, sketches: Sequence[Sketch], unit: float, strength: float) -> None:
    page = _Page(context, unit, strength)
    gpu.state.blend_set("ALPHA")
    page.rings(np.concatenate([sketch.spots for sketch in sketches]))
    for arrow in np.concatenate([sketch.arrows for sketch in sketches]):
        page.arrowhead(arrow)
    for sketch in sketches:
        for label in sketch.labels:
            page.label(label.at, spoken(label.text), page.wanted if label.wanted else page.wrong)
    gpu.state.blend_set("NONE")
