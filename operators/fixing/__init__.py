"""Fixing failures. Each fix is tried, judged by a new evaluation, and only then kept."""

import bpy

from .buttons import SCENECHECK_OT_fix, SCENECHECK_OT_fix_all

CLASSES = (SCENECHECK_OT_fix, SCENECHECK_OT_fix_all)


def register() -> None:
    for cls in CLASSES:
        bpy.utils.register_class(cls)


def unregister() -> None:
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
