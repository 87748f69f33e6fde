"""Finding a report's objects again after a rename, a deletion or an undo."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import bpy


class Tracker:
    """Keeps session ids, because undo invalidates references and names can change hands."""

    def __init__(self, scene: bpy.types.Scene) -> None:
        objects: Any = scene.objects
        uids = [0] * len(objects)
        objects.foreach_get("session_uid", uids)
        self._last_names: dict[int, str] = dict(zip(uids, objects.keys(), strict=True))
        self._uids = {name: uid for uid, name in self._last_names.items()}
        if len(self._uids) < len(uids):  # a linked object shares its name with another
            for obj in sorted(objects, key=lambda obj: obj.name_full, reverse=True):
                self._uids[obj.name] = self._uids[obj.name_full] = obj.session_uid
        self._gone: set[int] = set()

    def identity(self, name: str) -> int | str:
        """What a rename leaves alone. A name that is no object's stands for itself."""
        return self._uids.get(name, name)

    def renamer(self, later: Tracker) -> Callable[[str], str]:
        """From a name in this report to the same object's in a later one."""
        return lambda name: later._last_names.get(self._uids.get(name, 0), name)

    def knows(self, name: str) -> bool:
        return name in self._uids

    def last_name(self, name: str) -> str:
        """What the object was called when it was last found."""
        return self._last_names[self._uids[name]] if self.knows(name) else name

    def find(self, scene: bpy.types.Scene, name: str) -> bpy.types.Object | None:
        """The object that had this name in the report, if it is still in the scene."""
        uid = self._uids.get(name)
        if uid is None or uid in self._gone:
            return None
        obj = scene.objects.get(self._last_names[uid])
        if obj is None or obj.session_uid != uid:
            obj = next((other for other in scene.objects if other.session_uid == uid), None)
        if obj is None:
            self._gone.add(uid)
        else:
            self._last_names[uid] = obj.name
        return obj

    def scene_changed(self) -> None:
        self._gone.clear()
