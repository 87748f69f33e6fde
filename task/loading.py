"""From a file, a text or a dict to tasks."""

import json
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ..common.errors import SceneCheckError
from ..common.files import StrPath, read_bytes
from ..common.text import Text, some
from .model import BESIDE_BLEND, Task
from .parsing import parse_task

LIMIT_MB = 32
_BLANK = re.compile(r"[\s\ufeff]*")


def load_tasks(path: StrPath, check_ids: Collection[str]) -> list[Task]:
    return tasks_from_text(
        read_text(path), Path(path).name, check_ids, str(Path(path).absolute().parent)
    )


def read_text(path: StrPath) -> str:
    return decoded(read_bytes(path, LIMIT_MB), path)


def decoded(data: bytes, path: StrPath) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise SceneCheckError(Text("{path} is not UTF-8 text", path=path)) from None


def tasks_from_text(
    text: str, name: str, check_ids: Collection[str], folder: str = BESIDE_BLEND
) -> list[Task]:
    """One task, a list of them, or JSON Lines. `name` is the file's or the text block's."""
    try:
        values = json_values(text)
        if len(values) == 1 and not isinstance(values[0], list):
            return [parse_task(values[0], Path(name).stem, check_ids, folder)]
        return _parse_list(
            values[0] if len(values) == 1 else values, Path(name).stem, check_ids, folder
        )
    except SceneCheckError as error:
        raise SceneCheckError(Text("{place}: {problem}", place=name, problem=error.text)) from None


def pick_task(tasks: Sequence[Task], task_id: str | None) -> Task:
    ids = [task.task_id for task in tasks]
    if not task_id:
        if len(tasks) == 1:
            return tasks[0]
        count = f"{len(ids):,}"
        text = Text("There are {n} tasks; choose one by its id: {ids}", n=count, ids=some(ids))
        raise SceneCheckError(text)
    if task_id not in ids:
        nearest = some(get_close_matches(task_id, ids) or ids)
        raise SceneCheckError(Text('No task has the id "{id}"; try {ids}', id=task_id, ids=nearest))
    return tasks[ids.index(task_id)]


def json_values(text: str) -> list[Any]:
    """The JSON values in the text, one after another."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    # So that lines and columns are counted as an editor does.
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    values = []
    end = 0
    try:
        while (blank := _BLANK.match(text, end)) and blank.end() < len(text):
            value, end = decoder.raw_decode(text, blank.end())
            values.append(value)
    except json.JSONDecodeError as error:
        raise SceneCheckError(
            Text(
                "line {line}, column {column}: not valid JSON ({reason})",
                line=error.lineno,
                column=error.colno,
                reason=_syntax_reason(error),
            )
        ) from None
    except RecursionError:
        raise SceneCheckError(Text("it is nested too deeply")) from None
    except ValueError:
        raise SceneCheckError(Text("the number is too large")) from None
    return values


def _syntax_reason(error: json.JSONDecodeError) -> Text | str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if re.match(r",\s*[]}]", after) or (before.endswith(",") and after.startswith(("]", "}"))):
        return Text("remove the comma before the closing bracket")
    if after.startswith(("//", "/*", "#")):
        return Text('JSON has no comments; put notes under "meta"')
    if after.startswith(("'", "“", "”", "‘")):
        return Text('use straight double quotes: "')
    if after.startswith("```"):
        return Text("remove the ``` lines around it")
    if after.startswith(("True", "False", "None")):
        return Text("write true, false and null in lower case")
    return error.msg.removesuffix(" at").removesuffix(" starting")


def _without_repeats(pairs: list[tuple[str, Any]]) -> Mapping[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise SceneCheckError(Text('the key "{key}" is given twice in one object', key=key))
    return found


def _parse_list(
    sources: list[Any], stem: str, check_ids: Collection[str], folder: str
) -> list[Task]:
    if not sources:
        raise SceneCheckError(Text("it is empty, with no task in it"))
    tasks: dict[str, Task] = {}
    for position, source in enumerate(sources, 1):
        try:
            task = parse_task(source, f"{stem}-{position}", check_ids, folder)
            if tasks.setdefault(task.task_id, task) is not task:
                raise SceneCheckError(Text('an earlier task has the id "{id}"', id=task.task_id))
        except SceneCheckError as error:
            text = Text("task {n}: {problem}", n=position, problem=error.text)
            raise SceneCheckError(text) from None
    return list(tasks.values())
