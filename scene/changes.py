"""Which objects Blender has evaluated anew since their meshes were last read."""

import atexit
from typing import Any

import bpy
from bpy.app import handlers

_PACKAGE = __name__.removesuffix(".scene.changes")


class Changes:
    """Listens from the first `take`. Blender drops the handlers when it loads another file."""

    def __init__(self) -> None:
        self._reshaped: set[int] | None = None
        self._depsgraph: object = None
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
        current = depsgraph.as_pointer(), depsgraph.scene.session_uid, depsgraph.view_layer.name
        certain, self._depsgraph = current == self._depsgraph, current
        for event, handler in self._handlers:
            if handler not in event:
                event.append(handler)
                certain = False
        # Blender announces neither sculpt strokes nor what another add-on's handler changes.
        foreign = any(not _is_ours(handler) for handler in handlers.depsgraph_update_post)
        if foreign or bpy.context.mode not in ("OBJECT", "EDIT_MESH", "POSE"):
            reshaped = self._reshaped = None
        return reshaped if certain else None

    def stop(self) -> None:
        atexit.unregister(self.stop)
        for event, handler in self._handlers:
            if handler in event:
                event.remove(handler)

    def _updated(self, _scene: Any, depsgraph: Any) -> None:
        if self._reshaped is not None:
            # A change of materials can renumber the faces' slots.
            changed = (
                u for u in depsgraph.updates if u.is_updated_geometry or u.is_updated_shading
            )
            self._reshaped.update(update.id.original.session_uid for update in changed)

    def _anything_changed(self, *_arguments: Any) -> None:
        self._reshaped = None


def _is_ours(handler: object) -> bool:
    return getattr(handler, "__module__", "").startswith(f"{_PACKAGE}.")
