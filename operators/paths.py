"""Paths as they are typed into Blender."""

from __future__ import annotations

import os
from typing import Any

import bpy

from ..common.errors import SceneCheckError
from ..common.text import Text

# Newer versions warn about `//` without this option; older ones refuse the option.
RELATIVE: set[Any] = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


def absolute(typed: str, library: bpy.types.Library | None = None) -> str:
    path = typed.strip().strip('"')  # Windows' "Copy as path" adds the quotes
    if path.startswith("//"):
        if not bpy.data.filepath and library is None:
            text = Text("{path} is relative to the .blend file, which isn't saved yet", path=path)
            raise SceneCheckError(text)
        path = bpy.path.abspath(path.replace("\\", "/"), library=library)
    return os.path.abspath(os.path.expanduser(path))
