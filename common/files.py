"""Reading and writing users' files, with errors that name the cause."""

import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from .errors import SceneCheckError
from .text import Text

StrPath = str | os.PathLike[str]


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)


def read_bytes(path: StrPath, limit_mb: int) -> bytes:
    limit = limit_mb * 2**20
    try:
        with open(path, "rb") as file:
            data = file.read(limit + 1)
    except (OSError, ValueError) as error:
        text = Text("Can't read {path}: {reason}", path=path, reason=_reason(error))
        raise SceneCheckError(text) from None
    if len(data) > limit:
        raise SceneCheckError(Text("{path} is over the limit of {n} MB", path=path, n=limit_mb))
    return data


def write_bytes(path: StrPath, data: bytes) -> None:
    """Replace the file whole, or leave it as it was."""
    try:
        if Path(path).exists() and not Path(path).is_file():
            Path(path).write_bytes(data)  # a pipe or a device must not be replaced
        else:
            _replace(Path(os.path.realpath(path)), data)
    except (OSError, ValueError) as error:
        text = Text("Can't write {path}: {reason}", path=path, reason=_reason(error))
        raise SceneCheckError(text) from None


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(data)
        if target.exists():
            target.open("ab").close()  # renaming would get past a read-only flag
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()
