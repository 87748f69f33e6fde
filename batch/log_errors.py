"""Tells an error that was raised from a mention of one."""

import json
import re
from collections.abc import Mapping
from typing import Any

_ESCAPES = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[\x00-\x08\x0e-\x1f\ufeff]"
)
_RAISED = re.compile(
    # A heading with a frame under it. A logger may put a prefix on every line.
    r"Traceback \(most recent call last\):?[ \t]*(?=\s*\Z|\n.{0,120}?(?:File |Cell In))"
    # A script that doesn't compile gets no heading.
    r'|File ".{1,500}", line \d+\n(?=(?:.*\n){0,3}.{0,120}?(?:Syntax|Indentation|Tab)Error: )'
    # Blender MCP's reply, alone or after a tag such as "[tool]" or "Result:".
    r"|^[ \t]*+(?:.{0,120}\] |(?:\S{1,40} ){0,2}\S{1,40}: )?(?P<reply>Error executing code: .*)",
    re.MULTILINE,
)
_SIGNS = ("Traceback (", 'File "', "Error executing code")
"""Far quicker to look for than the pattern."""
_EXCEPTION = re.compile(
    r"^[A-Za-z_][\w.]*: .*|(?<![\w.])(?<!raise )[\w.]*(?:Error|Exception|Interrupt|Exit)(?:: .*)?$",
    re.MULTILINE,
)
_ERROR_REPLY = re.compile(
    r"(?:[\w.]+(?:Error|Exception): |<tool_use_error>"
    r"|(?i:error(?: (?:executing|getting|calling|running)\b[^:\n]{0,80})?:"
    r"(?![ \t]*(?:none|null|false|0)?[ \t]*(?:\n|\Z))))"
)
_CAUGHT = "Code executed successfully"
_NO_ERROR = re.compile(r"(?:none|null|nil|false|ok|n/a|-|(?:0|no)(?: errors?)?)?\.?", re.IGNORECASE)
_FAILED = {"error", "failed", "failure", "exception"}
_LONGEST_TRACEBACK = 20_000

_ERRORS = ("error", "exception", "traceback", "error_message")
_FLAGS = {"is_error": True, "iserror": True, "ok": False, "success": False}
_EXIT_CODES = ("exit_code", "returncode", "return_code")
_OUTPUTS = ("stderr", "output", "outputs", "result", "observation", "stdout", "content", "logs")
OUTCOME_KEYS = frozenset((*_ERRORS, *_FLAGS, *_EXIT_CODES, *_OUTPUTS, "status"))


def clean(text: str) -> str:
    """Without colours, control characters, carriage returns or lone surrogates."""
    text = _ESCAPES.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    return text.encode("utf-8", "replace").decode()


def lowered(record: Mapping[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in record.items()}


def raised_in(text: str) -> tuple[int, str] | None:
    """Where the first traceback in running text starts, and what was raised."""
    if not any(sign in text for sign in _SIGNS) or not (found := _RAISED.search(text)):
        return None
    if reply := found["reply"]:
        return found.start(), reply
    last = _EXCEPTION.search(text, found.end(), found.end() + _LONGEST_TRACEBACK)
    return found.start(), last[0] if last else found[0].strip()


def error_of(outcome: Any) -> str | None:
    """What a step raised, from its record or from a tool's reply."""
    if isinstance(outcome, list):
        return next(filter(None, map(error_of, outcome)), None)
    if isinstance(outcome, dict):
        return _error_of_record(lowered(outcome))
    if not isinstance(outcome, str) or (text := clean(outcome).strip()).startswith(_CAUGHT):
        return None
    if (record := as_object(text)) is not None:
        return error_of(record)
    if raised := raised_in(text):
        return raised[1]
    return text.partition("\n")[0] if _ERROR_REPLY.match(text) else None


def _error_of_record(record: dict[str, Any]) -> str | None:
    if record.get("type") == "text":
        return error_of(record.get("text"))
    stated = [record[key] for key in _ERRORS if record.get(key)]
    for value in stated:
        if isinstance(value, str | dict | list) and not _NO_ERROR.fullmatch(text := text_of(value)):
            return error_of(text) or text
    if found := error_of([record.get(key) for key in _OUTPUTS]):
        return found
    if (
        any(value is True for value in stated)
        or any(record.get(key) is bad for key, bad in _FLAGS.items())
        or any(isinstance(record.get(key), int) and record[key] for key in _EXIT_CODES)
        or str(record.get("status")).strip().lower() in _FAILED
    ):
        return output_of(record) or text_of(record.get("message")) or "The step failed"
    return None


def output_of(record: Mapping[str, Any]) -> str:
    """All that a step printed or returned."""
    texts = (text_of(record.get(key) or None) for key in (*_OUTPUTS, *_ERRORS))
    return "\n".join(dict.fromkeys(filter(None, texts)))


def text_of(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(filter(None, map(text_of, value)))
    if isinstance(value, dict):
        value = lowered(value)
        return text_of(value.get("text") or value.get("message")) or output_of(value) or _own(value)
    return clean(value).strip() if isinstance(value, str) else ""


def _own(record: dict[str, Any]) -> str:
    """An object of unknown form, unless it is a picture or holds nothing."""
    if "image" in str(record.get("type")) or not any(record.values()):
        return ""
    return clean(json.dumps(record, ensure_ascii=False))


def as_object(text: str) -> dict[str, Any] | None:
    """The JSON object that the text is, if it is one."""
    if not text.lstrip().startswith("{"):
        return None
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
