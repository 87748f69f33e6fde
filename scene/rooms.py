"""Rooms: shells that things may stand in, because a light or a camera does."""

import numpy as np

from ..geometry import boxes, transforms, triangles
from ..geometry.arrays import Array, marked
from ..geometry.mesh import Batch
from ..geometry.nesting import shell_boxes, shell_forest
from ..geometry.triangulation import triangles_of
from .measures import Measures

SMALLEST_ROOM = 2.0 - 1e-4
"""Metres, each way."""


def find_rooms(measures: Measures) -> dict[int, Array]:
    """For each part that has any room, a mask of its shells."""
    snapshot = measures.snapshot
    cameras = [i for i, obj in enumerate(snapshot.objects) if obj.type == "CAMERA"]
    # A sun shines from everywhere, so its place means nothing.
    lights = [light.position for light in snapshot.lights if light.type != "SUN"]
    viewers = np.array([*snapshot.matrices[cameras, :3, 3], *lights]).reshape(-1, 3)
    large = np.flatnonzero(boxes.sizes(measures.part_boxes).min(axis=1) >= SMALLEST_ROOM)
    around, held = boxes.meeting(measures.part_boxes[large], np.stack([viewers, viewers], axis=1))
    rooms = {}
    for index in np.unique(around):
        part = int(large[index])
        if (found := _rooms_of(measures, part, viewers[held[around == index]])).any():
            rooms[part] = found
    return rooms


def _rooms_of(measures: Measures, part: int, viewers: Array) -> Array:
    mesh, shells = measures.snapshot.mesh_of(part), measures.survey_of(part).shells
    matrix = measures.parts.matrix[part]
    rooms = np.zeros(len(shells), bool)
    if not shells.volume.any() or not np.linalg.det(matrix):
        return rooms
    batch = Batch([mesh])
    viewers = transforms.apply(np.linalg.inv(matrix), viewers)
    bounds = shell_boxes(batch, shells)
    wide = (boxes.sizes(bounds) * np.linalg.norm(matrix[:3, :3], axis=0)).min(axis=1)
    large = np.flatnonzero((wide >= SMALLEST_ROOM) & (shells.volume != 0))
    around, held = boxes.meeting(bounds[large], np.stack([viewers, viewers], axis=1))
    if not len(around):
        return rooms
    chosen, piece = np.unique(large[around], return_inverse=True)
    forest, _ = shell_forest(batch.xyz, triangles_of([mesh])[0], shells, chosen)
    lit = np.unique(piece[forest.encloses(piece, viewers[held].T)])
    # A slanted wall has a roomy box, so the width is measured across its faces.
    widths = [
        triangles.narrowest(matrix[:3, :3] @ forest.corners(forest.leaves_of(i))) for i in lit
    ]
    rooms[chosen[lit[np.array(widths) >= SMALLEST_ROOM]]] = True
    # Around a room with thick walls, the outer shell is the wall's other side.
    cavities = marked(len(shells), chosen[lit]) & (shells.volume < 0) & (shells.container >= 0)
    walls = shells.container[cavities]
    rooms[walls[shells.volume[walls] > 0]] = False
    return rooms
