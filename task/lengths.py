"""Lengths and ratios as people write them."""

import re
import unicodedata

from ..common.errors import SceneCheckError
from ..common.text import Text

METRES_PER = {
    "um": 1e-6,
    "mm": 0.001,
    "cm": 0.01,
    "dm": 0.1,
    "m": 1.0,
    "km": 1000.0,
    "in": 0.0254,
    "ft": 0.3048,
    "yd": 0.9144,
}
_SPELLINGS = {
    "um": ("μm", "micrometer", "micrometre"),
    "mm": ("millimeter", "millimetre", "毫米"),
    "cm": ("centimeter", "centimetre", "厘米"),
    "dm": ("decimeter", "decimetre"),
    "m": ("meter", "metre", "米"),
    "km": ("kilometer", "kilometre"),
    "in": ("inch", "inches", '"', "′′", "''", "”"),
    "ft": ("foot", "feet", "'", "′", "’"),
    "yd": ("yard",),
}
_UNITS = {word: unit for unit, others in _SPELLINGS.items() for word in (unit, *others)}
_NUMBER = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?"
_TERM = re.compile(rf"\s*({_NUMBER})\s*(?:([^\s\d.,+-]+)(?:\.(?!\d))?)?\s*")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
LARGEST = 1e12


def unit_called(word: str) -> str:
    key = _plain(word)
    unit = _UNITS.get(key) or (_UNITS.get(key.removesuffix("s")) if len(key) > 3 else None)
    if unit is None:
        known = ", ".join(METRES_PER)
        raise SceneCheckError(Text('unknown unit "{unit}"; use {known}', unit=word, known=known))
    return unit


def to_metres(value: float | str, unit: str) -> float:
    """A bare number is in `unit`. A string may add terms up: `5 ft 6 in`."""
    if not isinstance(value, str):
        return _bounded(value) * METRES_PER[unit]
    text = _plain(value)
    unsigned = text[1:] if text.startswith(("-", "+")) else text
    terms = _TERM.findall(unsigned)
    distinct_units = {word for _, word in terms if word}
    if not terms or _TERM.sub("", unsigned) or len(terms) > max(1, len(distinct_units)):
        raise SceneCheckError(Text('"{value}" is not a length such as "75 cm"', value=value))
    total = sum(_number(n) * METRES_PER[unit_called(word or unit)] for n, word in terms)
    return -total if text.startswith("-") else total


def to_ratio(value: float | str) -> float:
    """0.05 or "5%"."""
    if not (match := re.fullmatch(rf"({_NUMBER})\s*(%?)", _plain(str(value)))):
        raise SceneCheckError(Text('"{value}" is not a share such as "5%"', value=value))
    share = _number(match[1])
    if not match[2] and share > 1:
        raise SceneCheckError(Text('{value} is ambiguous; write "{value}%"', value=value))
    return share / 100 if match[2] else share


def to_number(text: str) -> float:
    """With a decimal point or a decimal comma. A whole number comes back as an int."""
    if not (match := re.fullmatch(rf"([-+]?)\s*({_NUMBER})", _plain(text))):
        raise SceneCheckError(Text('"{value}" is not a number', value=text))
    number = -_number(match[2]) if match[1] == "-" else _number(match[2])
    return int(number) if number.is_integer() else number


def _plain(text: str) -> str:
    """Without letter case, full-width forms or a typographic minus."""
    return unicodedata.normalize("NFKC", text).strip().casefold().replace("−", "-")


def _number(text: str) -> float:
    if _THOUSANDS.fullmatch(text):
        raise SceneCheckError(
            Text(
                '"{value}" is ambiguous; write {whole} or {fraction}',
                value=text,
                whole=text.replace(",", ""),
                fraction=text.replace(",", "."),
            )
        )
    return _bounded(float(text.replace(",", ".")))


def _bounded(number: float) -> float:
    if not abs(number) <= LARGEST:
        raise SceneCheckError(Text("the number is too large"))
    return number
