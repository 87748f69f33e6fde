"""Where a task is kept, and saving it there without losing anything."""

import json
import os
from dataclasses import dataclass
from typing import Any

import bpy

from ...checks import CHECKS
from ...common.errors import SceneCheckError
from ...common.files import read_bytes, write_bytes
from ...common.text import Text
from ...task.document import Json, tasks_in, with_tasks
from ...task.loading import LIMIT_MB, decoded, tasks_from_text
from ...task.model import Task
from ..choice import settings_of, task_file
from ..state import refresh_choice, state_of
from .history import Step, history_of
from .naming import free_name


@dataclass(frozen=True)
class Store:
    """A file by its path, or a text block by its name."""

    name: str
    is_file: bool

    @property
    def title(self) -> str:
        return os.path.basename(self.name) if self.is_file else self.name

    def read(self) -> bytes:
        if self.is_file:
            return read_bytes(self.name, LIMIT_MB) if os.path.exists(self.name) else b""
        block = self._block()
        return block.as_string().encode() if block else b""

    def replace(self, before: bytes, after: bytes) -> None:
        if self.read() != before:
            raise changed_meanwhile(self)
        if len(after) > LIMIT_MB * 2**20:
            text = Text("{path} is over the limit of {n} MB", path=self.title, n=LIMIT_MB)
            raise SceneCheckError(text)
        if self.is_file:
            write_bytes(self.name, after)
        else:
            block = self._block() or bpy.data.texts.new(self.name)
            line = block.current_line_index
            block.from_string(after.decode())
            block.cursor_set(min(line, len(block.lines) - 1))

    def choose_for(self, scene: bpy.types.Scene, task_id: str) -> None:
        settings = settings_of(scene)
        if not self.is_file:
            settings.task_text = self._block()
        elif store_of(scene) != self:
            # Beside the .blend file or under it, the two can move together.
            home = os.path.dirname(bpy.data.filepath)
            near = home and self.name.startswith(home + os.sep)
            settings.task_path = bpy.path.relpath(self.name) if near else self.name
        settings.task_id = task_id

    def _block(self) -> Any:
        texts: Any = bpy.data.texts
        return texts.get((self.name, None))


def changed_meanwhile(store: Store) -> SceneCheckError:
    text = Text("{name} was changed elsewhere meanwhile, so it is left as it is", name=store.title)
    return SceneCheckError(text)


def store_of(scene: bpy.types.Scene) -> Store | None:
    settings = settings_of(scene)
    if path := task_file(scene):
        return Store(path, is_file=True)
    if settings.task_source == "TEXT" and (block := settings.task_text) and not block.library:
        return Store(block.name, is_file=False)
    return None


def new_text() -> Store:
    return Store(free_name("task", ".json", lambda name: name in bpy.data.texts), is_file=False)


class Document:
    """A store's tasks, as they are at this moment."""

    def __init__(self, store: Store) -> None:
        self.store, self._data = store, store.read()
        self._text = decoded(self._data, store.name)
        self.tasks = self._parsed(self._text) if self._text.strip() not in ("", "[]") else []
        self.sources: list[Json] = tasks_in(self._text)

    def _parsed(self, text: str) -> list[Task]:
        return tasks_from_text(text, self.store.title, CHECKS)

    def save(self, scene: bpy.types.Scene) -> list[Task]:
        text = with_tasks(self._text, self.sources, self.store.name.lower().endswith(".jsonl"))
        tasks = self._parsed(text)
        # A lone surrogate becomes the escape that JSON has for it.
        data = text.encode(json.detect_encoding(self._data), "backslashreplace")
        if data != self._data:
            self.store.replace(self._data, data)
            if self.tasks:
                history_of(scene).append(Step(self.store, self._data, data))
        return tasks


def save_task(scene: bpy.types.Scene, seen: Task | None, source: Json) -> None:
    """Put `source` in place of the task that it was made from. With none, it goes in a new text."""
    document = Document(store_of(scene) or new_text())
    if seen is None:
        document.sources.append(source)
        document.store.choose_for(scene, document.save(scene)[-1].task_id)
        return
    if store_of(scene) is None:
        raise SceneCheckError(Text("The task is linked from another file; edit it there"))
    ids = [task.task_id for task in document.tasks]
    if seen.task_id not in ids or document.sources[ids.index(seen.task_id)] != seen.source:
        raise changed_meanwhile(document.store)
    document.sources[ids.index(seen.task_id)] = source
    document.save(scene)


def chosen_id(scene: bpy.types.Scene, store: Store) -> str | None:
    """The id of the scene's task, if it is kept in this store."""
    refresh_choice(scene)
    task = state_of(scene).choice.task
    return task.task_id if task and store_of(scene) == store else None
