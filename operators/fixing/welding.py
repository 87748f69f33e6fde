"""Welding seams so that nothing shows: not in the shading, the colours or the weights."""

from typing import Any

import numpy as np

from ...common.text import Text
from ...geometry.arrays import Array
from ...geometry.mesh import Mesh
from ...geometry.survey import survey_of
from ...geometry.topology import SEAM_WIDTH
from ...scene.arrays import read_mesh
from ...scene.welding import weld_seams
from .guards import decline
from .upkeep import keeping_normals, read, tag, untag

_FIELDS = {
    "FLOAT": ("value", 1),
    "FLOAT2": ("vector", 2),
    "FLOAT_VECTOR": ("vector", 3),
    "FLOAT_COLOR": ("color", 4),
    "BYTE_COLOR": ("color", 4),
}
_SAME_VALUE = 0.005


def weld(name: str, mesh: Mesh, weighted: bool, data: Any) -> None:
    painted = _vertex_values(data, mesh, weighted)
    _keep_creases(data, survey_of(mesh).flaws.seam_edges)
    with keeping_normals(data):
        tags = [
            tag(data, "INT", "CORNER", mesh.corner_verts),
            tag(data, "INT", "POINT", np.arange(len(mesh.positions), dtype=np.int32)),
        ]
        weld_seams(data)
        if _has_open_seams(welded := read_mesh(data)):
            weld_seams(data, 2 * SEAM_WIDTH)
            welded = read_mesh(data)
        was, survivor = (untag(data, each) for each in tags)
    if len(welded.corner_verts) != len(mesh.corner_verts):
        decline(Text("Welding {name} would collapse some of its faces", name=name))
    if _crowded_edges(welded) > _crowded_edges(mesh):
        decline(Text("Welding {name} would join three or more faces at an edge", name=name))
    for layer, values in painted.items():
        if np.abs(values[was] - values[survivor[welded.corner_verts]]).max() > _SAME_VALUE:
            text = Text("Across the seams of {name}, {layer} differs", name=name, layer=layer)
            decline(text)


def _has_open_seams(mesh: Mesh) -> bool:
    is_open = (np.bincount(mesh.corner_edges) == 1).any()
    return bool(is_open and len(survey_of(mesh).flaws.seam_edges))


def _crowded_edges(mesh: Mesh) -> int:
    return int(np.count_nonzero(np.bincount(mesh.corner_edges) > 2))


def _keep_creases(data: Any, seams: Array) -> None:
    """Smooth shading stops at a seam, and a sharp edge makes it stop there still."""
    if data.has_custom_normals or data.normals_domain == "FACE":
        return
    sharp = data.attributes.get("sharp_edge") or data.attributes.new(
        "sharp_edge", "BOOLEAN", "EDGE"
    )
    flags = read(sharp.data, "value", dtype=bool).ravel()
    flags[seams] = True
    sharp.data.foreach_set("value", flags)


def _vertex_values(data: Any, mesh: Mesh, weighted: bool) -> dict[object, Array]:
    """Of two vertices that merge, only one keeps these."""
    found: dict[object, Array] = {
        each.name: read(each.data, *_FIELDS[each.data_type])
        for each in data.attributes
        if each.domain == "POINT"
        and each.data_type in _FIELDS
        and each.name not in ("position", "custom_normal")
    }
    if weighted:
        # Blender has no bulk access to weights. Each group counts with a factor of its own.
        weights = np.zeros(len(mesh.positions))
        for vert in np.unique(mesh.edges[survey_of(mesh).flaws.seam_edges]).tolist():
            weights[vert] = sum(g.weight * (2 + g.group) ** 0.9 for g in data.vertices[vert].groups)
        found[Text("a vertex group")] = weights
    return found
