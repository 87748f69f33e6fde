"""Which objects an evaluation is about."""

from collections import defaultdict
from typing import Any

from ..common.errors import SceneCheckError
from ..common.text import Text

Scope = frozenset[int] | None
"""The selected objects' session ids, or None for the whole scene."""


def chosen_scope(context: Any) -> Scope:
    if context.window_manager.scenecheck_options.scope == "SCENE":
        return None
    if selected := frozenset(obj.session_uid for obj in context.view_layer.objects.selected):
        return selected
    raise SceneCheckError(Text("Nothing is selected. Select some objects, or choose Scene"))


def objects_in(scope: Scope, scene: Any) -> list[Any]:
    """With their descendants. Empty for the whole scene, or once they are all deleted."""
    if scope is None:
        return []
    found: list[Any] = []
    children: dict[Any, list[Any]] = defaultdict(list)
    for obj in scene.objects:
        (found if obj.session_uid in scope else children[obj.parent]).append(obj)
    for obj in found:
        found += children.pop(obj, [])
    return found
