"""The words and icons for a report's values."""

from typing import Any

from ..common.text import Length, Series, Text

SEVERITY_ICONS = {"error": "CANCEL", "warning": "ERROR", "info": "INFO"}
NEW_ICON = "SOLO_ON"

FAILURE_TYPES = {
    "no_output": Text("Empty scene"),
    "missing_object": Text("Missing object"),
    "bad_geometry": Text("Bad geometry"),
    "wrong_size": Text("Wrong size"),
    "misplaced": Text("Misplaced"),
    "wrong_hierarchy": Text("Wrong hierarchy"),
    "overlap": Text("Overlap"),
    "lighting": Text("Lighting"),
    "material": Text("Material"),
    "missing_dependency": Text("Missing file"),
    "goal_mismatch": Text("Unlike the goal"),
}

# The goal's rows all belong to the whole scene, so their titles must tell them apart.
GOAL_CAUSES = {
    "not_compared": Text("Not Compared"),
    "unreadable": Text("Can't Compare"),
    "no_limits": Text("Goal Has No Limits"),
    "unmeasured": Text("Distance Not Measured"),
    "pl": Text("Pixels Differ"),
    "hidden_pl": Text("Hidden Pixels Differ"),
    "n_clip": Text("N-CLIP Differs"),
    "hidden_n_clip": Text("Hidden N-CLIP Differs"),
    "cd": Text("Shape Differs"),
}

TIERS = {
    "L1_single": Text("L1, single object"),
    "L2_composite": Text("L2, composite"),
    "L3_complex": Text("L3, complex"),
    "unknown": Text("Unknown"),
}

# What a check's `expected` and `actual` are a number of.
COUNTED = {
    "presence": Text("Matching Objects"),
    "empty_mesh": Text("Faces"),
    "manifold": Text("Non-Manifold Edges"),
    "normals": Text("Faces to Flip"),
    "inner_shell": Text("Hidden Shells"),
    "degenerate": Text("Degenerate Elements"),
    "face_budget": Text("Faces"),
}


def and_more(count: int) -> Text:
    return Text("and {n} more", n=f"{count:,}")


def quantity(value: Any, unit: str) -> object:
    """A finding's `expected` or `actual`, as `plain` gives it, ready to be spoken."""
    if value is None:
        return Text("any")
    if isinstance(value, str | bool):
        return value
    if isinstance(value, list):
        return Series([quantity(item, unit) for item in value]) if value else Text("none")
    if isinstance(value, dict):
        return _limits(value.get("min"), value.get("max"), unit)
    if unit == "length":
        return Length(value)
    if unit == "angle":
        return f"{round(value, 1) + 0.0:g}°"
    return f"{int(value):,}" if value == int(value) else f"{value:.5g}"


def _limits(low: float | None, high: float | None, unit: str) -> Text:
    if high is None:
        return Text("at least {low}", low=quantity(low, unit))
    if not low:
        return Text("at most {high}", high=quantity(high, unit))
    return Text("{low} to {high}", low=quantity(low, unit), high=quantity(high, unit))
