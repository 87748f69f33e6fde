"""Finds the steps among a log's JSON: step records, and tool calls with their replies."""

import json
import re
from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Any

from ..common.errors import SceneCheckError
from .log_errors import OUTCOME_KEYS, as_object, error_of, lowered, output_of, raised_in, text_of

_GAP = re.compile(r"[\s,]*")
_FIRST_VALUE = re.compile(r'^[ \t]*+(?:\{\s*+"|\[\s*+[{[])', re.MULTILINE)
_LISTS = ("messages", "steps", "input", "output", "choices")
_OPEN_LIST = re.compile(
    rf'\[|\{{(?:(?!\n\{{).){{0,100000}}?"(?:{"|".join(_LISTS)})"\s*:\s*\[', re.DOTALL
)
_CLOSED_LIST = re.compile(r"\n[]}]\s*+\Z")
_NUMBERS = ("step", "step_number", "step_index", "step_id")
_CODE = ("code", "script", "python", "python_code", "bpy_code")
_ARGUMENTS = ("arguments", "input", "args", "action")
_CALLS = ("tool_use", "_call")
_REPLIES = ("tool_result", "_call_output")
_DECODER = json.JSONDecoder(strict=False)


@dataclass
class Step:
    number: int
    code: str | None = None
    error: str | None = None
    output: str = ""


@dataclass
class _Damage:
    """A record that can't be read and isn't the last. It may have held the first error."""

    line: int


def steps_in(text: str) -> list[Step]:
    """Empty for plain text, even if it prints some JSON along the way."""
    reader = _Reader()
    has_text = False
    damage = None
    for value in _values(text):
        if isinstance(value, str):
            has_text |= bool(value.strip())
            reader.read_text(value)
        elif isinstance(value, _Damage):
            damage = damage or (value.line, len(reader.steps))
        else:
            reader.read_record(value)
    if has_text and not reader.is_certain:
        return []
    if damage and not any(step.error for step in reader.steps[: damage[1]]):
        raise SceneCheckError(f"the record at line {damage[0]} is not valid JSON")
    return reader.steps


def _values(text: str) -> Iterator[Any]:
    """The JSON values, and as strings the text between them."""
    first = _FIRST_VALUE.search(text)
    if start := first.start() if first else len(text):
        yield text[:start]
    at = yield from _leading_values(text, start)
    # Of a document that is cut off, the whole items are still good.
    if cut_off := _OPEN_LIST.match(text, at):
        end = yield from _leading_values(text, cut_off.end())
        if text[cut_off.end() : end].strip():
            if _CLOSED_LIST.search(text, end) and text.startswith("{", end):
                yield _Damage(text.count("\n", 0, end) + 1)
            at = text.find("\n", end) + 1 or len(text)
    between: list[str] = []
    broken = None
    for number, line in enumerate(text[at:].split("\n"), text.count("\n", 0, at) + 1):
        if (record := as_object(line)) is not None:
            if between:
                yield "\n".join(between)
            if broken:
                yield broken
            between, broken = [], None
            yield record
        elif line.startswith('{"'):
            broken = broken or _Damage(number)
        elif line.strip():
            between.append(line)
    if between:
        yield "\n".join(between)


def _leading_values(text: str, at: int) -> Generator[Any, None, int]:
    """Up to the first that is no whole object or list. Returns where that starts."""
    while (gap := _GAP.match(text, at)) and text.startswith(("{", "["), at := gap.end()):
        try:
            value, at = _DECODER.raw_decode(text, at)
        except ValueError:
            break
        yield value
    return at


class _Reader:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.is_certain = False
        """Whether a step had a number or code, or was a tool call."""
        self._unanswered: dict[str, deque[Step]] = {}
        self._calls: set[tuple[str, str]] = set()
        self._in_history = False
        self._is_numbered = False
        self._last_is_over = True

    def read_text(self, text: str) -> None:
        """A traceback between records is from the step under way."""
        if raised := raised_in(text):
            step = self._add() if self._last_is_over else self.steps[-1]
            step.error, step.output = step.error or raised[1], text[raised[0] :]
            self._last_is_over = False

    def read_record(self, value: Any) -> None:
        # A log of requests repeats the conversation so far in each of them.
        self._in_history = bool(self.steps) and isinstance(value, dict) and _is_request(value)
        self._read(value)

    def _read(self, value: Any, in_message: bool = False) -> None:
        if isinstance(value, list):
            for item in value:
                self._read(item, in_message)
        if not isinstance(value, dict):
            return
        record = lowered(value)
        kind, role = str(record.get("type")), str(record.get("role")).lower()
        if role in ("tool", "function") or kind.endswith(_REPLIES):
            self._reply(record)
        elif _number(record) is not None and not in_message:
            self._step(record)
        elif kind.endswith(_CALLS):
            self._call(record, record)
        elif isinstance(function := record.get("function"), dict):
            self._call(record, lowered(function))
        elif "role" in record:
            self._read([record.get("content"), record.get("tool_calls")], in_message=True)
            if isinstance(function := record.get("function_call"), dict):
                self._call({}, lowered(function))
        elif not in_message:
            inner = [record[key] for key in _LISTS if isinstance(record.get(key), list)]
            inner += [m for key in ("message", "item") if isinstance(m := record.get(key), dict)]
            if _code(record) or (not inner and self._is_bare_step(record)):
                self._step(record)
            else:
                self._read(inner)

    def _is_bare_step(self, record: dict[str, Any]) -> bool:
        """Among numbered steps or tool calls, other records are headings and summaries."""
        return not OUTCOME_KEYS.isdisjoint(record) and not (self._calls or self._is_numbered)

    def _add(self, number: int | None = None) -> Step:
        following = self.steps[-1].number + 1 if self.steps else 1
        self.steps.append(Step(following if number is None else number))
        return self.steps[-1]

    def _step(self, record: dict[str, Any]) -> None:
        number, code = _number(record), _code(record)
        last = self.steps[-1] if self.steps else None
        # One step may take several records: what was run, then how it went.
        goes_on = last and last.number == number and (not last.code or code in (None, last.code))
        step = last if last and goes_on else self._add(number)
        step.code = step.code or code
        self._is_numbered |= number is not None
        self.is_certain |= number is not None or code is not None
        self._conclude(step, record)

    def _call(self, record: dict[str, Any], function: dict[str, Any]) -> None:
        call_id = str(record.get("call_id") or record.get("id") or "")
        call = call_id, repr([function.get(key) for key in _ARGUMENTS])
        if self._in_history and call in self._calls:
            return
        self._calls.add(call)
        self.is_certain = True
        step = self._add()
        step.code = _code(function)
        if record.get("type") == "custom_tool_call" and not step.code:
            step.code = text_of(record.get("input"))
        self._unanswered.setdefault(call_id, deque()).append(step)
        self._conclude(step, record)  # a hosted tool's call holds its own outcome

    def _reply(self, record: dict[str, Any]) -> None:
        call_id = record.get("tool_call_id") or record.get("tool_use_id") or record.get("call_id")
        waiting = self._unanswered.get(str(call_id or ""))
        if waiting is None and not call_id:
            waiting = next(filter(None, reversed(self._unanswered.values())), None)
        if waiting:
            self._conclude(waiting.popleft(), record)
        elif not self._in_history:
            self.is_certain = True
            self._conclude(self._add(), record)

    def _conclude(self, step: Step, record: dict[str, Any]) -> None:
        step.error = step.error or error_of(record)
        step.output = output_of(record) or step.output
        self._last_is_over = not OUTCOME_KEYS.isdisjoint(record)


def _is_request(record: dict[str, Any]) -> bool:
    return any(isinstance(record.get(key), list) for key in ("messages", "input"))


def _number(record: dict[str, Any]) -> int | None:
    found = (re.fullmatch(r"\s*(\d{1,9})(?:\.0)?\s*", str(record.get(key))) for key in _NUMBERS)
    return next((int(number[1]) for number in found if number), None)


def _code(record: dict[str, Any]) -> str | None:
    for key in _CODE:
        if isinstance(code := record.get(key), str) and code.strip():
            return code
    for key in _ARGUMENTS:
        arguments = record.get(key)
        if isinstance(arguments, str):
            arguments = as_object(arguments)
        if isinstance(arguments, dict) and (code := _code(lowered(arguments))):
            return code
    return None
