"""Which scene files can be opened. Loads without Blender."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from ..common.errors import SceneCheckError
from ..common.files import StrPath
from ..common.text import Text

FORMATS = {
    ".blend": ".blend",
    ".blend1": ".blend",
    ".gltf": "glTF",
    ".glb": "glTF",
    ".obj": "OBJ",
    ".stl": "STL",
    ".ply": "PLY",
    ".fbx": "FBX",
    ".usd": "USD",
    ".usda": "USD",
    ".usdc": "USD",
    ".usdz": "USD",
}
FORMAT_NAMES = ", ".join(dict.fromkeys(FORMATS.values()))
_NAMED_FILES = {
    ".gltf": re.compile(rb'"uri"\s*:\s*"(?!data:)([^"]+)"'),
    ".obj": re.compile(rb"mtllib[ \t]+(.*\S)"),
    ".usda": re.compile(rb"@([^@\n]+)@"),
}


def is_scene_name(path: StrPath) -> bool:
    return Path(path).suffix.lower() in FORMATS


def scene_format(path: StrPath) -> str:
    """The format's name, once the file is known to be there, readable and not empty."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise cannot_open(path, Text("it is not a file"))
        open(path, "rb").close()
    except OSError as error:
        raise cannot_open(path, error.strerror) from None
    if not is_scene_name(path):
        reason = Text("its name ends in none of {endings}", endings=", ".join(FORMATS))
        raise cannot_open(path, reason)
    if not status.st_size:
        raise cannot_open(path, Text("the file is empty"))
    return FORMATS[Path(path).suffix.lower()]


def cannot_open(path: StrPath, reason: object) -> SceneCheckError:
    return SceneCheckError(Text("Can't open {path}: {reason}", path=path, reason=reason))


def files_named_in(scene: Path) -> Iterator[str]:
    """The files that an importer reads and then forgets: buffers, material libraries, layers."""
    if (pattern := _NAMED_FILES.get(scene.suffix.lower())) and scene.is_file():
        with suppress(OSError):
            for name in pattern.findall(scene.read_bytes()):
                yield str(scene.parent / unquote(name))
