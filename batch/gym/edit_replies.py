"""Reads a model's list of changes and its replacements, in the forms that models give them."""

import json
import re
from collections import Counter
from contextlib import suppress
from itertools import pairwise
from textwrap import dedent, indent

MOST_CHANGES = 5
Replacement = tuple[str, str]
"""The code before and after. With nothing before, the code after goes at the script's end."""

_ITEM = re.compile(r"( *)[#* ]{0,8}?(?:(\d+[.):]|change \d+[.):]?)\**|[-*•]) +(\S.*)", re.I)
_FENCE = re.compile(r"^[ \t]*```[\w+-]*[ \t]*\n(.*?)(?:```|\Z)", re.M | re.S)
_LABEL = re.compile(
    r"^[ \t#*_>\d.)-]{0,12}(?:code )?(before|after)(?: code)?[*_ ]{0,4}"
    r"(?:\([^)\n]{0,80}\))?(?::[*_]{0,2}|$)",
    re.I | re.M,
)
_MARKED = (
    re.compile(r"^<{5,9} ?SEARCH *\n(.*?)^={5,9} *\n(.*?)^>{5,9}", re.M | re.S),
    re.compile(r"<before>(.*?)</before>\s*<after>(.*?)</after>", re.I | re.S),
)


class NoFit(Exception):
    """A replacement that the script has no one place for."""


def read_changes(reply: str) -> list[str]:
    """The outermost items of a list, each with what stands under it."""
    text = _plain(reply)
    entries = (json.dumps(e) if e and isinstance(e, dict) else e for e in _json_list(text))
    if listed := [entry for entry in entries if isinstance(entry, str) and entry.strip()]:
        return listed[:MOST_CHANGES]
    lines = text.splitlines()
    ranks = {
        n: (not item[2], len(item[1]))
        for n, line in enumerate(lines)
        if (item := _ITEM.match(line))
    }
    if not ranks:  # prose is one change, if it has words and a value
        has_words = len(re.findall(r"[^\W\d]+", text)) > 1
        return [text.strip()] if has_words and re.search(r"\d", text) else []
    outermost = min(ranks.values())
    starts = [n for n, rank in ranks.items() if rank == outermost]
    # Of two numbered lists, the first is of the differences that the changes answer.
    is_one = {n: bool(re.match(r"\D*1\D", lines[n])) and not outermost[0] for n in starts}
    begin = max((b for a, b in pairwise(starts) if is_one[b] and not is_one[a]), default=0)
    starts = [n for n in starts if n >= begin]
    items = ("\n".join(lines[a:b]) for a, b in zip(starts, [*starts[1:], None], strict=True))
    changes = (_ITEM.sub(r"\3", item, count=1).strip() for item in items)
    return list(dict.fromkeys(filter(None, changes)))[:MOST_CHANGES]


def read_replacements(script: str, reply: str) -> list[Replacement]:
    text = _plain(reply)
    found = _from_json(text) or _from_marks(text) or _from_labels(text) or _from_diff(text)
    return [(_trimmed(a), _trimmed(b)) for a, b in found or _from_blocks(text, script)]


def replaced(script: str, replacements: list[Replacement]) -> str:
    for before, after in replacements:
        script = _replaced(script, before.lstrip(), after)
    return script


def _replaced(script: str, before: str, after: str) -> str:
    """Spaces and the kind of quotes may differ. Whole lines are preferred to a part of one."""
    if not before:
        return f"{script.rstrip()}\n{after}\n"
    if before == script.strip():
        return f"{after}\n"
    tokens = re.findall(r"[\w.]+|\S", before)
    code = r"\s*".join("['\"]" if token in "'\"" else re.escape(token) for token in tokens)
    # `y = 1` is no part of `y = 1.5`.
    start = r"(?<![\w.])" if before[0].isdigit() else r"(?<!\w)" if before[0].isalpha() else ""
    end = r"(?!\w|\.\d)" if before[-1].isalnum() else ""
    places = list(re.finditer(rf"^[ \t]*({code})(?=[ \t]*(#.*)?$)", script, re.M))
    places = places or list(re.finditer(f"{start}({code}){end}", script))
    if len(places) != 1:
        raise NoFit(f"The script has the code to replace {len(places)} times: {before}")
    head, tail = script[: places[0].start(1)], script[places[0].end(1) :]
    line = head.rpartition("\n")[2]
    # The first line stays where the old one began, and the others keep their place beside it.
    margin = line.removesuffix(line.lstrip())[len(after) - len(after.lstrip()) :]
    moved = head + indent(after, margin).lstrip() + tail
    # A reply may give every line but the first with the script's own indent.
    as_given = head + after.lstrip() + tail
    return as_given if as_given != moved and not _compiles(moved) and _compiles(as_given) else moved


def _compiles(code: str) -> bool:
    try:
        compile(code, "edit", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _plain(reply: str) -> str:
    text = reply.encode(errors="replace").decode()  # a cut-off reply may end in half a character
    return text.rpartition("</think>")[2].replace("\r\n", "\n").strip("\ufeff\n")


def _trimmed(code: str) -> str:
    return dedent(code).rstrip().lstrip("\n")


def _json_list(text: str) -> list[object]:
    for part in [text, *_FENCE.findall(text)]:
        with suppress(ValueError, RecursionError):
            value = json.loads(part, strict=False)
            inside = value.values() if isinstance(value, dict) else ()
            return next((v for v in (value, *inside) if isinstance(v, list)), [value])
    return []


def _from_json(text: str) -> list[Replacement]:
    objects = (item for item in _json_list(text) if isinstance(item, dict))
    entries = ({key.lower(): value for key, value in item.items()} for item in objects)
    pairs = ((entry.get("before"), entry.get("after")) for entry in entries)
    return [(a, b) for a, b in pairs if isinstance(a, str) and isinstance(b, str)]


def _from_marks(text: str) -> list[Replacement]:
    return [(_code(a), _code(b)) for marks in _MARKED for a, b in marks.findall(text)]


def _from_labels(text: str) -> list[Replacement]:
    parts = _LABEL.split(text)[1:]
    labels, codes = [label.lower() for label in parts[::2]], parts[1::2]
    return [
        (_code(codes[n]), _code(codes[n + 1]))
        for n in range(len(labels))
        if labels[n : n + 2] == ["before", "after"]
    ]


def _code(section: str) -> str:
    """What follows a label: a block, a span, or the rest of a block that holds the labels."""
    head, fence, rest = section.partition("```")
    is_introduced = not head.strip() or head.rstrip().endswith(":")
    if fence and (is_introduced or re.match(r"py(thon)?\s", rest) and "```" in rest):
        return re.sub(r"\A[\w+-]*[ \t]*\n", "", rest.partition("```")[0])
    span = re.match(r"\s*`([^`]*)`", head)
    return span[1] if span else head.lstrip(" ")


def _from_diff(text: str) -> list[Replacement]:
    blocks = _FENCE.findall(text)
    hunks = [hunk for block in blocks for hunk in re.split(r"(?m)^(?:@@|---|\+\+\+).*\n", block)]
    return [(_side(hunk, "+"), _side(hunk, "-")) for hunk in hunks if re.search(r"(?m)^\+", hunk)]


def _from_blocks(text: str, script: str) -> list[Replacement]:
    """With no labels: the whole script anew, or the code before and the code after."""
    blocks = _FENCE.findall(text)
    is_pair, was_cut_off = len(blocks) == 2, text.count("```") % 2
    if not was_cut_off and not (is_pair and blocks[0].strip() in script):
        for block in reversed(blocks):
            if _is_whole(block, script):
                return [(script, block)]
    return [(blocks[0], blocks[1])] if is_pair else []


def _is_whole(code: str, script: str) -> bool:
    """Whether it has most of the script's lines, numbers aside, and leaves out none by "..."."""
    new, old = (
        Counter(filter(None, re.sub(r"#.*|[-\d. \t'\"]", "", each).splitlines()))
        for each in (code, script)
    )
    is_abridged = not new >= old and re.search(r"(?m)^[ \t#(]*(\.\.\.|…|[Rr]est of)", code)
    return 2 * (new & old).total() > old.total() and not is_abridged


def _side(hunk: str, other: str) -> str:
    lines = (line for line in hunk.splitlines() if not line.startswith(other))
    return "\n".join(re.sub(r"^[-+ ]", "", line) for line in lines)
