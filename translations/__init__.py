"""The add-on in other languages: a JSON file for each of Blender's locales, English to its own."""

import json
from pathlib import Path

import bpy

FOLDER = Path(__file__).parent
# Blender looks up an operator's label in a context of its own.
_CONTEXTS = "*", "Operator"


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
