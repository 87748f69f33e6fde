"""Sentences that keep their template, so the panel can translate them and use the scene's units."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

NAMES_SHOWN = 3


def metric(metres: float) -> str:
    """A length as people say it: 2.0 cm, 1.25 m."""
    size = abs(metres)
    if size < 5e-7:
        return "0 m"
    if size < 0.00095:
        return f"{metres * 1000:.2g} mm"
    if size < 0.00995:
        return f"{metres * 1000:.1f} mm"
    if size < 0.9995:
        return f"{metres * 100:.1f} cm"
    return f"{metres:.3f}".removesuffix("0") + " m"


@dataclass(frozen=True)
class Voice:
    """The language and the units that a text is spoken in."""

    translate: Callable[[str], str] = str
    length: Callable[[float], str] = metric


ENGLISH = Voice()


class Phrase:
    """A value whose wording depends on the voice."""

    __slots__ = ()

    def say(self, voice: Voice = ENGLISH) -> str:
        raise NotImplementedError

    def __str__(self) -> str:
        return self.say()


def say(value: object, voice: Voice = ENGLISH) -> str:
    return value.say(voice) if isinstance(value, Phrase) else str(value)


class Text(Phrase):
    """A template and its values. The template is a literal: translations are looked up by it."""

    __slots__ = ("template", "values")

    def __init__(self, template: str, /, **values: object) -> None:
        self.template = template
        self.values = values

    def say(self, voice: Voice = ENGLISH) -> str:
        spoken = {key: say(value, voice) for key, value in self.values.items()}
        return voice.translate(self.template).format(**spoken)


@dataclass(frozen=True, slots=True)
class Length(Phrase):
    metres: float | None

    def say(self, voice: Voice = ENGLISH) -> str:
        return Text("any").say(voice) if self.metres is None else voice.length(self.metres)


@dataclass(frozen=True, slots=True)
class Series(Phrase):
    items: Sequence[object]
    separator: str = ", "

    def say(self, voice: Voice = ENGLISH) -> str:
        return self.separator.join(say(item, voice) for item in self.items)


def size(metres: Iterable[float | None]) -> Phrase:
    return Series([Length(value) for value in metres], " × ")


def point(metres: Iterable[float | None]) -> Phrase:
    return Text("({axes})", axes=Series([Length(value) for value in metres]))


def counted(n: int, one: str, many: str) -> Text:
    """The singular or the plural template, with `{n}` filled in."""
    return Text(one if n == 1 else many, n=f"{n:,}")


def some(names: Sequence[object]) -> Phrase:
    """The first few names, and how many more there are."""
    shown = Series(names[:NAMES_SHOWN])
    if len(names) <= NAMES_SHOWN:
        return shown
    return Text("{names} and {n} more", names=shown, n=f"{len(names) - NAMES_SHOWN:,}")
