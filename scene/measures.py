"""Sizes and counts that follow from a snapshot. Each is worked out once, on demand."""

from functools import cached_property
from typing import Any

import numpy as np

from ..geometry import boxes, transforms
from ..geometry.arrays import NOTHING, Array, blocks
from ..geometry.shells import judge_facing
from ..geometry.survey import FLAWLESS, Survey, survey_of
from .memory import Memory
from .snapshot import FACELESS_GEOMETRY, Placing, Snapshot

_POINTS_AT_A_TIME = 2**16
_EXACT_INSTANCE_POINTS = 2**21
"""Past this many vertices in all, a mesh's instances start with boxes around their own boxes."""
_WORLD = np.eye(3)


class Measures:
    def __init__(self, snapshot: Snapshot, memory: Memory) -> None:
        self.snapshot, self.parts, self.memory = snapshot, snapshot.parts, memory
        self.known = memory.start_on(snapshot)

    @cached_property
    def surveys(self) -> list[Survey]:
        return [survey_of(mesh) for mesh in self.snapshot.meshes]

    @cached_property
    def part_faces(self) -> Array:
        counts = np.array([mesh.face_count for mesh in self.snapshot.meshes], np.intp)
        return counts[self.parts.mesh]

    @cached_property
    def object_faces(self) -> Array:
        count = len(self.snapshot.objects)
        return np.bincount(self.parts.owner, self.part_faces, count).astype(np.intp)

    @cached_property
    def under_mesh_rules(self) -> Array:
        """By part. Text and curves are exempt."""
        is_mesh = np.array([source.type == "MESH" for source in self.snapshot.sources], bool)
        return is_mesh[self.parts.source]

    @cached_property
    def shows(self) -> Array:
        """By object: whether it renders any geometry."""
        faceless = [source.type in FACELESS_GEOMETRY for source in self.snapshot.sources]
        shows = self.object_faces > 0
        shows[self.parts.owner[np.array(faceless, bool)[self.parts.source]]] = True
        return shows

    @cached_property
    def counts_as_object(self) -> Array:
        """By object: all but cameras, bare Empties and other helpers."""
        by_type = [o.type in ("MESH", "LIGHT") or o.library_missing for o in self.snapshot.objects]
        counts = self.shows | np.array(by_type, bool)
        counts[[light.owner for light in self.snapshot.lights]] = True
        return counts

    @cached_property
    def scales(self) -> Array:
        return transforms.scales(self.snapshot.matrices) / self.snapshot.unit

    @cached_property
    def measurable(self) -> Array:
        """By part: it has vertices, and they and its place are finite."""
        sound = [
            len(mesh.positions) > 0 and not len(survey.flaws.non_finite_verts)
            for mesh, survey in zip(self.snapshot.meshes, self.surveys, strict=True)
        ]
        placed = np.isfinite(self.parts.matrix).all(axis=(1, 2))
        return np.array(sound, bool)[self.parts.mesh] & placed

    @cached_property
    def _local_boxes(self) -> Array:
        return np.array([survey.box for survey in self.surveys]).reshape(-1, 2, 3)

    @cached_property
    def part_diagonals(self) -> Array:
        """Along each part's own axes, so that turning the scene changes none. 0 without faces."""
        stretch = np.linalg.norm(self.parts.matrix[:, :3, :3], axis=1)
        own = boxes.sizes(self._local_boxes)[self.parts.mesh] * stretch
        return np.where(self.measurable & (self.part_faces > 0), np.linalg.norm(own, axis=1), 0)

    @cached_property
    def _boxed(self) -> tuple[Array, Array]:
        chosen = np.flatnonzero(self.measurable)
        found = np.tile(boxes.EMPTY, (len(self.parts), 1, 1))
        exact = np.ones(len(self.parts), bool)
        found[chosen], exact[chosen] = self._boxes(
            chosen, self.parts.matrix[chosen], self.known.boxes
        )
        return found, exact

    @property
    def part_boxes(self) -> Array:
        """In world space. Those of a crowd of turned instances may be larger than they need be."""
        return self._boxed[0]

    @cached_property
    def object_boxes(self) -> Array:
        found, exact = self._boxed
        merged = boxes.unions(found, self.parts.owner, len(self.snapshot.objects))
        for owner in np.unique(self.parts.owner[~exact]):
            merged[owner] = self.extent(self.snapshot.parts_of([owner]), _WORLD)
        return merged

    def extent(self, parts: Array, axes: Array) -> Array:
        """The exact box of these parts, in the frame whose axes are the columns."""
        parts = parts[self.measurable[parts]]
        matrices = np.linalg.inv(axes) @ self.parts.matrix[parts, :3]
        found, exact = self._boxes(parts, matrices, None)
        # Only an instance whose rough box is the outermost on some side needs its vertices read.
        for most in 2 ** np.arange(3, 32):
            known = boxes.union(found[exact])
            beyond = np.concatenate([known[0] - found[:, 0], found[:, 1] - known[1]], axis=1) > 0
            if not beyond.any():
                break
            outermost = np.argsort(np.concatenate([found[:, 0], -found[:, 1]], axis=1), axis=0)
            chosen = np.unique(outermost[:most])
            chosen = chosen[beyond[chosen].any(axis=1)]
            found[chosen], exact[chosen] = self._exact_boxes(parts[chosen], matrices[chosen]), True
        return boxes.union(found)

    def _boxes(self, parts: Array, matrices: Array, known: Array | None) -> tuple[Array, Array]:
        """Each part's box, and whether it is exact. `known` has exact ones, and gets the new."""
        mesh = self.parts.mesh[parts]
        found = boxes.moved(self._local_boxes[mesh], matrices)
        linear = np.abs(matrices[:, :3, :3])
        turned = (linear.sum(axis=2) > linear.max(axis=2, initial=0) * (1 + 1e-6)).any(axis=1)
        if not turned.any():
            return found, ~turned
        instanced = turned & (self.parts.placing[parts] != Placing.OWN)
        _, which, uses = np.unique(mesh[instanced], return_inverse=True, return_counts=True)
        rough = instanced.copy()
        rough[instanced] = (
            uses[which] * self._vertex_counts[mesh[instanced]] > _EXACT_INSTANCE_POINTS
        )
        chosen = np.flatnonzero(turned & ~rough)
        if known is None:
            found[chosen] = self._exact_boxes(parts[chosen], matrices[chosen])
        else:
            new = chosen[np.isnan(known[parts[chosen], 0, 0])]
            known[parts[new]] = self._exact_boxes(parts[new], matrices[new])
            found[chosen] = known[parts[chosen]]
        return found, ~rough

    @cached_property
    def _vertex_counts(self) -> Array:
        return np.array([len(mesh.positions) for mesh in self.snapshot.meshes], np.intp)

    def _exact_boxes(self, parts: Array, matrices: Array) -> Array:
        order = np.argsort(self.parts.mesh[parts], kind="stable")
        meshes, starts = np.unique(self.parts.mesh[parts[order]], return_index=True)
        rows = matrices[order, :3, :3].reshape(-1, 3)
        found = np.empty((2, len(rows)))
        ends = (3 * np.append(starts, len(order))).tolist()
        for mesh, first, last in zip(meshes.tolist(), ends, ends[1:], strict=False):
            points = self.snapshot.meshes[mesh].positions.T.astype(float)
            own, low, high = rows[first:last], found[0, first:last], found[1, first:last]
            for span in blocks(last - first, 3 * max(1, _POINTS_AT_A_TIME // points.shape[1])):
                along = own[span] @ points
                along.min(axis=1, out=low[span])
                along.max(axis=1, out=high[span])
        unsorted = np.empty((len(parts), 2, 3))
        unsorted[order] = found.reshape(2, -1, 3).transpose(1, 0, 2)
        return unsorted + matrices[:, None, :3, 3]

    def distinct_meshes(self, chosen: Array) -> dict[int, list[int]]:
        """By object, one part for each of its meshes among the chosen parts (a mask)."""
        parts = np.flatnonzero(chosen)
        keys = self.parts.owner[parts] * len(self.snapshot.meshes) + self.parts.mesh[parts]
        found: dict[int, list[int]] = {}
        for part in np.sort(parts[np.unique(keys, return_index=True)[1]]).tolist():
            found.setdefault(int(self.parts.owner[part]), []).append(part)
        return found

    @cached_property
    def flawed(self) -> dict[int, list[int]]:
        """By object, one part for each of its meshes that has a flaw."""
        flawed = np.array([survey.flaws is not FLAWLESS for survey in self.surveys], bool)
        return self.distinct_meshes(flawed[self.parts.mesh] & self.under_mesh_rules)

    def survey_of(self, part: int) -> Survey:
        return self.surveys[int(self.parts.mesh[part])]

    def describe_objects(self) -> list[dict[str, Any]]:
        """The report's `objects`."""
        snapshot, parts, count = self.snapshot, self.parts, len(self.snapshot.objects)

        def by_object(per_mesh: list[Any], weights: Array | float = 1.0) -> list[float]:
            values = np.array(per_mesh, float)[parts.mesh] * weights
            return list(np.bincount(parts.owner, values, count).tolist())

        stretch = np.abs(np.linalg.det(parts.matrix[:, :3, :3]))
        volumes = by_object([_enclosed(survey) for survey in self.surveys], stretch)
        triangles = by_object([mesh.triangle_count for mesh in snapshot.meshes])
        sizes = boxes.sizes(self.object_boxes).tolist()
        locations, scales = snapshot.matrices[:, :3, 3].tolist(), self.scales.tolist()
        return [
            {
                "name": obj.name,
                "type": obj.type,
                "parent": obj.parent,
                "location": locations[i],
                "dimensions": sizes[i],
                "scale": scales[i],
                "faces": int(self.object_faces[i]),
                "triangles": int(triangles[i]),
                "instances": obj.instances,
                "non_manifold_edges": sum(
                    len(self.survey_of(part).flaws.non_manifold_edges)
                    for part in self.flawed.get(i, NOTHING)
                ),
                "volume": abs(volumes[i]) if triangles[i] and volumes[i] < np.inf else None,
            }
            for i, obj in enumerate(snapshot.objects)
        ]


def _enclosed(survey: Survey) -> float:
    """The volume, less cavities and without buried shells. NaN if the mesh isn't closed."""
    if not survey.doubtful and survey.flaws is FLAWLESS:
        return float(survey.shells.volume.sum())
    if len(survey.flaws.non_manifold_edges) or len(survey.flaws.non_finite_verts):
        return np.nan
    facing = judge_facing(survey.shells, np.zeros(len(survey.shells), bool))
    return float((survey.shells.volume * np.where(facing.inverted, -1, ~facing.buried)).sum())
