"""The add-on in other languages: a JSON file for each of Blender's locales, English to its own."""

import json
from pathlib import Path

import bpy

FOLDER = Path(__file__).parent
CONTEXT = "Scene Check"
"""For sentences. In the shared context Blender's own words win, and its "On" is a switch's."""
_CONTEXTS = CONTEXT, "*", "Operator"


def catalogues() -> dict[str, dict[str, str]]:
    return {path.stem: json.loads(path.read_bytes()) for path in sorted(FOLDER.glob("*.json"))}


def register() -> None:
    tables = {
        locale: {(context, key): text for key, text in catalogue.items() for context in _CONTEXTS}
        for locale, catalogue in catalogues().items()
    }
    bpy.app.translations.register(__name__, tables)


def unregister() -> None:
    bpy.app.translations.unregister(__name__)
