"""Entering Edit Mode with given elements selected."""

from typing import Any

import bpy
import numpy as np

from ...common.errors import SceneCheckError
from ...common.text import Text
from ...geometry.arrays import NOTHING, marked
from ...scene.arrays import read_mesh
from .origin import Elements


def edit(context: Any, obj: Any, elements: Elements) -> bool:
    """Call it in Object Mode. Returns whether hidden elements had to be revealed."""
    data, mesh = obj.data, read_mesh(obj.data)
    faces = elements.get("FACE", NOTHING)
    corners = mesh.corners_of(faces)
    edges = np.concatenate([elements.get("EDGE", NOTHING), mesh.corner_edges[corners]])
    verts = np.concatenate([elements.get("VERT", NOTHING), mesh.edges[edges].ravel()])
    if len(data.edges) != len(mesh.edges) or not np.array_equal(_corners(data), mesh.corner_verts):
        raise SceneCheckError(
            Text("{name} has faces on missing vertices, so it can't be edited", name=obj.name)
        )
    hidden = False
    for items, chosen in (data.vertices, verts), (data.edges, edges), (data.polygons, faces):
        flags = np.empty(len(items), bool)
        items.foreach_get("hide", flags)
        hidden |= bool(flags[chosen].any())
    for items, chosen in (data.vertices, verts), (data.edges, edges), (data.polygons, faces):
        if hidden:
            items.foreach_set("hide", np.zeros(len(items), bool))
        items.foreach_set("select", marked(len(items), chosen))
    for other in list(context.view_layer.objects.selected):
        other.select_set(False)
    obj.select_set(True)
    context.view_layer.objects.active = obj
    context.tool_settings.mesh_select_mode = [kind in elements for kind in ("VERT", "EDGE", "FACE")]
    bpy.ops.object.mode_set(mode="EDIT")
    return hidden


def _corners(data: Any) -> Any:
    verts = np.empty(len(data.loops), np.int32)
    if len(verts):
        data.attributes[".corner_vert"].data.foreach_get("value", verts)
    return verts
