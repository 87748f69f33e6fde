"""Passing through something thin or open, which has no inside to be deep in."""

from dataclasses import dataclass

import numpy as np

from .arrays import Array, best, cross, divide, dot, norm, unit
from .forest import Forest

_CROSSINGS_TRIED = 48
_CROSSINGS_FOLLOWED = 3
_FIRST_RUNG = 1.5
_RUNGS = 3.0 ** np.arange(10)


@dataclass
class Crossings:
    """Places where a triangle of each surface meets the other."""

    pair: Array
    point: Array
    normals: Array
    """Shape (2, 3, n)."""
    promise: Array
    """How far the two triangles alone reach past each other."""

    def take(self, chosen: Array) -> "Crossings":
        return Crossings(*(values[..., chosen] for values in vars(self).values()))

    def most_promising(self, most: int = _CROSSINGS_TRIED) -> "Crossings":
        # By place first, so that the choice among equals doesn't depend on the order of finding.
        ordered = self.take(np.argsort(np.sin(dot(self.point, np.array([917.1, 613.7, 359.3])))))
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
    for own, sign in arms:
        limit = tolerance[crossings.pair]
        end = _arm(forest, pieces, crossings, own, sign * _FIRST_RUNG * limit)
        reach = sign * dot(end - crossings.point, crossings.normals[1 - own])
        crossings = crossings.take(np.flatnonzero(reach > limit))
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


def _arm(forest: Forest, pieces: Array, crossings: Crossings, own: int, height: Array) -> Array:
    """Where one surface gets to, heading for this height over the other's plane."""
    normal, other = crossings.normals[own], crossings.normals[1 - own]
    uphill = cross(cross(normal, other), normal)
    target = crossings.point + unit(uphill) * divide(height, np.maximum(norm(uphill), 1e-3))
    return forest.nearest(pieces[own, crossings.pair], target)[0]
