"""Results kept by the hash of all that went into them, so that a stopped run resumes."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .errors import SceneCheckError
from .files import StrPath, write_bytes
from .text import Text

STORE_FOLDER = ".resume"


def digest(*values: object) -> str:
    """Of values that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def file_digest(path: StrPath | None) -> str | None:
    """The file's SHA-256, or None if there is no such file to read."""
    if path is None or not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def make_folder(path: StrPath) -> Path:
    try:
        os.makedirs(path, exist_ok=True)
    except OSError as error:
        text = Text("Can't make the folder {path}: {reason}", path=path, reason=error.strerror)
        raise SceneCheckError(text) from None
    return Path(path)


class Store:
    """A JSON file for each key, inside a run's folder. Each is written whole or not at all."""

    def __init__(self, run_folder: StrPath) -> None:
        self._folder = make_folder(make_folder(run_folder) / STORE_FOLDER)
        self._digests: dict[tuple[str, int, int, int], str | None] = {}

    def get(self, key: str) -> Any:
        """None if there is no such value, or if a file that it depends on has changed."""
        try:
            entry = json.loads(self._path(key).read_bytes())
            unchanged = all(self.state(path) == state for path, state in entry["files"].items())
            return entry["value"] if unchanged else None
        except (OSError, ValueError, LookupError, TypeError):
            return None

    def put(self, key: str, value: object, files: Iterable[StrPath] = ()) -> None:
        """`files` are those that the job turned out to need or to make, missing ones included."""
        states = {path: self.state(path) for path in map(os.path.abspath, files)}
        write_bytes(self._path(key), json.dumps({"value": value, "files": states}).encode())

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.json"

    def state(self, path: str) -> str | None:
        """The hash of a file, or of a folder's list of names."""
        try:
            if os.path.isdir(path):
                return digest(sorted(os.listdir(path)))
            status = os.stat(path)
        except (OSError, ValueError):
            return None
        # Many scenes may share one large library.
        stamp = path, status.st_size, status.st_ctime_ns, status.st_mtime_ns
        if stamp not in self._digests:
            self._digests[stamp] = file_digest(path)
        return self._digests[stamp]
