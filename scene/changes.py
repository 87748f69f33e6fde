"""Which objects Blender has evaluated anew since their meshes were last read."""

import atexit
from typing import Any

import bpy
from bpy.app import handlers

from .moves import Placement

_PACKAGE = __name__.removesuffix(".scene.changes")


class Changes:
    """Listens from the first `take`. Blender drops the handlers when it loads another file."""

    def __init__(self) -> None:
        self._reshaped: set[int] | None = None
        self._depsgraph: object = None
        self._moves: int | None = None
        """How many objects were moved, or None if anything else happened too."""
        self.placement: Placement | None = None
        """Of the last snapshot."""
        self._handlers: list[tuple[Any, Any]] = [
            (handlers.depsgraph_update_post, self._updated),
            (handlers.frame_change_post, self._anything_changed),
            (handlers.undo_post, self._anything_changed),
            (handlers.redo_post, self._anything_changed),
        ]
        atexit.register(self.stop)  # with a handler left in place, the bpy module hangs at exit

    def take(self, depsgraph: Any) -> set[int] | None:
        """The `session_uid`s of the objects with new geometry, or None if any may have it."""
        reshaped, self._reshaped = self._reshaped, set()
        certain = self._heard_all(depsgraph)
        self._depsgraph, self._moves, self.placement = _identity(depsgraph), 0, None
        for event, handler in self._handlers:
            if handler not in event:
                event.append(handler)
        if _some_go_unannounced():
            self._anything_changed()
        return reshaped if certain else None

    def only_moves(self, depsgraph: Any) -> bool:
        """Whether objects were moved since the last `take`, and nothing else."""
        return bool(self._moves) and self._heard_all(depsgraph)

    def _heard_all(self, depsgraph: Any) -> bool:
        listening = all(handler in event for event, handler in self._handlers)
        return listening and _identity(depsgraph) == self._depsgraph and not _some_go_unannounced()

    def stop(self) -> None:
        atexit.unregister(self.stop)
        for event, handler in self._handlers:
            if handler in event:
                event.remove(handler)

    def _updated(self, _scene: Any, depsgraph: Any) -> None:
        if self._reshaped is None:
            return
        for update in depsgraph.updates:
            if update.is_updated_geometry:
                self._reshaped.add(update.id.original.session_uid)
            # A bare update of the scene is a change of selection, or one that `Placement` sees.
            if self._moves is not None and not isinstance(update.id, bpy.types.Scene):
                self._moves = self._moves + 1 if _is_a_move(update) else None

    def _anything_changed(self, *_arguments: Any) -> None:
        self._reshaped = self._moves = None


def _identity(depsgraph: Any) -> object:
    return depsgraph.as_pointer(), depsgraph.scene.session_uid, depsgraph.view_layer.name


def _is_a_move(update: Any) -> bool:
    more = update.is_updated_geometry or update.is_updated_shading
    if more or not update.is_updated_transform or not isinstance(update.id, bpy.types.Object):
        return False
    # A driven switch, or a modifier's for render, leaves no mark of its own: a move could hide it.
    original: Any = update.id.original
    if original.animation_data:
        return False
    return all(each.show_render == each.show_viewport for each in original.modifiers)


def _some_go_unannounced() -> bool:
    """Blender announces neither sculpt strokes nor what another add-on's handler changes."""
    foreign = any(not _is_ours(handler) for handler in handlers.depsgraph_update_post)
    return foreign or bpy.context.mode not in ("OBJECT", "EDIT_MESH", "POSE")


def _is_ours(handler: object) -> bool:
    return getattr(handler, "__module__", "").startswith(f"{_PACKAGE}.")
