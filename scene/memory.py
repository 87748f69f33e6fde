"""What one evaluation leaves for the next. Everything is found by content, or not at all."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..geometry.arrays import NOTHING, Array
from ..geometry.mesh import Mesh
from .snapshot import Snapshot

_MIXERS = np.random.default_rng(0).integers(1, 2**63, 13, dtype=np.uint64) | np.uint64(1)


class KnownMeshes:
    """The last snapshot's meshes. Handing one back keeps all that was worked out about it."""

    def __init__(self, meshes: list[Mesh], by_object: dict[int, tuple[int, Mesh]]) -> None:
        self._meshes = meshes
        self.by_object = by_object
        """By `session_uid`: the address of an object's evaluated mesh, and that mesh."""

    @cached_property
    def _by_look(self) -> dict[Hashable, list[Mesh]]:
        found: dict[Hashable, list[Mesh]] = {}
        for mesh in reversed(self._meshes):
            found.setdefault(_look(mesh), []).append(mesh)
        return found

    def same_as(self, mesh: Mesh, uid: int) -> Mesh:
        """The known mesh with just these arrays, or else the one given."""
        if not self._meshes:
            return mesh
        if uid in self.by_object:
            known = self.by_object[uid][1]
            return known if mesh.equals(known) else mesh
        alike = self._by_look.get(_look(mesh), [])
        return alike.pop() if alike and mesh.equals(alike[-1]) else mesh


def _look(mesh: Mesh) -> Hashable:
    step = max(1, len(mesh.positions) // 8)
    return len(mesh.corner_verts), len(mesh.positions), mesh.positions[::step].tobytes()


@dataclass
class KnownParts:
    """A part keeps its identity for as long as it has the same mesh and matrix."""

    signatures: Array
    identities: Array
    boxes: Array
    """Exact world boxes; NaN until measured."""
    unused_identity: int

    @staticmethod
    def none() -> "KnownParts":
        return KnownParts(np.empty((0, 13), np.uint64), NOTHING, np.empty((0, 2, 3)), 0)

    def carried_to(self, snapshot: Snapshot) -> "KnownParts":
        parts, count = snapshot.parts, len(snapshot.parts)
        serials = np.array([mesh.serial for mesh in snapshot.meshes], np.uint64)[parts.mesh]
        signatures = np.column_stack([parts.matrix[:, :3].reshape(-1, 12).view(np.uint64), serials])
        identities = self.unused_identity + np.arange(count)
        boxes = np.full((count, 2, 3), np.nan)
        if len(self.identities):
            hashes = _hashed(self.signatures)
            order = np.argsort(hashes)
            before = order.take(np.searchsorted(hashes[order], _hashed(signatures)), mode="clip")
            same = (self.signatures[before] == signatures).all(axis=1)
            identities[same], boxes[same] = self.identities[before[same]], self.boxes[before[same]]
        return KnownParts(signatures, identities, boxes, self.unused_identity + count)


def _hashed(signatures: Array) -> Array:
    return (signatures ^ (signatures >> np.uint64(32))) @ _MIXERS


class Memory:
    def __init__(self) -> None:
        self.meshes = KnownMeshes([], {})
        self.parts = KnownParts.none()
        self._answers: dict[Hashable, Any] = {}
        self._earlier_answers: dict[Hashable, Any] = {}

    def start_on(self, snapshot: Snapshot) -> KnownParts:
        """Answers that the last evaluation had no use for are dropped."""
        self._earlier_answers, self._answers = self._answers, {}
        self.parts = self.parts.carried_to(snapshot)
        return self.parts

    def recall(self, keys: list[Hashable]) -> list[Any]:
        """Each key's answer, or None."""
        earlier = self._earlier_answers
        self._answers.update((key, earlier[key]) for key in keys if key in earlier)
        return list(map(self._answers.get, keys))

    def keep(self, keys: list[Hashable], answers: list[Any]) -> None:
        self._answers.update(zip(keys, answers, strict=True))
