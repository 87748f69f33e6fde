"""Write what follows from the checks' own text: docs/checks.md, and their ids in the schema."""

import json
from pathlib import Path

from scenecheck.checks import CHECKS
from scenecheck.report.finding import FAILURE_TYPES

ROOT = Path(__file__).resolve().parents[1]

HEAD = """\
# Checks

<!-- Generated from checks/*.py by `make docs`. -->

Any error fails the task. A task can [change each severity](tasks.md#severities). The report's
`failure_type` is the first of these that has an error:
{order}.

| Check | In the panel | Failure type | Default |
|---|---|---|---|
"""


def checks_page() -> str:
    page = HEAD.format(order=", ".join(f"`{name}`" for name in FAILURE_TYPES))
    for check in CHECKS.values():
        cells = (
            f"[`{check.id}`](#{check.id})",
            check.title,
            f"`{check.failure_type}`",
            check.severity,
        )
        page += f"| {' | '.join(cells)} |\n"
    for check in CHECKS.values():
        page += (
            f"\n## {check.id}\n\n{check.finds}\n\n- **Why:** {check.why}\n- **Fix:** {check.fix}\n"
        )
    return page


def schema() -> str:
    document = json.loads((ROOT / "task/task.schema.json").read_bytes())
    document["definitions"]["checks"]["properties"] = {
        check.id: {"$ref": "#/definitions/severity", "description": str(check.finds)}
        for check in CHECKS.values()
    }
    return json.dumps(document, indent=2) + "\n"


GENERATED = {"docs/checks.md": checks_page, "task/task.schema.json": schema}

if __name__ == "__main__":
    for path, generate in GENERATED.items():
        (ROOT / path).write_text(generate(), encoding="utf-8", newline="\n")
