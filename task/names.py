"""Names as people type them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import IntEnum
from fnmatch import translate
from functools import cached_property, lru_cache

_SEPARATORS = re.compile(r"[\s_.\-:/|,()\[\]]+")
_TRAILING_NUMBER = re.compile(r"[\s_.\-(]*(?<!\d)\d+\)?$")
_CJK = "\u3040-\u30ff\u3400-\u9fff"
# Chinese and Japanese have no spaces, so each character stands as a word.
_WORD = re.compile(rf"[{_CJK}]|\d+|[^\W\d_{_CJK}]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


class Fit(IntEnum):
    """How well a name fits, best first."""

    EXACT = 0
    SPELLING = 1
    NUMBERED = 2
    WILDCARD = 3
    COLLECTION = 4
    WORDS = 5
    ANY = 6


@lru_cache(maxsize=2**17)
def fold(name: str) -> str:
    """The name without case and separators."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return _SEPARATORS.sub("", folded) or folded


@lru_cache(maxsize=2**17)
def stems(name: str) -> tuple[str, ...]:
    """The folded name less each trailing number: `Cup_02.001` gives `cup02` and `cup`."""
    found = []
    while (shorter := _TRAILING_NUMBER.sub("", name)) and shorter != name:
        found.append(fold(shorter))
        name = shorter
    return tuple(found)


def words(name: str) -> tuple[str, ...]:
    spaced = _CAMEL_HUMP.sub(" ", unicodedata.normalize("NFKC", name))
    return tuple(_WORD.findall(spaced.casefold()))


@lru_cache(maxsize=2**12)
def _wildcard(pattern: str) -> re.Pattern[str]:
    return re.compile(translate(fold(pattern).replace("?", "[?]")))


def _fits_wildcard(pattern: str, name: str) -> bool:
    return any(map(_wildcard(pattern).match, (fold(name), *stems(name))))


def is_called(name: str, wanted: str) -> bool:
    """Whether something called `name` is what a person means by `wanted`."""
    if "*" in wanted:
        return _fits_wildcard(wanted, name)
    return fold(wanted) == fold(name) or fold(wanted) in stems(name)


class NameIndex:
    """Finds names in a list without comparing each with every one."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        return _positions((fold(name), *stems(name)) for name in self.names)

    @cached_property
    def _words(self) -> list[tuple[str, ...]]:
        return [words(name) for name in self.names]

    @cached_property
    def _by_word(self) -> dict[str, list[int]]:
        return _positions(self._words)

    def find(self, wanted: str) -> dict[int, Fit]:
        """The positions of the names that are `wanted`, and how well each fits."""
        key = fold(wanted)
        if "*" in wanted:
            found = (i for i, name in enumerate(self.names) if _fits_wildcard(wanted, name))
            return {i: Fit.EXACT if self.names[i] == wanted else Fit.WILDCARD for i in found}
        fits = {}
        for i in self._by_key.get(key, ()):
            if self.names[i] == wanted:
                fits[i] = Fit.EXACT
            else:
                fits[i] = Fit.SPELLING if fold(self.names[i]) == key else Fit.NUMBERED
        return fits

    def find_words(self, wanted: str) -> list[int]:
        """The positions of the names that hold the words of `wanted`, in a row."""
        run = words(wanted)
        if not run or "*" in wanted:
            return []
        rarest = min((self._by_word.get(word, []) for word in run), key=len)
        return [i for i in rarest if _holds(self._words[i], run)]


def _holds(whole: tuple[str, ...], run: tuple[str, ...]) -> bool:
    return any(whole[start : start + len(run)] == run for start in range(len(whole)))


def _positions(keys_of_each: Iterable[Iterable[str]]) -> dict[str, list[int]]:
    positions = defaultdict(list)
    for position, keys in enumerate(keys_of_each):
        for key in set(keys):
            positions[key].append(position)
    return positions
