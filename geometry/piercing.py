"""Passing through something thin or open, which has no inside to be deep in."""

from dataclasses import dataclass

import numpy as np

from .arrays import Array, best, cross, divide, dot, norm, scramble, unit
from .forest import Forest

_CROSSINGS_TRIED = 48
_CROSSINGS_FOLLOWED = 3
_FIRST_RUNG = 1.5
_THIN = 2.2
_RING = np.radians(np.arange(0, 360, 60))
_SAG = 0.35
"""Of the tolerance: how far a curved surface may fall away from a ring laid on it."""
_RUNGS = 3.0 ** np.arange(10)


@dataclass
class Crossings:
    """Places where a triangle of each surface meets the other."""

    pair: Array
    point: Array
    normals: Array
    """Shape (2, 3, n)."""
    solid: Array
    """Shape (2, n): whether each triangle has an inside behind it."""
    promise: Array
    """How far the two triangles alone reach past each other."""

    def take(self, chosen: Array) -> "Crossings":
        return Crossings(*(values[..., chosen] for values in vars(self).values()))

    def most_promising(self, most: int = _CROSSINGS_TRIED) -> "Crossings":
        # By place first, so that the choice among equals doesn't depend on the order of finding.
        ordered = self.take(np.argsort(scramble(self.point)))
        return ordered.take(best(ordered.pair, ordered.promise, most))

    @staticmethod
    def joined(found: list["Crossings"]) -> "Crossings":
        columns = zip(*(vars(each).values() for each in found), strict=True)
        return Crossings(*(np.concatenate(column, axis=-1) for column in columns))


def sticking_out(
    forest: Forest, a: Array, b: Array, tolerance: Array, crossings: Crossings
) -> tuple[Array, Array]:
    """For each pair, how far the shortest of a crossing's four arms reaches, and where.

    At a true crossing, each surface goes on to both sides of the other. Where things only touch,
    or overlap by a sliver, one of those four arms ends within the tolerance.
    """
    pieces = np.array([a, b])
    crossings = crossings.most_promising()
    arms = [(own, sign) for own in (0, 1) for sign in (-1, 1)]
    thin = [_is_thin(forest, pieces, crossings, own, tolerance) for own in (0, 1)]
    crossings = crossings.take(np.flatnonzero(thin[0] | thin[1]))
    for own, sign in arms:
        limit = tolerance[crossings.pair]
        end = _arm(forest, pieces, crossings, own, sign * _FIRST_RUNG * limit)
        reach = sign * dot(end - crossings.point, crossings.normals[1 - own])
        crossings = crossings.take(np.flatnonzero(reach > limit))
    pierced = [_is_pierced(forest, pieces, crossings, own, tolerance) for own in (0, 1)]
    crossings = crossings.take(np.flatnonzero(pierced[0] | pierced[1]))
    crossings = crossings.most_promising(_CROSSINGS_FOLLOWED)
    count = len(crossings.pair)
    ladder = crossings.take(np.tile(np.arange(count), len(_RUNGS)))
    heights = np.repeat(_RUNGS, count) * _FIRST_RUNG * tolerance[ladder.pair]
    shortest = np.full(count, np.inf)
    for own, sign in arms:
        end = _arm(forest, pieces, ladder, own, sign * heights)
        other, _ = forest.nearest(pieces[1 - own, ladder.pair], end)
        clear = sign * dot(end - other, ladder.normals[1 - own])
        shortest = np.minimum(shortest, clear.reshape(len(_RUNGS), count).max(axis=0))
    won = best(crossings.pair, shortest)
    depth, point = np.zeros(len(a)), np.zeros((3, len(a)))
    depth[crossings.pair[won]], point[:, crossings.pair[won]] = (
        shortest[won],
        crossings.point[:, won],
    )
    return depth, point


def _is_thin(
    forest: Forest, pieces: Array, crossings: Crossings, own: int, tolerance: Array
) -> Array:
    """Open, or too thin for any point in it to be deeper than the tolerance."""
    behind = crossings.point - _THIN * tolerance[crossings.pair] * crossings.normals[own]
    return ~(crossings.solid[own] & forest.encloses(pieces[own, crossings.pair], behind))


def _is_pierced(
    forest: Forest, pieces: Array, crossings: Crossings, own: int, tolerance: Array
) -> Array:
    """Whether this surface lies all around the other's arms. A grazed rim doesn't."""
    limit, normal = tolerance[crossings.pair], crossings.normals[own]
    along = unit(cross(*crossings.normals))
    aside = cross(normal, along)
    pierced = _is_thin(forest, pieces, crossings, own, tolerance)
    for sign in -1, 1:
        end = _arm(forest, pieces, crossings, 1 - own, sign * _FIRST_RUNG * limit)
        foot = end - normal * dot(end - crossings.point, normal)
        ring = [along * np.cos(turn) + aside * np.sin(turn) for turn in _RING]
        at = np.flatnonzero(pierced)
        points = np.concatenate([(foot + (1 + _SAG) * limit * way)[:, at] for way in ring], axis=1)
        nearest, _ = forest.nearest(np.tile(pieces[own, crossings.pair[at]], len(ring)), points)
        off = norm(nearest - points).reshape(len(ring), -1).max(axis=0)
        pierced[at] = off <= _SAG * limit[at]
    return pierced


def _arm(forest: Forest, pieces: Array, crossings: Crossings, own: int, height: Array) -> Array:
    """Where one surface gets to, heading for this height over the other's plane."""
    normal, other = crossings.normals[own], crossings.normals[1 - own]
    uphill = cross(cross(normal, other), normal)
    target = crossings.point + unit(uphill) * divide(height, np.maximum(norm(uphill), 1e-3))
    return forest.nearest(pieces[own, crossings.pair], target)[0]
