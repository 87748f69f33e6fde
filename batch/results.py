"""One task's row of a run, as the reports show it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import UnionType
from typing import Any

from .figures import clipped, plural
from .privacy import Folders

PASS = "pass"
REASON_LENGTH = 200
MESSAGE_LENGTH = 600
PROMPT_LENGTH = 2_000
_TYPES: dict[str, type | UnionType] = {
    **dict.fromkeys(("elapsed_sec", "object_count", "material_count", "light_count"), int | float),
    **dict.fromkeys(
        ("prompt", "note", "log_excerpt", "blend_path", "log_path", "render_path"), str
    ),
    "findings": list,
}


@dataclass(frozen=True)
class Result:
    number: int
    """Its place in the run. Links use it, since an id may hold anything."""
    id: str
    tier: str
    tier_source: str | None
    family: str | None
    prompt: str
    definition: str | None
    """The hash of the task as its file gives it."""
    outcome: str
    """`pass`, or the main failure type."""
    reason: str
    step: str
    findings: Sequence[tuple[str, str, str]]
    """Severity, message and check."""
    log: str
    preview: Path | None
    facts: Sequence[tuple[str, str]]

    @property
    def passed(self) -> bool:
        return self.outcome == PASS


def result_of(number: int, row: Mapping[str, Any], folder: Path, shortened: Folders) -> Result:
    if (row["status"], bool(row["failure_type"])) not in ((PASS, False), ("fail", True)):
        raise ValueError(f"row {number} is neither a pass nor a fail with a failure_type")
    for key, kind in _TYPES.items():
        if not isinstance(row[key], kind | None):
            raise ValueError(f'row {number} has the wrong type of value for "{key}"')
    outcome = str(row["failure_type"] or PASS)
    findings = row["findings"] or []
    causes = [
        finding["message"]
        for finding in findings
        if finding["severity"] == "error" and finding["failure_type"] == outcome
    ]
    reason = "" if outcome == PASS else next(iter(causes), row["note"] or "")
    step = "" if row["first_error_step"] is None else str(row["first_error_step"])
    family = row["family"]
    prompt = row["prompt"] or ""
    facts = {
        "Prompt": clipped(prompt, PROMPT_LENGTH),
        "Family": family,
        "Size": _size(row),
        "First error": step and f"step {step}",
        "Agent's time": None if row["elapsed_sec"] is None else f"{row['elapsed_sec']:,.1f} s",
        "Note": clipped(shortened(row["note"] or ""), PROMPT_LENGTH),
        "Output": shortened(row["blend_path"] or ""),
        "Log": shortened(row["log_path"] or ""),
    }
    return Result(
        number=number,
        id=str(row["task_id"]),
        tier=str(row["tier"]),
        tier_source=row["tier_source"],
        family=None if family in (None, "") else str(family),
        prompt=prompt,
        definition=row["hashes"].get("task"),
        outcome=outcome,
        reason=clipped(shortened(reason), REASON_LENGTH),
        step=step,
        findings=[
            (f["severity"], clipped(shortened(f["message"]), MESSAGE_LENGTH), f["check"])
            for f in findings
        ],
        log=shortened(row["log_excerpt"] or ""),
        preview=folder / row["render_path"] if row["render_path"] else None,
        facts=[(name, value) for name, value in facts.items() if value],
    )


def _size(row: Mapping[str, Any]) -> str:
    counts = {noun: row[f"{noun}_count"] for noun in ("object", "material", "light")}
    known = any(counts.values())
    return ", ".join(plural(n or 0, noun) for noun, n in counts.items()) if known else ""
