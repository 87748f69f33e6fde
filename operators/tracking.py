"""Finding a report's objects again after a rename, a deletion or an undo."""

from __future__ import annotations

import bpy


class Tracker:
    """Keeps session ids, because undo invalidates references and names can change hands."""

    def __init__(self, scene: bpy.types.Scene) -> None:
        self._uids: dict[str, int] = {}
        self._last_names: dict[int, str] = {}
        self._gone: set[int] = set()
        for obj in scene.objects:
            self._uids.setdefault(obj.name, obj.session_uid)
            self._uids[obj.name_full] = obj.session_uid
            self._last_names[obj.session_uid] = obj.name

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
