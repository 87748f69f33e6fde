"""Shells: the connected pieces of a mesh's surface, and the way each one faces."""

from dataclasses import dataclass, replace

import numpy as np

from .arrays import NOTHING, Array, components, marked, norm, run_of, run_starts
from .faces import FaceMeasures
from .topology import Borders, Topology

FLATNESS = 0.9999
"""A flat shell's faces, added as vectors, keep this share of their area: under a degree."""
_NO_THICKNESS = 1e-6


@dataclass(frozen=True, slots=True)
class Shells:
    """Faces are joined across two-faced edges and across seams."""

    of_face: Array
    against: Array
    """The faces wound against most of their shell."""
    closed: Array
    flat: Array
    volume: Array
    """With every face wound as most of its shell is. 0 for a shell that encloses nothing."""
    container: Array
    """The smallest closed shell that each one lies within, or -1."""

    def __len__(self) -> int:
        return len(self.closed)

    def part(self, faces: slice, shells: slice) -> "Shells":
        """One mesh's share of a batch."""
        if shells.stop - shells.start == 1:
            of_face = np.broadcast_to(np.intp(0), faces.stop - faces.start)
            container = self.container[shells]
        else:
            of_face = self.of_face[faces] - shells.start
            container = np.maximum(self.container[shells] - shells.start, -1)
        against = self.against
        if len(against):
            against = against[slice(*np.searchsorted(against, (faces.start, faces.stop)))]
            against = against - faces.start
        closed, flat, volume = self.closed[shells], self.flat[shells], self.volume[shells]
        return Shells(of_face, against, closed, flat, volume, container)

    def nested(self, container: Array) -> "Shells":
        return replace(self, container=container)


def find_shells(topology: Topology, borders: Borders, faces: FaceMeasures) -> tuple[Shells, Array]:
    """The shells, and the faces at which a one-sided shell's winding can't be made to agree."""
    of_face, count, against, twisted = _wind(topology, borders)
    starts = run_starts(of_face)

    def total(values: Array) -> Array:
        if not count:
            return np.zeros(0)
        return np.bincount(of_face[starts], np.add.reduceat(values, starts, dtype=float), count)

    faces.volumes[against] *= -1
    closed = ~marked(count, of_face[borders.rim_faces])
    closed[_open_at_shared_edges(topology, of_face)] = False
    area, volume = total(faces.areas) / 2, total(faces.volumes) / 6
    flat = np.zeros(count, bool)
    if not closed.all():
        faces.normals[:, against] *= -1
        summed = norm(np.array([total(axis) for axis in faces.normals])) / 2
        flat = ~closed & (summed >= FLATNESS * area)
    batch = topology.batch
    a_face = np.empty(count, np.intp)
    a_face[of_face[starts]] = starts
    reach = np.abs(batch.bounds).max(axis=(1, 2))[run_of(batch.first_face, a_face)]
    collapsed = closed & (np.abs(volume) <= area * reach * _NO_THICKNESS / 6)
    volume[collapsed | ~closed] = 0
    volume[of_face[twisted]] = 0
    against = against[~collapsed[of_face[against]]]
    return Shells(of_face, against, closed, flat, volume, np.full(count, -1)), twisted


def _wind(topology: Topology, borders: Borders) -> tuple[Array, int, Array, Array]:
    miswound = topology.miswound_edges
    agreeing: Array | slice = slice(None)
    if len(miswound) or len(topology.non_manifold_edges):
        agreeing = topology.faces_on_edge == 2
        agreeing[miswound] = False
    one, other = topology.corners_on(agreeing)
    region, regions = components(topology.mesh.face_count, one, other, node_of=topology.face_of)
    if not len(miswound) and not len(borders.twins_miswound):
        return region, regions, NOTHING, NOTHING
    neighbours = topology.face_of(topology.corners_on(miswound))
    a, b = np.concatenate([neighbours, borders.twin_faces], axis=1)
    opposed = np.append(np.ones(len(miswound), bool), borders.twins_miswound)
    shell, count = components(regions, region[a], region[b])
    # Each region is two nodes, as it is and turned over; links join the ones that agree.
    links = 2 * region[a], 2 * region[b] + opposed
    side, _ = components(2 * regions, *(np.append(end, end ^ 1) for end in links))
    turned = side[::2] > side[1::2]
    size = np.bincount(region)
    turned ^= (2 * np.bincount(shell, size * turned) > np.bincount(shell, size))[shell]
    one_sided = side[::2] == side[1::2]
    twisted = np.unique(b[opposed & one_sided[region[b]]])
    return shell[region], count, np.flatnonzero(turned[region]), twisted


def _open_at_shared_edges(topology: Topology, of_face: Array) -> Array:
    """Shells that reach an edge of three or more faces an odd number of times."""
    if not len(topology.shared_edges):
        return NOTHING
    mesh = topology.mesh
    corners = np.flatnonzero(marked(len(mesh.edges), topology.shared_edges)[mesh.corner_edges])
    keys = of_face[topology.face_of(corners)] * len(mesh.edges) + mesh.corner_edges[corners]
    distinct, visits = np.unique(keys, return_counts=True)
    return distinct[visits % 2 == 1] // len(mesh.edges)


@dataclass(frozen=True)
class Facing:
    """What each shell of a mesh is, given which of them are rooms."""

    inverted: Array
    """Shells that face the wrong way."""
    buried: Array
    """Outward-facing shells inside the mesh's own solid."""
    bounds_solid: Array
    """Shells with solid on one side. Things may stand in the others."""

    def faces_to_flip(self, shells: Shells) -> Array:
        if not self.inverted.any():
            return shells.against
        against = marked(len(shells.of_face), shells.against)
        return np.flatnonzero(against ^ self.inverted[shells.of_face])


def judge_facing(shells: Shells, rooms: Array) -> Facing:
    """Work inwards from the outermost shells. `rooms` is a mask."""
    count = len(shells)
    inward, outward = shells.volume < 0, shells.volume > 0
    # The last place stands for "no container".
    inverted, solid_within, hollowed = (np.zeros(count + 1, bool) for _ in range(3))
    buried = np.zeros(count, bool)
    by_container = np.argsort(shells.container, kind="stable")
    sorted_containers = shells.container[by_container]
    level = np.flatnonzero(shells.container < 0)
    while len(level):
        around = shells.container[level]
        in_solid, free = solid_within[around], ~rooms[level]
        facing_out = outward[level] & in_solid & free
        inverted[level] = (inward[level] & ~in_solid & free) | (facing_out & inverted[around])
        buried[level] = facing_out & ~inverted[around]
        solid_within[level] = free & (~in_solid | buried[level])
        hollowed[level] = ~free & ~(in_solid & inward[level])
        level = by_container[np.isin(sorted_containers, level)]
    solid = (inward | outward) & ~inverted[:-1] & ~hollowed[:-1] & ~buried
    solid[inward & hollowed[shells.container]] = False
    return Facing(inverted[:-1], buried, solid)
