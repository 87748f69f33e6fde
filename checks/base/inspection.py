"""Everything that a check may look at."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...common.errors import SceneCheckError
from ...compare.result import Comparison
from ...geometry import boxes, transforms
from ...geometry.arrays import Array
from ...geometry.shells import Facing
from ...scene.measures import Measures
from ...scene.surfaces import Surfaces
from ...task.bodies import GEOMETRY, LOST, SHOWN, Body, Cast, Match
from ...task.model import Entry, Task, Tolerance
from ...task.tiers import Counts
from .contact import CONTACT_SHARE, MOST_CONTACT
from .layout import Layout


class Inspection:
    def __init__(self, measures: Measures, task: Task) -> None:
        self.measures, self.snapshot, self.task = measures, measures.snapshot, task
        self.names = [obj.name for obj in self.snapshot.objects]
        self.surfaces = Surfaces(measures)
        self.match = Match()
        self.comparison: Comparison | SceneCheckError | None = None
        """With the task's goal: what was found, why nothing was, or None if it wasn't tried."""

    @cached_property
    def cast(self) -> Cast:
        objects, counted = self.snapshot.objects, self.measures.counts_as_object.tolist()
        shows, kinds = self.measures.shows.tolist(), []
        for obj, counts, shown in zip(objects, counted, shows, strict=True):
            traits = {
                SHOWN: counts or obj.type == "CAMERA",
                GEOMETRY: shown or obj.type == "MESH" or obj.library_missing,
                LOST: obj.library_missing,
            }
            kinds.append(obj.instanced_types.union([obj.type], filter(traits.get, traits)))
        centres = np.nan_to_num(self.object_boxes.mean(axis=1))
        parents = [obj.ancestor for obj in objects]
        return Cast(self.names, parents, kinds, centres, self.snapshot.collections)

    @cached_property
    def scene_counts(self) -> Counts:
        return Counts(
            objects=int(self.measures.counts_as_object.sum()),
            materials=len(self.snapshot.materials_of(np.arange(len(self.snapshot.parts)))),
            lights=len(self.snapshot.lights),
        )

    @cached_property
    def object_boxes(self) -> Array:
        """An object with no geometry is a point: at the lights it instances, or its origin."""
        found, points = self.measures.object_boxes, self.snapshot.matrices[:, :3, 3].copy()
        for obj, lights in self.snapshot.lights_by_owner.items():
            if self.snapshot.objects[obj].instances:
                points[obj] = np.mean([light.position for light in lights], axis=0)
        shapeless = found[:, :1, :1] > found[:, 1:, :1]
        return np.where(shapeless, points[:, None], found)

    def box(self, body: Body) -> Array:
        shapes = [member for member in body.members if self.measures.shows[member]]
        if len(shapes) > 1:
            return boxes.union(self.object_boxes[shapes])
        return self.object_boxes[shapes[0] if shapes else self.anchor(body)]

    def surface(self, body: Body) -> Array:
        """The body's parts that have faces."""
        parts = self.snapshot.parts_of(body.members)
        return parts[self.surfaces.triangle_counts[parts] > 0]

    def diagonal(self, body: Body) -> float:
        """Along its own axes. Exact only where it is small enough to set the contact tolerance."""
        parts = self.surface(body)
        largest = float(self.measures.part_diagonals[parts].max(initial=0))
        if len(parts) < 2 or largest >= MOST_CONTACT / CONTACT_SHARE:
            return largest
        axes = transforms.own_axes(self.snapshot.matrices[self.anchor(body)])
        return float(boxes.diagonals(self.measures.extent(parts, axes)))

    def anchor(self, body: Body) -> int:
        """The object that gives a body its axes: the matched one, or else the largest."""
        if body.root is not None:
            return body.root
        return body.members[np.argmax(boxes.diagonals(self.object_boxes[list(body.members)]))]

    def origin(self, body: Body) -> Array:
        """A body with no matched object has its origin at the middle of its underside."""
        if body.root is not None:
            return self.snapshot.matrices[body.root, :3, 3]
        box = self.box(body)
        return np.append(box.mean(axis=0)[:2], box[0, 2])

    def entry_of(self, obj: int) -> Entry | None:
        owner = self.match.owners.get(obj)
        return owner[0] if owner else None

    def tolerance_of(self, obj: int) -> Tolerance:
        return (self.entry_of(obj) or self.task).tolerance

    def bodies_named(self, name: str, apart_from: Body | None = None) -> list[Body]:
        bodies = (body for e in self.task.named[name] for body in self.match.bodies.get(e, ()))
        return [body for body in bodies if not (apart_from and body.is_same(apart_from))]

    def is_reported_missing(self, name: str) -> bool:
        """One cause, one finding: what points at a missing entry adds nothing to `presence`."""
        entries: Sequence[Entry] = self.task.named[name]
        absent = not any(self.match.bodies.get(entry) for entry in entries)
        return absent and any(e.count.min and e.checks.get("presence") != "off" for e in entries)

    @cached_property
    def layout(self) -> Layout:
        """Only for use once matching is over."""
        return Layout(self)

    @cached_property
    def facings(self) -> dict[int, dict[int, Facing]]:
        """By object and part, for the meshes whose shells could be at fault."""
        measures = self.measures
        doubtful = np.array([survey.doubtful for survey in measures.surveys], bool)
        chosen = doubtful[measures.parts.mesh] & measures.under_mesh_rules & measures.measurable
        return {
            obj: {part: self.surfaces.facing(part) for part in parts}
            for obj, parts in measures.distinct_meshes(chosen).items()
        }
