"""Every object as part of one body, and which bodies come near each other."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ...geometry import boxes
from ...geometry.arrays import Array, marked, places_in_runs
from ...geometry.penetration import Kind, examine
from ...scene.snapshot import Placing
from ...task.bodies import Body
from ...task.model import Entry
from .contact import contact, own_contact

if TYPE_CHECKING:
    from .inspection import Inspection

_FIRST_ROUND = 32
"""Part pairs tried of two bodies. One overlap makes the finding, so a crowd's rest can wait."""


@dataclass(frozen=True, slots=True)
class Overlap:
    parts: tuple[int, int]
    """If one is buried, it comes first."""
    kind: Kind
    depth: float
    point: Array


@dataclass(frozen=True)
class Neighbours:
    """Pairs of parts of different objects whose boxes come within the contact tolerance."""

    a: Array
    b: Array
    tolerance: Array
    reach: Array
    """How far the boxes overlap, on the axis where that is least."""


class Layout:
    """Bodies are numbered by their first member. An unlisted object is a body of its own."""

    def __init__(self, inspection: "Inspection") -> None:
        self.inspection, self.measures = inspection, inspection.measures
        self.parts = inspection.snapshot.parts
        self.body_of = np.arange(len(inspection.names))
        self.listed: dict[int, tuple[Entry, Body]] = {}
        for entry, bodies in inspection.match.bodies.items():
            for body in bodies:
                self.listed[body.members[0]] = entry, body
                if len(body.members) > 1:
                    self.body_of[list(body.members)] = body.members[0]
        self.body_of_part = self.body_of[self.parts.owner]
        self.scattered = self.parts.placing == Placing.SCATTERED
        self.surfaced = inspection.surfaces.tangible
        self._overlaps: dict[int, Overlap] = {}
        """By pair of bodies or, within a body, of objects. Filled by `find_overlaps`."""
        self._searched = False

    def body(self, number: int) -> Body:
        if number in self.listed:
            return self.listed[number][1]
        return Body(self.inspection.names[number], number, (number,))

    @cached_property
    def boxes(self) -> Array:
        """By body; empty for a number that is no body with a surface."""
        shown = np.flatnonzero(self.measures.object_faces)
        return boxes.unions(
            self.measures.object_boxes[shown], self.body_of[shown], len(self.body_of)
        )

    @cached_property
    def _diagonals(self) -> Array:
        diagonals = np.bincount(self.body_of_part, self.measures.part_diagonals, len(self.body_of))
        several = np.bincount(self.body_of_part, self.surfaced, len(diagonals)) > 1
        for number in np.flatnonzero(several).tolist():
            diagonals[number] = self.inspection.diagonal(self.body(number))
        return diagonals

    @cached_property
    def _own_contact(self) -> Array:
        own = np.full(len(self.body_of), np.nan)
        for number, (entry, _) in self.listed.items():
            own[number] = own_contact(self.inspection.task, entry)
        return own

    def contact(self, a: Array, b: Array, diagonal: Array | float = np.inf) -> Array:
        """The tolerance between bodies. `diagonal` is of a piece that stands for its body."""
        smaller = np.minimum(np.minimum(self._diagonals[a], self._diagonals[b]), diagonal)
        return contact(self.inspection.task, self._own_contact[a], self._own_contact[b], smaller)

    @cached_property
    def neighbours(self) -> Neighbours:
        body, owner = self.body_of_part, self.parts.owner
        grown = boxes.grown(self.measures.part_boxes, self.contact(body, body))
        fixed = np.flatnonzero(self.surfaced & ~self.scattered)
        strewn = np.flatnonzero(self.surfaced & self.scattered)
        a, b = (fixed[found] for found in boxes.meeting(grown[fixed]))
        if len(strewn):
            few, many = boxes.meeting(grown[fixed], grown[strewn])
            a, b = np.append(a, fixed[few]), np.append(b, strewn[many])
        a, b = a[apart := owner[a] != owner[b]], b[apart]
        tolerance = self.contact(
            body[a], body[b], np.where(self.scattered[b], self.measures.part_diagonals[b], np.inf)
        )
        reach = boxes.reach(self.measures.part_boxes[a], self.measures.part_boxes[b]).min(axis=1)
        near = reach >= -tolerance
        return Neighbours(a[near], b[near], tolerance[near], reach[near])

    def declared(self, a: int, b: int, names: str) -> bool:
        """Whether body a's entry names body b's, under `inside` or `may_overlap`."""
        if a not in self.listed or b not in self.listed:
            return False
        entry, other = self.listed[a][0], self.listed[b][0]
        inside = [relation.target for relation in entry.relations if relation.kind == "inside"]
        targets = inside if names == "inside" else entry.may_overlap
        return any(other in self.inspection.task.named[target] for target in targets)

    def find_overlaps(self) -> Iterator[float]:
        """Search, yielding the share that is done. A second call has nothing to do."""
        if self._searched:
            return
        near, count = self.neighbours, len(self.body_of)
        part_boxes = self.measures.part_boxes
        alike = np.abs(part_boxes[near.a] - part_boxes[near.b]).max(axis=(1, 2)) <= near.tolerance
        pairs = np.flatnonzero(((near.reach > near.tolerance) | alike) & ~self._strewn_on())
        sides = np.array([near.a[pairs], near.b[pairs]])
        bodies = self.body_of_part[sides]
        subjects = np.where(bodies[0] == bodies[1], self.parts.owner[sides], bodies)
        # Objects within a body get numbers of their own, past the bodies'.
        low, high = np.sort(subjects + count * (bodies[0] == bodies[1]), axis=0)
        keys = low * 2 * count + high
        order = np.lexsort((-near.reach[pairs], keys))
        pairs, keys = pairs[order], keys[order]
        rank, _ = places_in_runs(keys)
        total, most = len(pairs), _FIRST_ROUND
        while len(pairs):
            now = rank < most
            for done in self._examine(pairs[now], keys[now]):
                yield 1 - (len(pairs) - done) / total
            later = ~now & ~np.isin(keys, list(self._overlaps))
            pairs, keys, rank, most = pairs[later], keys[later], rank[later], 8 * most
        self._searched = True

    def _strewn_on(self) -> Array:
        """Among the neighbours, scattered instances and what they are scattered on."""
        near, objects = self.neighbours, self.inspection.snapshot.objects
        keys = [i * len(objects) + j for i, obj in enumerate(objects) for j in obj.emitters]
        pair = self.parts.owner[near.b] * len(objects) + self.parts.owner[near.a]
        return self.scattered[near.b] & np.isin(pair, keys)

    def _examine(self, pairs: Array, keys: Array) -> Iterator[int]:
        sides = np.array([self.neighbours.a[pairs], self.neighbours.b[pairs]])
        settings = self.neighbours.tolerance[pairs], *self._hollow(self.body_of_part[sides])
        verdicts = yield from self.inspection.surfaces.asking(examine, *sides, *settings)
        for key, (a, b), verdict in zip(keys.tolist(), sides.T.tolist(), verdicts, strict=True):
            if verdict.kind and (
                key not in self._overlaps or verdict.depth > self._overlaps[key].depth
            ):
                parts = (b, a) if verdict.second_buried else (a, b)
                self._overlaps[key] = Overlap(parts, verdict.kind, verdict.depth, verdict.point)

    def _hollow(self, bodies: Array) -> Array:
        """Which side of each pair the other is declared `inside`."""
        hollow = np.zeros(bodies.shape, bool)
        guests = [
            n for n, (e, _) in self.listed.items() if any(r.kind == "inside" for r in e.relations)
        ]
        is_guest = marked(len(self.body_of), np.array(guests, np.intp))
        for side, i in zip(*np.nonzero(is_guest[bodies]), strict=True):
            hollow[1 - side, i] = self.declared(bodies[side, i], bodies[1 - side, i], "inside")
        return hollow

    def all_overlaps(self) -> list[Overlap]:
        for _ in self.find_overlaps():
            pass
        return [self._overlaps[key] for key in sorted(self._overlaps)]

    def bodies_of(self, overlap: Overlap) -> tuple[int, int]:
        a, b = overlap.parts
        return int(self.body_of_part[a]), int(self.body_of_part[b])

    @cached_property
    def overlapping_bodies(self) -> set[frozenset[int]]:
        return {frozenset(self.bodies_of(overlap)) for overlap in self.all_overlaps()}

    def may_overlap(self, a: int, b: int) -> bool:
        return self.declared(a, b, "may_overlap") or self.declared(b, a, "may_overlap")

    @cached_property
    def _sizes(self) -> list[float]:
        return list(boxes.diagonals(self.boxes).round(4).tolist())

    def smaller_first(self, a: int, b: int) -> tuple[int, int]:
        """A finding is about the smaller body, since that is the one an artist would move."""
        return (a, b) if (self._sizes[a], b) <= (self._sizes[b], a) else (b, a)
