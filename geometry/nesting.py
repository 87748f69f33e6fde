"""Which closed shell lies within which."""

import numpy as np

from . import boxes, triangles
from .arrays import Array, best, marked, owners, ranges, run_starts
from .forest import Forest
from .mesh import Batch
from .shells import Shells
from .triangulation import Triangles, triangulate

_PROBES = 8
_INSET = 1e-4
"""Of a shell's diagonal. Probes lie this far in, so a shell flush with its container counts."""


def shell_boxes(batch: Batch, shells: Shells) -> Array:
    runs = run_starts(shells.of_face)
    corners = batch.mesh.face_starts[runs]
    run_boxes = np.empty((len(runs), 2, 3))
    for axis, along in enumerate(batch.xyz):
        values = along.take(batch.mesh.corner_verts)
        run_boxes[:, 0, axis] = np.minimum.reduceat(values, corners)
        run_boxes[:, 1, axis] = np.maximum.reduceat(values, corners)
    return boxes.unions(run_boxes, shells.of_face[runs], len(shells))


def shell_forest(
    xyz: Array, whole: Triangles, shells: Shells, chosen: Array
) -> tuple[Forest, Array]:
    """A piece for each chosen shell, turned to face outward, and which triangles it is made of."""
    face = whole.faces()
    shell = shells.of_face[face]
    kept = np.flatnonzero(marked(len(shells), chosen)[shell])
    kept = kept[np.argsort(shell[kept], kind="stable")]
    turned = marked(len(whole.per_face), shells.against)[face[kept]]
    turned ^= shells.volume[shell[kept]] < 0
    verts = np.where(turned, whole.verts[::-1, kept], whole.verts[:, kept])
    counts = np.bincount(shell[kept])[chosen]
    return Forest(xyz.astype(float), verts, counts, np.ones(len(kept), bool)), kept


def find_containers(batch: Batch, shells: Shells, mesh_of_shell: Array) -> Array:
    container = np.full(len(shells), -1)
    solids = np.flatnonzero(shells.volume)
    solids = solids[np.bincount(mesh_of_shell[solids])[mesh_of_shell[solids]] > 1]
    if not len(solids):
        return container
    bounds = shell_boxes(batch, shells)
    inset = boxes.diagonals(bounds) * _INSET
    inner, outer = _box_within_box(batch, bounds, inset, shells, solids, mesh_of_shell)
    if not len(inner):
        return container
    chosen, pieces = np.unique([inner, outer], return_inverse=True)
    forest, _ = shell_forest(batch.xyz, triangulate(batch), shells, chosen)
    a, b = pieces.reshape(2, -1)
    within = np.flatnonzero(_probes_within(forest, a, b, inset[inner]))
    within = within[~_crossing(forest, a[within], b[within], inset[inner[within]])]
    inner, outer = inner[within], outer[within]
    smallest = best(inner, -_rank(shells)[outer])
    container[inner[smallest]] = outer[smallest]
    return container


def _rank(shells: Shells) -> Array:
    """By volume. Of two equal shells, the later one is the smaller."""
    by_volume = np.lexsort((-np.arange(len(shells)), np.abs(shells.volume).astype(np.float32)))
    return np.argsort(by_volume)


def _box_within_box(
    batch: Batch, bounds: Array, inset: Array, shells: Shells, solids: Array, mesh_of_shell: Array
) -> tuple[Array, Array]:
    mesh = mesh_of_shell[solids]
    # Each mesh gets its own stretch of the X axis, so that one sweep serves the whole batch.
    placed = (bounds[solids] - batch.bounds[mesh, :1]) / batch.diagonals[mesh, None, None]
    placed[:, :, 0] += 2 * mesh[:, None]
    centres = np.broadcast_to(placed.mean(axis=1, keepdims=True), placed.shape)
    inner, outer = (solids[found] for found in boxes.meeting(centres, placed))
    rank = _rank(shells)
    keep = (rank[inner] < rank[outer]) & boxes.holds(bounds[outer], bounds[inner], inset[inner])
    return inner[keep], outer[keep]


def _probes_within(forest: Forest, inner: Array, outer: Array, inset: Array) -> Array:
    counts = np.minimum(forest.counts[inner], _PROBES)
    pair = owners(counts)
    step = ranges(np.zeros_like(counts), counts) * forest.counts[inner][pair] // counts[pair]
    corners = forest.corners(forest.first[inner][pair] + step)
    probes = corners.mean(axis=0) - triangles.normals(corners) * inset[pair]
    return np.bincount(pair, forest.encloses(outer[pair], probes), len(inner)) == counts


def _crossing(forest: Forest, a: Array, b: Array, inset: Array) -> Array:
    crossing = np.zeros(len(a), bool)
    for pair, leaf_a, leaf_b in forest.close_pairs(a, b, np.zeros(len(a))):
        cuts = triangles.cut(forest.corners(leaf_a), forest.corners(leaf_b), inset[pair])
        pokes_out = (cuts.straddle(0) > 0) & (cuts.heights[1].any(axis=0))
        crossing[pair[pokes_out & (cuts.length > inset[pair])]] = True
    return crossing
