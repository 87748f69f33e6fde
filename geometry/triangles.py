"""Exact tests on triangles, many at a time. Corners have shape (3 corners, 3 axes, n)."""

from dataclasses import dataclass

import numpy as np

from .arrays import Array, cross, divide, dot, norm, unit

_EDGES = ((0, 1), (1, 2), (2, 0))
_WIDTHS_MEASURED = 12


def normals(corners: Array) -> Array:
    return unit(cross(corners[1] - corners[0], corners[2] - corners[0]))


def heights(corners: Array, origin: Array, normal: Array) -> Array:
    """Each corner's distance in front of a plane."""
    return np.array([dot(corner - origin, normal) for corner in corners])


def narrowest(corners: Array) -> float:
    """The least width of a surface, of those across its largest faces."""
    areas = norm(cross(corners[1] - corners[0], corners[2] - corners[0]))
    largest = np.argsort(areas, kind="stable")[-_WIDTHS_MEASURED:]
    across = normals(corners[:, :, largest[areas[largest] > 0]]).T
    return min((float(np.ptp(direction @ corners)) for direction in across), default=0.0)


def closest_points(corners: Array, points: Array) -> Array:
    u, v, p = corners[1] - corners[0], corners[2] - corners[0], points - corners[0]
    uu, uv, vv, up, vp = dot(u, u), dot(u, v), dot(v, v), dot(u, p), dot(v, p)
    spread: Array = uu * vv - uv * uv
    s, t = divide(vv * up - uv * vp, spread), divide(uu * vp - uv * up, spread)
    within = (s >= 0) & (t >= 0) & (s + t <= 1) & (spread > 1e-14 * uu * vv)
    least = np.where(within, -np.inf, np.inf)
    on_u, on_v = divide(up, uu).clip(0, 1), divide(vp, vv).clip(0, 1)
    between = divide(vp - up + uu - uv, uu - 2 * uv + vv).clip(0, 1)
    for i, j in (on_u, 0.0), (0.0, on_v), (1 - between, between):
        excess = i * (i * uu + 2 * (j * uv - up)) + j * (j * vv - 2 * vp)
        nearer = excess < least
        s, t, least = np.where(nearer, i, s), np.where(nearer, j, t), np.minimum(excess, least)
    return corners[0] + s * u + t * v


def pierce(corners: Array, points: Array, axis: int) -> tuple[Array, Array]:
    """Where the line through each point, along an axis, meets its triangle.

    Gives the way the triangle faces along that axis (0 for a miss), and the signed distance.
    """
    offsets = corners - points
    x, y, along = offsets[:, (axis + 1) % 3], offsets[:, (axis + 2) % 3], offsets[:, axis]
    # Neighbours compute the same product for their edge, so no line slips between them.
    weights = np.array([x[j] * y[k] - y[j] * x[k] for j, k in ((1, 2), (2, 0), (0, 1))])
    facing = (weights.min(axis=0) >= 0).astype(np.int8) - (weights.max(axis=0) <= 0)
    return facing, divide(dot(weights, along), weights.sum(axis=0))


@dataclass
class Cuts:
    """How each pair of triangles meets along the line that their planes share."""

    normals: tuple[Array, Array]
    heights: tuple[Array, Array]
    """Of each one's corners over the other's plane."""
    start: Array
    direction: Array
    length: Array
    """Negative where they don't meet."""

    @property
    def middle(self) -> Array:
        return self.start + self.direction * np.maximum(self.length, 0) / 2

    def straddle(self, side: int) -> Array:
        """How far that triangle reaches on its shorter side of the other's plane."""
        return np.minimum(self.heights[side].max(axis=0), -self.heights[side].min(axis=0))


def cut(a: Array, b: Array, rounding: Array | float) -> Cuts:
    """A corner within `rounding` of a plane lies in it."""
    normal_a, normal_b = normals(a), normals(b)
    over_b, over_a = heights(a, b[0], normal_b), heights(b, a[0], normal_a)
    for height in over_b, over_a:
        height[np.abs(height) <= rounding] = 0
    direction = unit(cross(normal_a, normal_b))
    low_a, high_a, start = _span(a, over_b, a[0], direction)
    low_b, high_b, _ = _span(b, over_a, a[0], direction)
    low = np.maximum(low_a, low_b)
    length = np.minimum(high_a, high_b) - low
    length[~direction.any(axis=0)] = -np.inf
    met = length >= 0
    start = start + direction * (np.where(met, low, 0) - np.where(met, low_a, 0))
    return Cuts((normal_a, normal_b), (over_b, over_a), start, direction, length)


def _span(corners: Array, over: Array, origin: Array, line: Array) -> tuple[Array, Array, Array]:
    """The stretch of the line that lies in a triangle, and its first point."""
    low, high = np.full(over.shape[1], np.inf), np.full(over.shape[1], -np.inf)
    first = corners[0]
    for i, j in _EDGES:
        crosses = (over[i] * over[j] <= 0) & (over[i] != over[j])
        point = corners[i] + (corners[j] - corners[i]) * divide(over[i], over[i] - over[j])
        along = dot(point - origin, line)
        lower = crosses & (along < low)
        first, low = np.where(lower, point, first), np.where(lower, along, low)
        high = np.where(crosses, np.maximum(high, along), high)
    return low, high, first


def nearest_between(a: Array, b: Array) -> tuple[Array, Array]:
    """The closest points of each pair of triangles."""
    found = [(corner, closest_points(b, corner)) for corner in a]
    found += [(closest_points(a, corner), corner) for corner in b]
    for i, j in _EDGES:
        for k, m in _EDGES:
            u, v, w = a[j] - a[i], b[m] - b[k], a[i] - b[k]
            uu, uv, vv, uw, vw = dot(u, u), dot(u, v), dot(v, v), dot(u, w), dot(v, w)
            s = divide(uv * vw - vv * uw, uu * vv - uv * uv).clip(0, 1)
            t = divide(uv * s + vw, vv).clip(0, 1)
            found.append((a[i] + s * u, b[k] + t * v))
    cuts = cut(a, b, 0.0)
    found.append((cuts.middle, np.where(cuts.length >= 0, cuts.middle, np.inf)))
    which = np.argmin([norm(p - q) for p, q in found], axis=0)
    closest = np.take_along_axis(np.array(found), which[None, None, None], axis=0)[0]
    return closest[0], closest[1]


def drops(upper: Array, lower: Array) -> tuple[Array, Array]:
    """Seen from above, each point where two triangles' outlines or corners meet.

    Gives those points on `upper`, shape (15, 3, n), and how far above `lower` each is (NaN where
    there is no such point). The least of them is how far `upper` can fall.
    """
    points, gaps = [], []
    for corner in upper:
        facing, distance = pierce(lower, corner, 2)
        points.append(corner)
        gaps.append(np.where(facing, -distance, np.nan))
    for corner in lower:
        facing, distance = pierce(upper, corner, 2)
        points.append(corner + distance * np.array([[0], [0], [1]]))
        gaps.append(np.where(facing, distance, np.nan))
    for i, j in _EDGES:
        for k, m in _EDGES:
            u, v, w = upper[j] - upper[i], lower[m] - lower[k], lower[k] - upper[i]
            turn = u[0] * v[1] - u[1] * v[0]
            s, t = divide(w[0] * v[1] - w[1] * v[0], turn), divide(w[0] * u[1] - w[1] * u[0], turn)
            meet = (turn != 0) & (s >= 0) & (s <= 1) & (t >= 0) & (t <= 1)
            points.append(upper[i] + s * u)
            gaps.append(np.where(meet, s * u[2] - w[2] - t * v[2], np.nan))
    return np.array(points), np.array(gaps)
