"""Fixing failures. Each fix is tried, judged by a new evaluation, and only then kept."""

from .buttons import SCENECHECK_OT_fix, SCENECHECK_OT_fix_all

CLASSES = (SCENECHECK_OT_fix, SCENECHECK_OT_fix_all)
