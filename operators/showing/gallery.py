"""The marks of a scene's failures, made between redraws so that the window stays alive."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from time import perf_counter
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import bpy

from ..result import Result
from ..rows import Listing, Row

if TYPE_CHECKING:
    from ...report.finding import Finding
    from .sketch import Shapes, Sketch

SLICE_SECONDS = 0.02
SHEET_SECONDS = 0.5
"""Marks appear a sheet at a time, since each sheet costs a redraw and its own draw calls."""
MOST_SHAPES = 1_000_000
MOST_IN_DETAIL = 12
MOST_FOLLOWED = 200


class Layer:
    """Some findings, and as much of their marks as is ready."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        self.findings = findings
        self.sheets: list[Shapes] = []
        self.sketches: list[Sketch] = []
        """Kept only for a few findings, which get labels and rings."""
        self.done = 0
        self.size = 0
        self._loose: list[Shapes] = []
        self._shown_at = perf_counter()

    @property
    def busy(self) -> bool:
        return self.done < len(self.findings) and self.size < MOST_SHAPES

    def holds(self, findings: Sequence[Finding]) -> bool:
        return list(map(id, findings)) == list(map(id, self.findings))

    def add(self, sketch: Sketch) -> None:
        from .sketch import merged

        self.done, self.size = self.done + 1, self.size + len(sketch.shapes)
        self._loose.append(sketch.shapes)
        if len(self.findings) <= MOST_IN_DETAIL:
            self.sketches.append(sketch)
        if not self.busy or perf_counter() - self._shown_at > SHEET_SECONDS:
            self.sheets.append(merged(self._loose))
            self._loose, self._shown_at = [], perf_counter()
            redraw_viewports()


class Gallery:
    """One result's two layers: the active row, and every row."""

    def __init__(self, result: Result) -> None:
        self.inspection = result.inspection
        self.numbers = {name: number for number, name in enumerate(self.inspection.names)}
        self.active, self.every = Layer(()), Layer(())
        self._row: Row | None = None
        self._rows: list[Row] | None = None

    def follow(self, listing: Listing, show_all: bool) -> None:
        if listing.active is not self._row:
            self._row = listing.active
            if not self.active.holds(findings := findings_of(self._row)):
                self.active = Layer(findings)
        if (rows := listing.rows if show_all else None) is not self._rows:
            self._rows = rows
            each = {id(finding): finding for row in rows or () for finding in findings_of(row)}
            if not self.every.holds(findings := list(each.values())):
                self.every = Layer(findings)
        if (self.active.busy or self.every.busy) and not bpy.app.timers.is_registered(work):
            bpy.app.timers.register(work)

    def steps(self) -> Iterator[None]:
        from .sketch import sketch

        for layer in self.active, self.every:
            while layer.busy:
                finding = layer.findings[layer.done]
                objects = [self.numbers[name] for name in finding.targets]
                layer.add(sketch(finding, self.inspection, objects))
                yield


_galleries: WeakKeyDictionary[Result, Gallery] = WeakKeyDictionary()


def findings_of(row: Row | None) -> Sequence[Finding]:
    if row is None:
        return ()
    return [row.finding] if row.finding else row.group


def gallery_of(result: Result) -> Gallery:
    if result not in _galleries:
        _galleries[result] = Gallery(result)
    return _galleries[result]


def work() -> float | None:
    """One slice. Returns when to go on, as Blender's timers do."""
    end = perf_counter() + SLICE_SECONDS
    for result, gallery in list(_galleries.items()):
        for _ in gallery.steps():
            if perf_counter() > end:
                return 0.001
        result.inspection.surfaces.release()
    return None


def in_place(scene: bpy.types.Scene, result: Result) -> bool:
    """Whether the active row's objects still stand where they were measured."""
    import numpy as np

    gallery, snapshot = gallery_of(result), result.inspection.snapshot
    findings = gallery.active.findings[: MOST_FOLLOWED + 1]
    names = {name for f in findings for name in (*f.targets, f.other) if name in gallery.numbers}
    if max(len(names), len(findings)) > MOST_FOLLOWED:
        return False
    for name in names:
        obj = result.tracker.find(scene, name)
        then = snapshot.matrices[gallery.numbers[name], :3] / snapshot.unit
        if obj is None or not np.allclose(np.array(obj.matrix_world)[:3], then, atol=1e-6):
            return False
    return True


def redraw_viewports() -> None:
    manager: Any = bpy.context.window_manager
    for window in manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


def stop() -> None:
    if bpy.app.timers.is_registered(work):
        bpy.app.timers.unregister(work)
    _galleries.clear()
