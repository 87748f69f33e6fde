"""Compares the translations with the source: python tools/list_messages.py [--tidy]

Prints each missing message as a line to paste into its catalogue, and exits with 1 if any is
missing, unused or has other placeholders. --tidy first drops the unused and sorts the rest.
"""

import ast
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from string import Formatter

ROOT = Path(__file__).resolve().parent.parent
CATALOGUES = sorted(ROOT.glob("translations/*.json"))
ENGLISH_ONLY = {"batch", "cli"}
SHOWN_ATTRIBUTES = {"bl_label", "bl_description"}
SHOWN_ARGUMENTS = {"Text": slice(1), "counted": slice(1, 3), "poll_message_set": slice(1)}
WIDGET_KEYWORDS = {"text", "placeholder", "heading", "confirm_text", "title", "message"}
PROPERTY_KEYWORDS = {"name", "description"}
DOCS_ONLY = {"finds", "why"}


def literals(node: ast.AST | None) -> Iterator[str]:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif isinstance(node, ast.IfExp):
        yield from literals(node.body)
        yield from literals(node.orelse)


def shown_parts(node: ast.AST, draws: bool) -> list[ast.AST | None]:
    """The children of a node that an artist reads. `draws` is for code that makes widgets."""
    if isinstance(node, ast.Assign):
        return [node.value for t in node.targets if getattr(t, "id", "") in SHOWN_ATTRIBUTES]
    if isinstance(node, ast.Tuple) and draws and len(node.elts) >= 3:
        words = [next(literals(item), None) for item in node.elts[:3]]
        is_enum_item = None not in words and not words[1].isupper() and words[1][:1].isupper()
        return node.elts[1:3] if is_enum_item else []
    if not isinstance(node, ast.Call):
        return []
    called = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
    if called in SHOWN_ARGUMENTS:
        return node.args[SHOWN_ARGUMENTS[called]]
    wanted = {"title"} if called == "Check" else set()
    if draws:
        wanted = WIDGET_KEYWORDS | PROPERTY_KEYWORDS
    return [keyword.value for keyword in node.keywords if keyword.arg in wanted]


def messages_in(source: str, draws: bool) -> Iterator[str]:
    pending: list[ast.AST] = [ast.parse(source)]
    while pending:
        node = pending.pop()
        if not (isinstance(node, ast.keyword) and node.arg in DOCS_ONLY):
            pending += reversed(list(ast.iter_child_nodes(node)))
            yield from (text for part in shown_parts(node, draws) for text in literals(part))


def schema_titles(part: object) -> Iterator[str]:
    """A task's errors quote them: "expected a whole number"."""
    if isinstance(part, dict):
        if isinstance(part.get("title"), str):
            yield part["title"].replace("{", "{{").replace("}", "}}")
        part = list(part.values())
    for item in part if isinstance(part, list) else ():
        yield from schema_titles(item)


def messages() -> list[str]:
    """Everything with words in it that the add-on can show, in the order of the source."""
    packages = {path.parent for path in ROOT.glob("*/__init__.py")}
    paths = [path for p in packages if p.name not in ENGLISH_ONLY for path in p.rglob("*.py")]
    schema = json.loads((ROOT / "task/task.schema.json").read_bytes())
    found = list(schema_titles(schema["definitions"]))
    for path in sorted([*paths, *ROOT.glob("*.py")]):
        draws = path.relative_to(ROOT).parts[0] in ("operators", "panels")
        found += messages_in(path.read_text("utf-8"), draws)
    return [text for text in dict.fromkeys(found) if re.sub(r"\{\w+\}|[XYZ]$", "", text).strip()]


def placeholders(template: str) -> set[str]:
    return {name for _, name, _, _ in Formatter().parse(template) if name is not None}


def faults(catalogue: dict[str, str], wanted: list[str]) -> dict[str, list[str]]:
    found = {
        "missing": [key for key in wanted if not catalogue.get(key)],
        "unused": sorted(catalogue.keys() - set(wanted)),
        "other placeholders": [
            key
            for key, text in catalogue.items()
            if text and placeholders(key) != placeholders(text)
        ],
    }
    return {kind: keys for kind, keys in found.items() if keys}


def main() -> int:
    wanted, failed = messages(), False
    for path in CATALOGUES:
        catalogue = json.loads(path.read_bytes())
        if "--tidy" in sys.argv:
            catalogue = {key: catalogue[key] for key in sorted(wanted) if key in catalogue}
            path.write_text(json.dumps(catalogue, ensure_ascii=False, indent=2) + "\n", "utf-8")
        for kind, keys in faults(catalogue, wanted).items():
            failed = True
            print(f"{path.name}: {len(keys)} {kind}")
            for key in keys:
                print(f'  {json.dumps(key, ensure_ascii=False)}: "",')
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
