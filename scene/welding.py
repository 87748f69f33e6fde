"""Closes the seams that a file format cut, without fusing solids that only touch.

Open borders are joined edge to edge, never vertex to vertex. Where more than two lie on one
line, each face is joined to the next one around that line on its solid side.
"""

import math
from typing import Any

import bpy  # isort: skip  (it must load before bmesh)
import bmesh
import numpy as np

from ..geometry.arrays import Array, components, marked, run_starts
from .arrays import read_mesh

SAME_PLACE = 1e-6
"""As a share of the mesh's size."""
SAME_ANGLE = 1e-3
"""In radians."""


def weld_seams(mesh: bpy.types.Mesh, within: float = SAME_PLACE) -> None:
    """Materials, UVs, skin weights and shape keys stay."""
    arrays = read_mesh(mesh)
    border = np.flatnonzero(np.bincount(arrays.corner_edges)[arrays.corner_edges] == 1)
    if not len(border):
        return
    following = np.arange(1, len(arrays.corner_verts) + 1)
    following[arrays.face_starts[1:] - 1] = arrays.face_starts[:-1]
    places = _places(arrays.positions, mesh.shape_keys)
    targets = weld_targets(places, arrays.corner_verts, following, border, within)
    moved = np.flatnonzero(targets != np.arange(len(targets)))
    if not len(moved):
        return
    bm = bmesh.new()
    bm.from_mesh(mesh)
    verts = np.fromiter(bm.verts, object, len(targets))
    bmesh.ops.weld_verts(bm, targetmap=dict(zip(verts[moved], verts[targets[moved]], strict=True)))
    bm.to_mesh(mesh)
    bm.free()


def _places(positions: Array, shape_keys: Any) -> Array:
    """Positions, then a blend of the shape keys: lips that a key parts must stay apart."""
    if not shape_keys:
        return positions
    moves, shape = np.zeros_like(positions), np.empty_like(positions)
    for number, key in enumerate(shape_keys.key_blocks, 1):
        key.data.foreach_get("co", shape.ravel())
        moves += (shape - positions) / math.sqrt(number)
    return np.hstack([positions, moves])


def weld_targets(
    places: Array, corner_verts: Array, following: Array, border: Array, within: float = SAME_PLACE
) -> Array:
    """For each vertex, the one that it merges into, or itself.

    `places` has a row per vertex that starts with x, y, z. `following` is each corner's next one
    in its face, and `border` the corners whose edge to that one has no other face.
    """
    tails, heads = corner_verts[border], corner_verts[following[border]]
    finite = np.isfinite(places).all(axis=1)
    usable = finite[tails] & finite[heads]
    border, tails, heads = border[usable], tails[usable], heads[usable]
    if not len(border):
        return np.arange(len(places))
    on_border = marked(len(places), np.concatenate([tails, heads]))
    spot = np.zeros(len(places), np.int64)
    spot[on_border] = _spots(places[on_border].astype(np.float64), within)

    # Every edge is turned to run from its lower spot to its higher one.
    forward = spot[tails] < spot[heads]
    low, high = np.where(forward, tails, heads), np.where(forward, heads, tails)
    collapsed = spot[low] == spot[high]
    _, line, sizes = np.unique(
        spot[low] * len(places) + spot[high], return_inverse=True, return_counts=True
    )
    leader = np.empty(len(sizes), np.int64)
    leader[line] = np.arange(len(line))
    partner = leader[line]

    # Only where as many faces run each way can they be the walls of separate solids.
    balanced = (sizes > 2) & (2 * np.bincount(line, forward) == sizes)
    crowd = np.flatnonzero(balanced[line])
    third = corner_verts[following[following[border[crowd]]]]
    angles = _angles(*(places[v, :3].astype(np.float64) for v in (low[crowd], high[crowd], third)))
    measured = ~np.isin(line[crowd], line[crowd[np.isnan(angles)]])
    crowd = crowd[measured]
    if len(crowd):
        partner[crowd] = crowd[_pair_around(line[crowd], angles[measured], forward[crowd])]
    labels, count = components(
        len(places),
        np.concatenate([low, high, low[collapsed]]),
        np.concatenate([low[partner], high[partner], high[collapsed]]),
    )
    kept = np.empty(count, np.intp)
    kept[labels] = np.arange(len(places))
    return kept[labels]


def _spots(places: Array, within: float) -> Array:
    """A number per row, shared by rows at one place. A grid would part close rows at its lines."""
    places = places - places.min(axis=0)
    places /= places.max() or 1
    spots = np.zeros(len(places), np.int64)
    # X comes twice: in the first pass, far-apart rows can bridge the gap between two near ones.
    for column in (*places.T, places[:, 0]):
        keys = 2 * spots + column
        order = np.argsort(keys)
        spots[order] = np.cumsum(np.diff(keys[order], prepend=0) > within)
    return spots


def _angles(low: Array, high: Array, third: Array) -> Array:
    """Each face's angle around its edge. NaN for a face without area."""
    along, out = high - low, third - low
    with np.errstate(invalid="ignore", divide="ignore"):
        along /= np.linalg.norm(along, axis=1, keepdims=True)
        # Any direction will do that modelled faces are unlikely to follow.
        zero = np.cross(along, (0.3711, 0.5843, 0.7217))
        x, y = (out * zero).sum(axis=1), (out * np.cross(along, zero)).sum(axis=1)
        reach = np.hypot(x, y) / np.linalg.norm(zero, axis=1)
        has_area = reach > SAME_PLACE * np.linalg.norm(high - low, axis=1)
    return np.where(has_area, np.arctan2(y, x), np.nan)


def _pair_around(line: Array, angles: Array, forward: Array) -> Array:
    """Each face's partner. Round a line, a backward face opens a solid, a forward one ends it."""
    order = np.lexsort((angles, line))
    apart = np.diff(angles[order], prepend=0) > SAME_ANGLE
    apart[run_starts(line[order])] = True
    step = np.empty(len(line), np.int64)
    step[order] = np.cumsum(apart)
    # Of two faces that lie on each other, one solid ends before the next opens.
    order = np.lexsort((~forward, step))
    depth = np.cumsum(np.where(forward[order], -1, 1))
    starts = run_starts(line[order])
    pairs = np.diff(starts, append=len(line)) // 2
    # Solids that are already open where the angles start are ended first, and opened last.
    already_open = np.repeat(-np.minimum.reduceat(depth, starts), pairs)
    first, size = np.repeat(starts // 2, pairs), np.repeat(pairs, pairs)
    openers, enders = order[~forward[order]], order[forward[order]]
    partner = np.arange(len(line))
    partner[openers] = enders[first + (np.arange(len(openers)) - first + already_open) % size]
    return partner
