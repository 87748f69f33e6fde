"""Tells a PLY file that ends early. Blender would take the missing faces for a hole."""

import re
from pathlib import Path

_END_OF_HEADER = re.compile(rb"end_header\s*?\n")
_ELEMENT = re.compile(rb"^element \S+ (\d+)\s*\n((?:(?:property|comment) .*\n)*)", re.MULTILINE)
_PROPERTY = re.compile(rb"^property (?:list (\w+) (\w+) (\w+)|(\w+))", re.MULTILINE)
_BYTES = {b"char": 1, b"short": 2, b"int": 4, b"float": 4, b"double": 8}


def is_cut_short(path: str) -> bool:
    """Whether it is shorter than its header allows, even if every face is a triangle."""
    header, *bodies = _END_OF_HEADER.split(Path(path).read_bytes(), maxsplit=1)
    body = b"".join(bodies)
    elements = [(int(count), lines) for count, lines in _ELEMENT.findall(header)]
    if b"format ascii" in header:
        return body.strip().count(b"\n") + 1 < sum(count for count, _ in elements)
    return len(body) < sum(count * _least_bytes(lines) for count, lines in elements)


def _least_bytes(properties: bytes) -> int:
    return sum(
        _size(single) if single else _size(length) + 3 * _size(item) * name.startswith(b"vertex_")
        for length, item, name, single in _PROPERTY.findall(properties)
    )


def _size(kind: bytes) -> int:
    bits = re.search(rb"\d+", kind)
    return int(bits[0]) // 8 if bits else _BYTES.get(kind.removeprefix(b"u"), 1)
