"""Changes to the scene that can still be taken back, with what they are expected to do."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, TypeVar

import bpy
import numpy as np
from mathutils import Matrix

from ...geometry.arrays import Array
from ...report.finding import Finding
from ...task.bodies import Body
from ...task.model import Entry
from ..result import Result, Run
from ..state import state_of
from .offers import Fix, number_of

T = TypeVar("T")


def evaluate_quietly(scene: Any) -> Result:
    """Of the whole scene, and not shown."""
    state = state_of(scene)
    result = Run(scene, state.choice.task, None, state.edits).advance(math.inf)
    assert result
    return result


@dataclass(eq=False)
class Change:
    """One fix of one finding."""

    fix: Fix
    finding: Finding
    name: str
    touched: set[int] = field(default_factory=set)
    notes: list[tuple[str, str]] = field(default_factory=list)
    """What else the artist should know: a kind of note, and the object that it is about."""


class Trial:
    """Objects go by their number in the snapshot. Matrices are in Blender's units."""

    def __init__(self, scene: Any, start: Result, sweeping: bool, carry: bool) -> None:
        self.scene, self.start = scene, start
        self.sweeping, self.carry = sweeping, carry
        """Whether this is Fix All, and whether what stands on a moved object goes with it."""
        snapshot = start.inspection.snapshot
        by_uid = {obj.session_uid: obj for obj in scene.objects}
        self.objects = [by_uid[obj.uid] for obj in snapshot.objects]
        self.numbers = {obj: number for number, obj in enumerate(self.objects)}
        self.unit = snapshot.unit
        self.worlds = snapshot.matrices.copy()
        self.worlds[:, :3] /= self.unit
        self.motions = np.tile(np.eye(4), (len(self.objects), 1, 1))
        """What should have happened to each object's surface since the start."""
        self.reshaped: set[int] = set()
        """The objects whose surface is meant to be another."""
        self.changes: list[Change] = []
        self.edited: set[Any] = set()
        self._undo: list[Callable[[], object]] = []
        self._deferred: list[Callable[[], object]] = []
        self._scrap: list[Any] = []
        self.begin_step(start, [])

    def begin_step(self, result: Result, findings: Sequence[Finding]) -> None:
        self.result, self.inspection, self.findings = result, result.inspection, findings
        self._measured: dict[object, Any] = {}

    def measured(self, measure: Callable[["Trial"], T]) -> T:
        """Worked out once in a step, for all of its findings."""
        if measure not in self._measured:
            self._measured[measure] = measure(self)
        return self._measured[measure]

    def number(self, name: str) -> int:
        return number_of(self.inspection, name)

    def body(self, finding: Finding) -> tuple[Entry, Body]:
        return self.inspection.match.owners[self.number(finding.targets[0])]

    @cached_property
    def children(self) -> dict[Any, list[Any]]:
        """`Object.children` searches the whole file each time."""
        return _grouped("parent")

    @cached_property
    def users(self) -> dict[Any, list[Any]]:
        """The objects that share each mesh."""
        return _grouped("data")

    @cached_property
    def user_map(self) -> dict[Any, set[Any]]:
        data: Any = bpy.data
        return dict(data.user_map())

    @property
    def change(self) -> Change:
        return self.changes[-1]

    def attempt(self, change: Change, make: Callable[["Trial", Finding], None]) -> None:
        """All of it, or none if it raises."""
        undone, deferred = len(self._undo), len(self._deferred)
        self.changes.append(change)
        try:
            make(self, change.finding)
        except BaseException:
            self._rewind(undone)
            del self._deferred[deferred:], self.changes[-1]
            raise

    def remember(self, owner: Any, *names: str) -> None:
        """Call it before they change. They are put back last to first."""
        for name in names:
            value = getattr(owner, name)
            if hasattr(value, "__len__") and not isinstance(value, str):
                value = value.copy() if isinstance(value, Matrix) else value[:]
            self._undo.append(partial(setattr, owner, name, value))

    def assign(self, owner: Any, name: str, value: Any) -> None:
        self.remember(owner, name)
        is_matrix = isinstance(value, np.ndarray) and value.ndim == 2
        setattr(owner, name, Matrix(value.tolist()) if is_matrix else value)

    def expect(self, number: int, world: Array, motion: Array | None = None) -> None:
        for array in self.worlds, self.motions:
            self._undo.append(partial(array.__setitem__, number, array[number].copy()))
        self.worlds[number] = world
        if motion is not None:
            self.motions[number] = motion @ self.motions[number]
        self.change.touched.add(number)

    def edit_data(self, objects: Sequence[Any], edit: Callable[[Any], object]) -> None:
        """Edit the mesh that these objects share. If others use it too, these get a copy.

        Until the trial is kept, only a stand-in is edited, so declining costs the mesh nothing.
        """
        data = objects[0].data
        copy = data.copy()
        made = [copy, *(set(_actions(copy)) - set(_actions(data)))]
        self._undo.append(lambda: self._scrap.extend(made))
        edit(copy)
        users, chosen = self.users[data], set(objects)
        others = [obj for obj in users if obj not in chosen]
        self._undo.append(lambda: self.users.__setitem__(data, users))
        self._undo.append(lambda: self.edited.discard(copy))
        self.users[data], self.users[copy] = others, list(objects)
        self.edited.add(copy)
        for obj in objects:
            self.assign(obj, "data", copy)
        self.change.touched.update(self.numbers[obj] for obj in objects if obj in self.numbers)

        def edit_original() -> None:
            edit(data)
            for obj in objects:
                obj.data = data
            self._scrap.extend(made)

        if others:
            self.change.notes.append(("copied", objects[0].name))
        else:
            self._deferred.append(edit_original)

    def keep(self) -> None:
        for finish in self._deferred:
            finish()
        self._undo.clear()
        self.abandon()

    def abandon(self) -> None:
        self._rewind(0)
        self._deferred.clear()
        if self._scrap:
            bpy.data.batch_remove(self._scrap)
            self._scrap.clear()

    def _rewind(self, length: int) -> None:
        while len(self._undo) > length:
            self._undo.pop()()


def _grouped(by: str) -> dict[Any, list[Any]]:
    groups = defaultdict(list)
    for obj in bpy.data.objects:
        groups[getattr(obj, by)].append(obj)
    return groups


def _actions(data: Any) -> Iterable[Any]:
    """Copying a mesh may copy these too."""
    animations = (owner.animation_data for owner in (data, data.shape_keys) if owner)
    return [animation.action for animation in animations if animation and animation.action]
