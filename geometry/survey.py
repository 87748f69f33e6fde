"""Everything that the checks ask about a mesh, measured once however often it is placed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from .arrays import NOTHING, Array, batches, marked, owners
from .faces import FaceMeasures
from .mesh import Batch, Mesh
from .nesting import find_containers
from .shells import Shells, find_shells
from .topology import Borders, Topology

_BATCH_CORNERS = 2**17
_LEAST_WEIGHT = 32


def _none() -> Array:
    return field(default_factory=lambda: NOTHING)


@dataclass(slots=True)
class Flaws:
    """Indices of the offending elements."""

    rim_edges: Array = _none()
    seam_edges: Array = _none()
    wire_edges: Array = _none()
    shared_edges: Array = _none()
    pinched_verts: Array = _none()
    malformed_faces: Array = _none()
    twisted_faces: Array = _none()
    zero_area_faces: Array = _none()
    zero_length_edges: Array = _none()
    loose_verts: Array = _none()
    non_finite_verts: Array = _none()
    holes: int = 0

    @property
    def non_manifold_edges(self) -> Array:
        kinds = self.rim_edges, self.seam_edges, self.wire_edges, self.shared_edges
        return np.concatenate(kinds)


FLAWLESS = Flaws()


@dataclass(slots=True)
class Survey:
    box: Array
    shells: Shells
    flaws: Flaws
    doubtful: bool
    """Some shell is unevenly wound, faces inward or lies in another."""


_known: WeakKeyDictionary[Mesh, Survey] = WeakKeyDictionary()


def survey_of(mesh: Mesh) -> Survey:
    if (known := _known.get(mesh)) is None:
        known = _known[mesh] = _survey(Batch([mesh]))[0]
    return known


def survey_all(meshes: Sequence[Mesh]) -> Iterator[float]:
    """Survey the meshes in batches, yielding the share that is done."""
    new = [mesh for mesh in meshes if mesh not in _known]
    weights = [max(len(mesh.corner_verts), len(mesh.positions), _LEAST_WEIGHT) for mesh in new]
    for span in batches(weights, _BATCH_CORNERS):
        _known.update(zip(new[span], _survey(Batch(new[span])), strict=True))
        yield span.stop / len(new)


@np.errstate(over="ignore", invalid="ignore")
def _survey(batch: Batch) -> list[Survey]:
    topology = Topology(batch)
    borders = Borders(topology)
    faces = FaceMeasures(batch, keep_normals=len(topology.non_manifold_edges) > 0)
    shells, twisted = find_shells(topology, borders, faces)
    flaws = _flaws(topology, borders, faces, shells, twisted)
    del topology, faces
    # Shells are numbered by their first face, so each mesh's shells form a run.
    first_shell = np.append(shells.of_face, len(shells))[batch.first_face]
    mesh_of_shell = owners(np.diff(first_shell))
    shells = shells.nested(find_containers(batch, shells, mesh_of_shell))
    odd = (shells.volume < 0) | (shells.container >= 0)
    odd[shells.of_face[np.append(shells.against, twisted)]] = True
    doubtful = marked(batch.count, mesh_of_shell[odd]).tolist()
    face_at, shell_at = batch.first_face.tolist(), first_shell.tolist()
    return [
        Survey(
            batch.bounds[i],
            shells.part(slice(*face_at[i : i + 2]), slice(*shell_at[i : i + 2])),
            flaws.get(i, FLAWLESS),
            doubtful[i],
        )
        for i in range(batch.count)
    ]


def _flaws(
    topology: Topology, borders: Borders, faces: FaceMeasures, shells: Shells, twisted: Array
) -> dict[int, Flaws]:
    """By mesh, for those that have any."""
    batch, mesh = topology.batch, topology.mesh
    verts, edges, first_face = batch.first_vert, batch.first_edge, batch.first_face
    loose = topology.loose_verts()
    # Euler: only unpinched spheres reach V - E + F = 2 for each shell.
    euler = len(mesh.positions) - len(loose) - len(mesh.edges) + mesh.face_count
    all_spheres = euler == 2 * len(shells) and not len(topology.non_manifold_edges)
    repeating = topology.faces_repeating_a_vertex(faces.may_repeat_a_vertex)
    malformed = np.union1d(repeating, np.flatnonzero(batch.face_sizes < 3))
    found = {
        "rim_edges": (borders.rim_edges, edges),
        "seam_edges": (borders.seam_edges, edges),
        "wire_edges": (topology.wire_edges, edges),
        "shared_edges": (topology.shared_edges, edges),
        "pinched_verts": (NOTHING if all_spheres else topology.pinched_verts(), verts),
        "malformed_faces": (np.union1d(malformed, _doubled(topology, shells)), first_face),
        "twisted_faces": (twisted, first_face),
        "zero_area_faces": (faces.zero_area_faces, first_face),
        "zero_length_edges": (faces.zero_length_edges(), edges),
        "loose_verts": (loose, verts),
        "non_finite_verts": (batch.non_finite_verts, verts),
    }
    flaws: dict[int, Flaws] = {}
    for kind, (elements, starts) in found.items():
        if len(elements):
            cuts = np.searchsorted(elements, starts)
            for i in np.flatnonzero(np.diff(cuts)).tolist():
                own = flaws.get(i) or flaws.setdefault(i, Flaws(holes=borders.holes_per_mesh[i]))
                setattr(own, kind, elements[cuts[i] : cuts[i + 1]] - starts[i])
    return flaws


def _doubled(topology: Topology, shells: Shells) -> Array:
    """Two faces on the same vertices give every edge two faces, yet enclose nothing."""
    if not (collapsed := shells.closed & (shells.volume == 0)).any():
        return NOTHING
    doubled = collapsed & (np.bincount(shells.of_face) == 2)
    seamed = topology.face_of(topology.sole_corners(topology.open_edges))
    doubled[shells.of_face[seamed]] = False
    return np.flatnonzero(doubled[shells.of_face])
