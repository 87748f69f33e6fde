"""`blender --command scenecheck ...`"""

from typing import Any

import bpy

_handles: list[Any] = []


def _execute(arguments: list[str]) -> int:
    from .main import main

    return main(arguments, inside_blender=True)


def register() -> None:
    utils: Any = bpy.utils  # the stubs don't know that a handle comes back
    _handles.append(utils.register_cli_command("scenecheck", _execute))


def unregister() -> None:
    while _handles:
        bpy.utils.unregister_cli_command(_handles.pop())
