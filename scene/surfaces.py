"""The parts' surfaces in world space, built only for the parts that a question is about."""

from collections.abc import Callable, Generator, Hashable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from ..common.steps import finish
from ..geometry.arrays import Array, batches, marked, offsets
from ..geometry.forest import Forest
from ..geometry.shells import Facing, judge_facing
from ..geometry.triangulation import Triangles, triangles_of
from .measures import Measures
from .rooms import find_rooms

_TRIANGLES_AT_A_TIME = 1_200_000
_PAIRS_AT_A_TIME = 1_000
_PER_PIECE = 64
"""A piece's fixed cost, in triangles."""

PairMeasure = Callable[..., list[Any]]
"""(forest, pieces, other pieces, a value for each pair of each setting) to answers."""


class Surfaces:
    def __init__(self, measures: Measures) -> None:
        self.measures, self.snapshot = measures, measures.snapshot
        self._last: tuple[Array, Forest] | None = None

    @cached_property
    def rooms(self) -> dict[int, Array]:
        return find_rooms(self.measures)

    @cached_property
    def triangle_counts(self) -> Array:
        """By part; 0 for one that has no usable surface."""
        counts = np.array([mesh.triangle_count for mesh in self.snapshot.meshes], np.intp)
        return counts[self.snapshot.parts.mesh] * self.measures.measurable

    @cached_property
    def tangible(self) -> Array:
        """By part: it has a surface, and isn't just the bounds of fog or smoke."""
        fog = [
            bool(source.materials) and all(m and m.only_volume for m in source.materials)
            for source in self.snapshot.sources
        ]
        return (self.triangle_counts > 0) & ~np.array(fog, bool)[self.snapshot.parts.source]

    @cached_property
    def _weights(self) -> Array:
        return self.triangle_counts + _PER_PIECE

    def facing(self, part: int) -> Facing:
        shells = self.measures.survey_of(part).shells
        return judge_facing(shells, self.rooms.get(part, np.zeros(len(shells), bool)))

    def ask(self, measure: PairMeasure, a: Array, b: Array, *settings: Array) -> list[Any]:
        """An answer for each pair of parts."""
        return finish(self.asking(measure, a, b, *settings))

    def asking(
        self, measure: PairMeasure, a: Array, b: Array, *settings: Array
    ) -> Generator[int, None, list[Any]]:
        """As `ask`, yielding how many are done. A pair answered last time is not measured again."""
        memory = self.measures.memory
        columns = (each.tolist() for each in (self._identities[a], self._identities[b], *settings))
        keys: list[Hashable] = list(zip([measure] * len(a), *columns, strict=True))
        answers = memory.recall(keys)
        new = np.array([i for i, answer in enumerate(answers) if answer is None], np.intp)
        done = len(a) - len(new)
        for at, forest, i, j in self.in_batches(a[new], b[new]):
            found = measure(forest, i, j, *(setting[new[at]] for setting in settings))
            memory.keep([keys[k] for k in new[at]], found)
            for k, answer in zip(new[at].tolist(), found, strict=True):
                answers[k] = answer
            yield (done := done + len(at))
        return answers

    @cached_property
    def _identities(self) -> Array:
        """A room is solid or not by where the lights are, so that is part of what it is."""
        if not self.rooms:
            return self.measures.known.identities
        identities = self.measures.known.identities.astype(object)
        for part, rooms in self.rooms.items():
            identities[part] = identities[part], rooms.tobytes()
        return identities

    def in_batches(self, a: Array, b: Array) -> Iterator[tuple[Array, Forest, Array, Array]]:
        """Pairs of parts, as many at a time as memory allows: which, a forest, and their pieces."""
        weights = self._weights
        larger = np.where(weights[a] >= weights[b], a, b)
        stack = [np.argsort(larger, kind="stable")] if len(a) else []
        while stack:
            pairs = stack.pop()
            parts = np.unique([a[pairs], b[pairs]])
            # A huge part comes with at least its own weight of others, so it is seldom rebuilt.
            budget = max(_TRIANGLES_AT_A_TIME, 2 * weights[parts].max())
            if len(pairs) > 1 and weights[parts].sum() > budget:
                stack += np.array_split(pairs, 2)[::-1]
                continue
            parts, forest = self.forest(parts)
            for span in batches(np.ones(len(pairs), np.intp), _PAIRS_AT_A_TIME):
                own = pairs[span]
                yield own, forest, np.searchsorted(parts, a[own]), np.searchsorted(parts, b[own])

    def forest(self, parts: Array) -> tuple[Array, Forest]:
        """A forest that holds these parts, and its own list of parts. Both lists are sorted."""
        if self._last is None or not np.isin(parts, self._last[0]).all():
            self._last = None
            # Later questions are mostly about the rest, and one build is cheaper than several.
            total = self._weights.sum()
            if total <= min(_TRIANGLES_AT_A_TIME, 1.5 * self._weights[parts].sum()):
                parts = np.flatnonzero(self.triangle_counts)
            self._last = parts, self._build(parts)
        return self._last

    def release(self) -> None:
        """A report outlives its evaluation, and should not keep the trees."""
        self._last = None

    def _build(self, parts: Array) -> Forest:
        meshes = [self.snapshot.mesh_of(part) for part in parts]
        matrices = self.snapshot.parts.matrix[parts]
        mirrored = (np.linalg.det(matrices[:, :3, :3]) < 0).tolist()
        counts = self.triangle_counts[parts]
        vert_at, triangle_at = offsets([len(m.positions) for m in meshes]), offsets(counts)
        xyz, verts = np.empty((3, vert_at[-1])), np.empty((3, triangle_at[-1]), np.int32)
        solid, anchors = np.empty(triangle_at[-1], bool), [triangle_at[:-1]]
        for i, whole in enumerate(triangles_of(meshes)):
            matrix, span = matrices[i], slice(triangle_at[i], triangle_at[i + 1])
            placed = matrix[:3, :3] @ meshes[i].positions.T
            np.add(placed, matrix[:3, 3:], out=xyz[:, vert_at[i] : vert_at[i + 1]])
            corners, solid[span], firsts = self._oriented(int(parts[i]), whole)
            np.add(corners[::-1] if mirrored[i] else corners, int(vert_at[i]), out=verts[:, span])
            if firsts is not None:
                anchors.append(firsts + triangle_at[i])
        return Forest(xyz, verts, counts, solid, np.concatenate(anchors))

    def _oriented(self, part: int, whole: Triangles) -> tuple[Array, Array | bool, Array | None]:
        """The triangles, evenly wound; which bound a solid; and one of each further shell."""
        survey = self.measures.survey_of(part)
        shells = survey.shells
        unusual = survey.doubtful or part in self.rooms
        solid = self.facing(part).bounds_solid if unusual else shells.volume > 0
        if len(shells) == 1 and not len(shells.against):
            return whole.verts, bool(solid[0]), None
        face = whole.faces()
        shell = shells.of_face[face]
        turned = marked(len(shells.of_face), shells.against)[face]
        firsts = np.zeros(len(shells), np.intp)
        firsts[shell] = np.arange(len(shell))
        return np.where(turned, whole.verts[::-1], whole.verts), solid[shell], firsts
