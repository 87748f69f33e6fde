"""Telling which names are numbered copies of one another."""

FEWEST_FOLDED = 4
"""Fewer like objects than this are listed one by one."""


def stem(name: str) -> str:
    """`Stone` for `Stone.014`, `Stone_2.001` and `Stone`."""
    return name.rstrip("0123456789._- ") or name
