"""Keeps secrets out of the records, and the user's folders out of the pages that get shared."""

import ctypes
import os
import re
import sys
from pathlib import Path

HIDDEN = "[hidden]"
SHORTEST_SECRET = 8

_SECRET_WORDS = "key|token|secret|password|passwd|credentials?"
_SECRET_VARIABLE = re.compile(rf"({_SECRET_WORDS})(_|$)", re.IGNORECASE)
_SECRET = re.compile(
    # The forms of well-known services' keys.
    r"\b(?:sk-|hf_|gh[pousr]_|github_pat_|xai-|gsk_|AIza|AKIA)[\w-]{16,}"
    r"|(?P<label>(?i:\bBearer |\bAuthorization[\"']?: [\"']?Basic "
    r"|(?:api[_-]?key|access[_-]?key|token|secret|password)[\"']? ?[=:] ?[\"']?))"
    # The digit tells a value from code, such as `token = next_token`.
    rf"(?=[\w.+/=~-]{{0,200}}\d)[\w.+/=~-]{{{SHORTEST_SECRET},}}"
    r"|(?P<user>://[^\s/:@]{1,100}:)[^\s/@]{1,200}(?=@)"
)
_ANY_HOME = r"/(?:home|Users)/[^/\s\"']+|[A-Za-z]:[\\/]+Users[\\/]+[^\\/\n\"']+"


def without_secrets(text: str) -> str:
    """Hides what looks like a key, and the values of variables such as `OPENAI_API_KEY`."""
    for name in filter(_SECRET_VARIABLE.search, os.environ):
        if len(os.environ[name]) >= SHORTEST_SECRET:
            text = text.replace(os.environ[name], HIDDEN)
    return _SECRET.sub(lambda found: (found["label"] or found["user"] or "") + HIDDEN, text)


def take_variable(name: str) -> str:
    """Removes it from the environment, and from the first copy of that, which /proc shows."""
    if sys.platform == "linux":
        getenv = ctypes.CDLL(None).getenv
        getenv.restype = ctypes.c_void_p
        if address := getenv(os.fsencode(name)):
            ctypes.memset(address, 0, len(ctypes.string_at(address)))
    return os.environ.pop(name)


class Folders:
    """Shortens the paths in a text: from the folder that holds a run's outputs, or else from ~."""

    def __init__(self, outputs: str) -> None:
        base, home = Path(outputs).parent, Path(os.path.expanduser("~"))
        starts = [re.escape(f"{base}{os.sep}")] if base.is_absolute() and base.name else []
        homes = [rf"{re.escape(str(home))}(?![\w.-])"] if home.name else []
        choices = "|".join([*starts, f"(?P<home>{'|'.join([*homes, _ANY_HOME])})"])
        self._pattern = re.compile(rf"(?<![\w.])(?:{choices})")

    def __call__(self, text: str) -> str:
        return self._pattern.sub(lambda found: "~" if found["home"] else "", text)
