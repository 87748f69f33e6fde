"""The fixes, and which of them a finding is offered."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from ...common.text import Text

if TYPE_CHECKING:
    from ...checks.base.inspection import Inspection
    from ...report.finding import Finding


@dataclass(frozen=True)
class Fix:
    id: str
    icon: str
    label: Text
    description: Text
    done: Text
    """Has a place for `{name}`."""


WELD = Fix(
    "WELD",
    "AUTOMERGE_ON",
    Text("Weld Seams"),
    Text("Join the open edges that lie on each other. UVs and shading stay"),
    Text("Welded the seams of {name}"),
)
FILL = Fix(
    "FILL",
    "FACESEL",
    Text("Fill Holes"),
    Text("Close each hole with a face, which takes its material and UVs from its neighbours"),
    Text("Filled the holes of {name}"),
)
LOOSE = Fix(
    "LOOSE",
    "TRASH",
    Text("Delete Loose"),
    Text("Delete the vertices and edges that belong to no face"),
    Text("Deleted the loose geometry of {name}"),
)
SHELL = Fix(
    "SHELL",
    "TRASH",
    Text("Delete Hidden Shells"),
    Text("Delete the shells that are buried in the object's own solid"),
    Text("Deleted the hidden shells of {name}"),
)
NORMALS = Fix(
    "NORMALS",
    "NORMALS_FACE",
    Text("Turn Normals"),
    Text("Turn the flipped faces. Cavities and rooms keep facing inward"),
    Text("Turned the normals of {name}"),
)
SCALE = Fix(
    "SCALE",
    "OBJECT_DATA",
    Text("Apply Scale"),
    Text("Make the scale 1. The shape and the children stay as they are"),
    Text("Applied the scale of {name}"),
)
RESIZE = Fix(
    "RESIZE",
    "FULLSCREEN_ENTER",
    Text("Resize to Task"),
    Text("Stretch it to the task's dimensions, where it stands"),
    Text("Resized {name}"),
)
MOVE = Fix(
    "MOVE",
    "EMPTY_ARROWS",
    Text("Move to Location"),
    Text("Move its origin to the task's location"),
    Text("Moved {name}"),
)
TURN = Fix(
    "TURN",
    "DRIVER_ROTATIONAL_DIFFERENCE",
    Text("Turn to Rotation"),
    Text("Turn it about its origin to the task's rotation"),
    Text("Turned {name}"),
)
DROP = Fix(
    "DROP",
    "TRIA_DOWN_BAR",
    Text("Drop onto Support"),
    Text("Lower it straight down until it rests"),
    Text("Dropped {name}"),
)
LIFT = Fix(
    "LIFT",
    "TRIA_UP_BAR",
    Text("Lift onto Support"),
    Text("Raise it straight up until it rests on what it is sunk into"),
    Text("Lifted {name}"),
)
PARENT = Fix(
    "PARENT",
    "LINKED",
    Text("Set Parent"),
    Text("Give it the task's parent, and keep it where it is"),
    Text("Set the parent of {name}"),
)
UNPARENT = Fix(
    "UNPARENT",
    "UNLINKED",
    Text("Clear Parent"),
    Text("Take it from its parent, and keep it where it is"),
    Text("Cleared the parent of {name}"),
)

MESH_FIXES = WELD, FILL, LOOSE, SHELL, NORMALS
MOVES = MOVE, TURN, DROP, LIFT
FIXES = {fix.id: fix for fix in (*MESH_FIXES, SCALE, RESIZE, *MOVES, PARENT, UNPARENT)}

_BY_CAUSE = {
    ("normals", "flipped"): NORMALS,
    ("inner_shell", ""): SHELL,
    ("scale", ""): SCALE,
    ("dimensions", "size"): RESIZE,
    ("location", ""): MOVE,
    ("rotation", ""): TURN,
    ("relation", "on"): DROP,
    ("floating", ""): DROP,
}
_numbers: WeakKeyDictionary[Inspection, dict[str, int]] = WeakKeyDictionary()


def number_of(inspection: Inspection, name: str) -> int:
    if inspection not in _numbers:
        _numbers[inspection] = {name: number for number, name in enumerate(inspection.names)}
    return _numbers[inspection][name]


def fixes_for(inspection: Inspection, finding: Finding) -> list[Fix]:
    """In the order that they are best made."""
    if not finding.targets:
        return []
    if finding.check in ("manifold", "degenerate") and finding.actual is not None:
        return [fix for fix in (WELD, LOOSE, FILL) if amount(inspection, finding, fix)]
    if finding.check == "parent":
        return [UNPARENT] if finding.expected is None else [PARENT] * bool(finding.other)
    if finding.check == "overlap":
        return [LIFT] * (finding.cause in ("sunk", "through") and finding.severity != "info")
    fix = _BY_CAUSE.get((finding.check, finding.cause))
    return [fix] if fix else []


def amount(inspection: Inspection, finding: Finding, fix: Fix) -> int:
    """How much of a mesh's finding is this fix's to mend."""
    if fix in (SHELL, NORMALS):
        return int(finding.actual)
    if finding.cause in ("sheet", "non_finite"):
        return 0
    kind = {
        ("manifold", WELD): "seam_edges",
        ("manifold", FILL): "rim_edges",
        ("manifold", LOOSE): "wire_edges",
        ("degenerate", LOOSE): "loose_verts",
    }.get((finding.check, fix))
    measures = inspection.measures
    parts = measures.flawed.get(number_of(inspection, finding.targets[0]), ())
    return sum(len(getattr(measures.survey_of(part).flaws, kind)) for part in parts) if kind else 0


def bears_load(inspection: Inspection, finding: Finding) -> bool:
    """Whether the task puts something on the finding's object."""
    task = inspection.task
    supports = {r.target for entry in task.entries for r in entry.relations if r.kind == "on"}
    return any(entry.index == finding.entry for name in supports for entry in task.named[name])
