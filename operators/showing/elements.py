"""From a failure to its vertices, edges or faces."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import bpy

from ...common.errors import SceneCheckError
from ...common.text import Phrase, Series, Text, counted
from ..base import ResultAction
from ..framing import frame
from ..result import Result
from ..select import obstacle
from ..state import state_of

if TYPE_CHECKING:
    from ...report.finding import Finding
    from .origin import Elements

MESH_CHECKS = frozenset({"manifold", "normals", "inner_shell", "degenerate", "self_intersection"})


def has_elements(finding: Finding | None) -> bool:
    """A transform that isn't finite, or a check that crashed, counts nothing."""
    return finding is not None and finding.check in MESH_CHECKS and finding.actual is not None


class SCENECHECK_OT_select_elements(ResultAction):
    bl_idname = "scenecheck.select_elements"
    bl_label = "Select Elements"
    bl_description = "Enter Edit Mode with the offending vertices, edges or faces selected"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> Phrase | None:
        from .editing import edit

        state: Any = state_of(context.scene)
        finding = state.failures.active and state.failures.active.finding
        if not has_elements(finding):
            raise SceneCheckError(Text("Select a failure of a mesh's vertices, edges or faces"))
        mode = context.object.mode if context.object else "OBJECT"
        _set_mode(context, "OBJECT")  # only then does a mesh hold what was edited
        try:
            obj, elements = _locate(context, state.result, finding)
            revealed = edit(context, obj, elements)
        except SceneCheckError:
            _set_mode(context, mode)
            raise
        frame(context)
        values = {"elements": _counts(elements), "name": obj.name}
        if revealed:
            return Text("Revealed the hidden parts of {name}, and selected {elements}", **values)
        return Text("Selected {elements} of {name}", **values)


def _set_mode(context: Any, mode: Any) -> None:
    if context.object and context.object.mode != mode:
        bpy.ops.object.mode_set(mode=mode)


def _locate(context: Any, result: Result, finding: Finding) -> tuple[Any, Elements]:
    """The object to edit, which may be one that the finding's object instances."""
    from .origin import Suspect

    suspect = Suspect(result.inspection.snapshot, finding)
    name = owner = finding.targets[0]
    if not finding.elements:
        name = suspect.instanced_source(result.tracker.find(context.scene, owner))
    obj: Any = result.tracker.find(context.scene, name)
    if reason := obstacle(context, result.tracker, name) or _read_only(obj):
        if name != owner:
            reason = Text(
                "The fault is in {source}, which {name} instances. {reason}",
                source=name,
                name=result.tracker.last_name(owner),
                reason=reason,
            )
        raise SceneCheckError(reason)
    if elements := suspect.editable_faults(obj):
        return obj, elements
    raise SceneCheckError(suspect.maker(obj))


def _read_only(obj: Any) -> Phrase | None:
    if obj.type != "MESH":
        return Text("{name} has no mesh to edit", name=obj.name)
    if obj.library or obj.data.library or obj.data.override_library:
        return Text("{name} is linked: edit it in its own file", name=obj.name)
    return None


def _counts(elements: Elements) -> Phrase:
    verts, edges, faces = (len(elements.get(kind, ())) for kind in ("VERT", "EDGE", "FACE"))
    counts = (
        (verts, counted(verts, "{n} vertex", "{n} vertices")),
        (edges, counted(edges, "{n} edge", "{n} edges")),
        (faces, counted(faces, "{n} face", "{n} faces")),
    )
    return Series([phrase for count, phrase in counts if count])
