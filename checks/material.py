from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from ..common.text import Phrase, Text, counted, some
from ..geometry.arrays import Array
from ..scene.snapshot import Shader, Snapshot
from ..task.bodies import Body
from ..task.model import Entry
from ..task.names import NameIndex, is_called
from .base.check import Check, EachBody, Fault
from .base.crowds import MOST_ROWS_PER_CAUSE, crowd
from .base.elements import Offenders, mesh_fault, subject
from .base.inspection import Inspection

_EMPTY_SLOT: dict[str, Any] = {
    "cause": "empty_slot",
    "at_most": "warning",
    "advice": Text(
        "Put a material in the slot, or remove it. If a modifier makes these faces, give the "
        "cutter a material or add a Set Material node."
    ),
}


def run(inspection: Inspection) -> Iterator[Fault]:
    yield from _EACH_BODY(inspection)
    yield from _matched_by_a_word(inspection)
    yield from _empty_slots(inspection)


def _asks(entry: Entry) -> Hashable:
    return (entry.materials, entry.procedural) if entry.materials or entry.procedural else None


def judge(inspection: Inspection, entry: Entry, body: Body) -> Iterator[Fault]:
    snapshot = inspection.snapshot
    if any(snapshot.objects[member].library_missing for member in body.members):
        return
    parts = snapshot.parts_of(body.members)
    used = snapshot.shaders_of(parts)
    names = sorted({shader.name for shader in used})
    if absent := [wanted for wanted, like in _not_named(entry, names).items() if not like]:
        text = _absence(snapshot, body, parts, absent, names)
        yield Fault(body, text, expected=list(entry.materials), actual=names, cause="absent")
    if entry.procedural and (pictured := [shader for shader in used if shader.images]):
        yield _not_procedural(body, pictured)


def _not_named(entry: Entry, used: list[str]) -> dict[str, list[str]]:
    """The entry's materials that none is called, each with those that hold its words."""
    lacking = [w for w in entry.materials if not any(is_called(name, w) for name in used)]
    # `Dark Wood` can't stand in for `Wood` when the entry asks for both.
    spare = [name for name in used if not any(is_called(name, w) for w in entry.materials)]
    return {wanted: [spare[i] for i in NameIndex(spare).find_words(wanted)] for wanted in lacking}


def _matched_by_a_word(inspection: Inspection) -> Iterator[Fault]:
    snapshot = inspection.snapshot
    for entry, bodies in inspection.match.bodies.items():
        for body in bodies if entry.materials else ():
            used = sorted(snapshot.materials_of(snapshot.parts_of(body.members)))
            if loose := {wanted: like for wanted, like in _not_named(entry, used).items() if like}:
                text = Text(
                    "On {name}, {wanted} was matched only by a word in {used}",
                    name=body.name,
                    wanted=some(list(loose)),
                    used=some(sorted({name for like in loose.values() for name in like})),
                )
                advice = Text("Rename the material, or list it in the task by its full name.")
                details: dict[str, Any] = {"expected": list(entry.materials), "actual": used}
                yield Fault(body, text, cause="words", advice=advice, at_most="warning", **details)


def _absence(
    snapshot: Snapshot, body: Body, parts: Array, absent: list[str], used: list[str]
) -> Phrase:
    sources = (snapshot.sources[i] for i in set(snapshot.parts.source[parts].tolist()))
    slotted = sorted({shader.name for source in sources for shader in source.materials if shader})
    idle = [name for name in slotted if any(is_called(name, wanted) for wanted in absent)]
    lacking = [wanted for wanted in absent if not any(is_called(name, wanted) for name in idle)]
    unassigned = Text(
        "{name} has {idle} in a slot, but on no face", name=body.name, idle=some(idle)
    )
    if not lacking:
        return unassigned
    if idle:
        return Text("{problem}, and lacks {lacking}", problem=unassigned, lacking=some(lacking))
    hint = Text("it uses {used}", used=some(used)) if used else Text("it has no material")
    return Text("{name} lacks {lacking}; {hint}", name=body.name, lacking=some(lacking), hint=hint)


def _not_procedural(body: Body, shaders: list[Shader]) -> Fault:
    images = sorted({image for shader in shaders for image in shader.images})
    text = Text(
        "{name} should be procedural, but uses {images} in {materials}",
        name=body.name,
        images=some(images),
        materials=some(sorted({shader.name for shader in shaders})),
    )
    advice = Text("Replace the image textures with procedural ones, such as Noise or Voronoi.")
    return Fault(body, text, actual=images, cause="image", advice=advice)


def _empty_slots(inspection: Inspection) -> Iterator[Fault]:
    snapshot = inspection.snapshot
    doubtful = np.array([None in source.materials for source in snapshot.sources], bool)
    chosen = np.flatnonzero(doubtful[snapshot.parts.source] & (inspection.measures.part_faces > 0))
    keys = snapshot.parts.owner[chosen] * len(snapshot.sources) + snapshot.parts.source[chosen]
    found: dict[int, dict[int, Array]] = {}
    for part in chosen[np.unique(keys, return_index=True)[1]].tolist():
        if len(faces := _bare_faces(snapshot, part)):
            found.setdefault(int(snapshot.parts.owner[part]), {})[part] = faces
    alike: dict[Hashable, list[int]] = {}
    for obj, bare in found.items():
        if not snapshot.objects[obj].library_missing:
            # Only objects that are bare all over may share a row: they have no faces to point at.
            all_over = sum(map(len, bare.values())) == inspection.measures.object_faces[obj]
            slots = snapshot.source_of(min(bare)).materials
            alike.setdefault((inspection.entry_of(obj), slots) if all_over else obj, []).append(obj)
    for group in alike.values():
        if len(group) > MOST_ROWS_PER_CAUSE:
            body, name = crowd(inspection, group)
            text = Text("{name} has all its faces on an empty material slot", name=name)
            yield Fault(body, text, **_EMPTY_SLOT)
        else:
            yield from (_empty_slot(snapshot, obj, found[obj]) for obj in group)


def _empty_slot(snapshot: Snapshot, obj: int, bare: dict[int, Array]) -> Fault:
    offenders: Offenders = {part: {"FACE": faces} for part, faces in bare.items()}
    count = sum(map(len, bare.values()))
    text = Text(
        "{name} has {faces} on an empty material slot",
        name=subject(snapshot, obj, offenders),
        faces=counted(count, "{n} face", "{n} faces"),
    )
    return mesh_fault(snapshot, obj, offenders, text, actual=count, **_EMPTY_SLOT)


def _bare_faces(snapshot: Snapshot, part: int) -> Array:
    source, mesh = snapshot.source_of(part), snapshot.mesh_of(part)
    slots = mesh.face_slots if len(mesh.face_slots) else np.zeros(mesh.face_count, np.intp)
    bare = np.array([shader is None for shader in source.materials]).take(slots, mode="clip")
    # A slot that a modifier added matters only as a blank patch on an object that has materials.
    matters = False in source.own_slots or (bool(source.own_slots) and not bare.all())
    return np.flatnonzero(bare & matters)


_EACH_BODY = EachBody(_asks, judge)

CHECK = Check(
    id="material",
    title="Wrong Material",
    failure_type="material",
    severity="error",
    finds=Text(
        "A listed material is on no face, or a procedural body uses an image texture. Faces on an "
        "empty slot are a warning, and so is a name that fits only by a word, as Oak_Wood for Wood."
    ),
    why=Text("A material shows only on the faces that it is assigned to."),
    fix=Text("Add the material to a slot. In Edit Mode, select its faces and click Assign."),
    run=run,
    cost=_EACH_BODY,
)
