"""Numbers as the reports say them."""

from collections.abc import Callable

from .statistics import Estimate


def percent(share: float) -> str:
    """Never 0% or 100% unless it is exactly that."""
    if 0 < share <= 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def points(difference: float) -> str:
    """A difference of two rates, in percentage points."""
    return f"{difference * 100:+.1f}".replace("-", "−") if difference else "0.0"


def span(estimate: Estimate, say: Callable[[float], str] = percent) -> str:
    return " to ".join(map(say, estimate.interval)) if estimate.interval else "no interval"


def plural(n: int, one: str, many: str = "") -> str:
    return f"{n:,} {one if n == 1 else many or one + 's'}"


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
