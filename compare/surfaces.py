"""Points sampled on a scene's surfaces, as plain arrays. Loads without Blender, on Python 3.10."""

from __future__ import annotations

import io
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..common.files import StrPath, write_bytes

SAMPLES = 20_000
OBJECT_SAMPLES = 512
SURFACES_FILE = "surfaces.npz"


@dataclass(frozen=True)
class Surfaces:
    """In world space and metres."""

    points: NDArray[Any]
    """(n, 3), spread over the whole scene by area. Empty if it has no surface."""
    objects: dict[str, NDArray[Any]]
    """OBJECT_SAMPLES points on each object with all that it instances, however small it is."""

    def save(self, path: StrPath) -> None:
        packed = io.BytesIO()
        each = np.reshape(list(self.objects.values()), (-1, OBJECT_SAMPLES, 3))
        np.savez(packed, points=self.points, names=np.array(list(self.objects), str), each=each)
        write_bytes(path, packed.getvalue())

    @staticmethod
    def load(path: StrPath) -> Surfaces:
        with np.load(path) as packed:
            names = packed["names"].tolist()
            return Surfaces(packed["points"], dict(zip(names, packed["each"], strict=True)))
