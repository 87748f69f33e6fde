"""Asks a model through the `openai` client. Each call is counted, kept, and paid for once."""

import hashlib
import io
import json
import re
import threading
import time
from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from PIL import Image

from ...common.errors import SceneCheckError
from ...common.files import write_bytes
from ...common.store import digest, make_folder
from ..figures import clipped
from ..privacy import HIDDEN, SHORTEST_SECRET, without_secrets
from .records import write_json

CALLS_FOLDER = "calls"
PAUSES = 1.0, 4.0, 15.0, 40.0
"""Seconds before each new try, unless the server names its own."""
LONGEST_PAUSE = 120
MOST_UNANSWERED = 10
"""After so many calls in a row with no reply, going on would only give coin tosses."""
_WORTH_RETRYING = "rate_limit", "server_error", "unreachable"

Json = dict[str, Any]
Parsed = TypeVar("Parsed")


class OutOfBudget(Exception):
    """The call was not made."""


@dataclass(frozen=True)
class Model:
    base_url: str
    name: str
    key: str = field(default="", repr=False)
    temperature: float | None = None
    max_tokens: int | None = None
    timeout: float = 600


class Chat:
    """Threads may share one. Stored replies count as calls, so a resumed run ends the same."""

    def __init__(self, model: Model, out: Path, budget: int | None = None) -> None:
        try:
            import openai
        except ImportError:
            raise SceneCheckError(
                'A model needs the openai extra: pip install ".[openai]" in Scene Check\'s folder'
            ) from None
        if not model.base_url:
            raise SceneCheckError("A model needs an address: there is no default host")
        self.model, self.budget = model, budget
        self.calls: Counter[str] = Counter()
        """By purpose. New tries after a rate limit or a server error are part of their call."""
        self.troubles: Counter[str] = Counter()
        self._totals: Counter[str] = Counter()
        self._folder = out / CALLS_FOLDER
        self._records: dict[str, Json] = {}
        self._unanswered: dict[Path, Json] = {}
        """The calls since the last reply."""
        self._was_reached = False
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._client = openai.OpenAI(
            base_url=model.base_url,
            api_key=model.key or "none",
            timeout=openai.Timeout(model.timeout, connect=min(model.timeout, 10)),
            max_retries=0,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    def ask(
        self,
        purpose: str,
        place: str,
        parts: Sequence[str | Path],
        parse: Callable[[str], Parsed | None],
    ) -> Parsed | None:
        """`parts` are texts and pictures. Gives None if there is no reply that `parse` can read.

        `place` says where in the run this is, as in `placement7/round1/edit2`. The same parts at
        the same place are one call, and at another place another.
        """
        pictures = {p: _plain_png(p, p.stat().st_mtime_ns) for p in parts if isinstance(p, Path)}
        names = {p: f"{hashlib.sha256(data).hexdigest()[:24]}.png" for p, data in pictures.items()}
        prompt = [{"image": names[p]} if isinstance(p, Path) else {"text": p} for p in parts]
        request = {"purpose": purpose, "place": place, **self._settings(), "prompt": prompt}
        label = re.sub(r"[^A-Za-z0-9]+", "-", f"{place[:120]} {purpose}")
        path = self._folder / f"{label}-{digest(request)[:16]}.json"
        if path.name in self._records:
            return _parsed(self._records[path.name], parse)
        self._spend(purpose)
        if not (stored := _stored(path)):
            for picture, data in pictures.items():
                if not (copy := make_folder(self._folder / "images") / names[picture]).exists():
                    write_bytes(copy, data)
        record = stored or self._send([pictures[p] if isinstance(p, Path) else p for p in parts])
        if not stored:
            self._keep(path, request | record)
        parsed = _parsed(record, parse)
        self._count(record, resumed=bool(stored), understood=parsed is not None)
        self._records[path.name] = {key: record[key] for key in ("reply", "refused")}
        return parsed

    def usage(self) -> Json:
        return {
            **self._settings(),
            "budget": self.budget,
            "calls": self.calls.total(),
            "by_purpose": dict(self.calls),
            "troubles": dict(self.troubles),
            **{key: self._totals[key] for key in ("resumed", "tokens_in", "tokens_out")},
            "seconds": round(self._totals["milliseconds"] / 1000, 1),
        }

    def stop(self) -> None:
        """Calls under way end and are kept; other threads' next calls raise CancelledError."""
        self._stopped.set()

    def close(self) -> None:
        self.stop()
        self._client.close()

    def _settings(self) -> Json:
        return {"base_url": self.model.base_url, "model": self.model.name, **self._sampling()}

    def _sampling(self) -> Json:
        given = {"temperature": self.model.temperature, "max_tokens": self.model.max_tokens}
        return {key: value for key, value in given.items() if value is not None}

    def _spend(self, purpose: str) -> None:
        with self._lock:
            if self._stopped.is_set():
                raise CancelledError
            if self.budget is not None and self.calls.total() >= self.budget:
                raise OutOfBudget
            self.calls[purpose] += 1

    def _count(self, record: Json, resumed: bool, understood: bool) -> None:
        answered = record["reply"] is not None
        with self._lock:
            self.troubles.update(error["kind"] for error in record["errors"])
            if not understood:
                kind = "refusal" if record["refused"] else "unparseable"
                self.troubles[kind if answered else "unanswered"] += 1
            self._totals.update(record["cost"], resumed=int(resumed))

    def _keep(self, path: Path, record: Json) -> None:
        """A reply settles the unanswered calls before it, as it may rest on their outcome."""
        make_folder(self._folder)
        with self._lock:
            if record["reply"] is None:
                self._unanswered[path] = record
            else:
                for earlier, unanswered in self._unanswered.items():
                    write_json(earlier, unanswered | {"settled": True})
                self._unanswered.clear()
            write_json(path, record)
            if len(self._unanswered) >= MOST_UNANSWERED:
                last = record["errors"][-1]["detail"]
                raise SceneCheckError(f"{MOST_UNANSWERED} calls in a row got no reply: {last}")

    def _send(self, parts: list[str | bytes]) -> Json:
        import openai

        messages: Any = [{"role": "user", "content": [_content(part) for part in parts]}]
        errors: list[Json] = []
        record: Json = {"reply": None, "refused": False, "errors": errors, "cost": {}}
        for pause in (*PAUSES, None):
            start = time.monotonic()
            try:
                response = self._client.chat.completions.with_raw_response.create(
                    model=self.model.name, messages=messages, **self._sampling()
                )
            except openai.APIError as error:
                kind, detail = self._diagnosis(error, is_last_try=pause is None)
                if kind == "refusal":
                    return record | {"reply": detail, "refused": True}
                errors.append({"kind": kind, "detail": detail})
                if pause is None or kind not in _WORTH_RETRYING:
                    break
                if self._stopped.wait(_pause(error, pause)):
                    raise CancelledError from None
            else:
                body, self._was_reached = self._hidden(response.text), True
                if reply := _reply(body):
                    reply["cost"]["milliseconds"] = round((time.monotonic() - start) * 1000)
                    return record | reply
                detail = f"This is no chat completion: {clipped(body, 200)}"
                errors.append({"kind": "server_error", "detail": detail})
                break
        return record

    def _diagnosis(self, error: Any, is_last_try: bool) -> tuple[str, str]:
        """The kind of trouble and its text. Raises if no other call would fare better."""
        import openai

        address, status = self.model.base_url, getattr(error, "status_code", 0)
        cause = error if status else error.__cause__ or error
        detail = clipped(without_secrets(self._hidden(" ".join(str(cause).split()))), 300)
        if isinstance(error, openai.APITimeoutError) and "Connect" not in type(cause).__name__:
            return "timeout", f"No reply after {self.model.timeout:g} s"
        if not status:
            if is_last_try or not self._was_reached:
                raise SceneCheckError(f"Can't reach {address}: {detail}") from None
            return "unreachable", detail
        if error.code in ("content_filter", "content_policy_violation"):
            return "refusal", detail
        if status in (401, 403):
            what = "refused the key" if self.model.key else "wants a key, and none is set"
        elif status == 402 or error.code == "insufficient_quota":
            what = "says that the account has run out"
        elif status in (404, 405) or status < 400:
            what = f'has no model "{self.model.name}", or is not the API\'s address'
        else:
            kind = "server_error" if status >= 500 or status == 408 else "rejected"
            return "rate_limit" if status == 429 else kind, detail
        raise SceneCheckError(f"{address} {what} ({detail})") from None

    def _hidden(self, text: str) -> str:
        key = self.model.key
        return text.replace(key, HIDDEN) if len(key) >= SHORTEST_SECRET else text


def describe_usage(usage: Json) -> str:
    """A sentence on what `Chat.usage` gives."""
    resumed = f", {usage['resumed']:,} of them kept from an earlier run" if usage["resumed"] else ""
    troubles = [f"{kind.replace('_', ' ')} {n:,}" for kind, n in sorted(usage["troubles"].items())]
    return f"Model calls: {usage['calls']:,}{resumed}. Troubles: {', '.join(troubles) or 'none'}."


@lru_cache(64)
def _plain_png(path: Path, _modified: int) -> bytes:
    """The pixels alone: Blender's metadata names files, and differs at each render."""
    data = io.BytesIO()
    with Image.open(path) as picture:
        Image.frombytes("RGB", picture.size, picture.convert("RGB").tobytes()).save(data, "PNG")
    return data.getvalue()


def _content(part: str | bytes) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    url = f"data:image/png;base64,{b64encode(part).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}


def _reply(body: str) -> Json | None:
    try:
        completion = json.loads(body)
        choice, usage = completion["choices"][0], completion.get("usage") or {}
        message = choice["message"]
        refused = bool(message.get("refusal")) or choice.get("finish_reason") == "content_filter"
        tokens = {"tokens_in": "prompt_tokens", "tokens_out": "completion_tokens"}
        text = message.get("refusal") or message.get("content") or ""
        if isinstance(text, list):  # some servers send the thinking and the text as parts
            text = "".join(part.get("text", "") for part in text)
        return {
            "reply": str(text),
            "refused": refused,
            "cost": {ours: int(usage.get(theirs) or 0) for ours, theirs in tokens.items()},
        }
    except (ValueError, LookupError, TypeError, AttributeError):
        return None


def _stored(path: Path) -> Json | None:
    """The unanswered calls with which a run ended are made again."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        kept = json.loads(path.read_bytes())
        if isinstance(kept["reply"], str) or kept["settled"]:
            return {key: kept[key] for key in ("reply", "refused", "errors", "cost")}
    return None


def _parsed(record: Json, parse: Callable[[str], Parsed | None]) -> Parsed | None:
    return None if record["reply"] is None or record["refused"] else parse(record["reply"])


def _pause(error: Any, usual: float) -> float:
    try:
        return max(0, min(LONGEST_PAUSE, float(error.response.headers["retry-after"])))
    except (AttributeError, LookupError, ValueError):
        return usual
