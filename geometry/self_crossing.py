"""Faces of one shell that cross each other."""

import numpy as np

from . import triangles
from .arrays import NOTHING, Array
from .faces import NEGLIGIBLE
from .mesh import Batch, Mesh
from .nesting import shell_forest
from .shells import Shells
from .triangulation import triangles_of


def crossing_faces(mesh: Mesh, shells: Shells) -> Array:
    batch, (whole,) = Batch([mesh]), triangles_of([mesh])
    face = whole.faces()
    chosen = np.flatnonzero(np.bincount(shells.of_face[face], minlength=len(shells)) > 1)
    if not len(chosen):
        return NOTHING
    forest, kept = shell_forest(batch.xyz, whole, shells, chosen)
    face = face[kept][forest.source]
    rounding = 4 * NEGLIGIBLE * max(batch.diagonals[0], np.abs(batch.bounds).max())
    pieces, found = np.arange(len(chosen)), [NOTHING]
    for _, a, b in forest.close_pairs(pieces, pieces, np.zeros(len(pieces))):
        shared = (forest.verts[:, None, a] == forest.verts[None, :, b]).sum(axis=(0, 1))
        distinct = (face[a] < face[b]) & (shared < 2)
        a, b = a[distinct], b[distinct]
        cuts = triangles.cut(forest.corners(a), forest.corners(b), rounding)
        # One may end in the other's plane, as where an edge loop lies exactly in the cut.
        crossing = (np.maximum(cuts.straddle(0), cuts.straddle(1)) > 0) & (
            cuts.length > 16 * rounding
        )
        found += [face[a[crossing]], face[b[crossing]]]
    return np.unique(np.concatenate(found))
