"""Putting a draft into a file or a text, beside whatever is there."""

from pathlib import Path

import bpy

from ...common.text import Text, counted
from ...task.editing import renewed
from ..scope import Scope, objects_in
from .drafting import draft_task
from .naming import free_name
from .sheet import scene_units
from .store import Document, Store, chosen_id


def create_task(scene: bpy.types.Scene, store: Store, scope: Scope, task_id: str) -> Text:
    """Save the draft and make it the scene's task. Returns what it did.

    It renews the task with that id or else, in this store, the scene's own. Any other one stays.
    """
    document = Document(store)
    ids = [task.task_id for task in document.tasks]
    blend_name = Path(bpy.data.filepath).stem
    own = task_id or chosen_id(scene, store)
    if not own and any(source.get("task_id") == blend_name for source in document.sources):
        own = blend_name
    position = ids.index(own) if own in ids else None
    units = scene_units(scene) if position is None else document.tasks[position].units
    names = {name for obj in objects_in(scope, scene) for name in (obj.name, obj.name_full)}
    earlier = () if position is None else document.tasks[position].entries
    apart = {entry.label for entry in earlier if entry.count.max == 1}
    draft = draft_task(None if scope is None else names, units, apart)
    if position is not None and (task := renewed(document.sources[position], draft)):
        document.sources[position] = task
    else:
        if len(ids) == 1:  # in a list, its default id would be another
            document.sources[0].setdefault("task_id", ids[0])
        free = free_name(task_id or blend_name or "untitled", "", ids.__contains__)
        position = len(ids)
        document.sources.append({"task_id": free} | draft)
    saved = document.save(scene)[position].task_id
    store.choose_for(scene, saved)
    entries = counted(len(draft["objects"]), "{n} entry", "{n} entries")
    if ids and saved not in ids:
        values = {"entries": entries, "name": store.title, "id": saved}
        return Text("Wrote {entries} to {name} as a new task, {id}. The others stay", **values)
    return Text("Wrote {entries} to {name}", entries=entries, name=store.title)
