"""The edits of each scene's task, because Blender's undo doesn't reach a file."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING, NamedTuple

import bpy

if TYPE_CHECKING:
    from .store import Store

MOST_STEPS = 32


class Step(NamedTuple):
    store: Store
    before: bytes
    after: bytes


_steps: dict[int, deque[Step]] = {}


def history_of(scene: bpy.types.Scene) -> deque[Step]:
    return _steps.setdefault(scene.session_uid, deque(maxlen=MOST_STEPS))


def forget() -> None:
    _steps.clear()
