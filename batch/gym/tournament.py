"""Picks one of a pool by `k` shuffled single-elimination tournaments and a final."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

LEFT, RIGHT = "left", "right"
Compare = Callable[[int, int, str], str | None]
"""From the left entrant, the right one and the match's place to LEFT, RIGHT, or None."""


@dataclass(frozen=True)
class Match:
    place: str
    left: int
    right: int
    verdict: str | None


@dataclass(frozen=True)
class Played:
    winner: int
    matches: tuple[Match, ...]
    """Those put to the judge: `k * n - 1`, unless pairs are cached."""


def play(
    n: int, k: int, compare: Compare, seed: str, cache: bool = False, keep: int | None = None
) -> Played:
    """Entrants are 0 to n - 1. For one seed, a larger `k` begins with the same tournaments.

    With no verdict `keep` wins if it plays, or else the left one, which is a coin's toss.
    With `cache`, a pair that meets again on the same sides keeps its verdict, and an entrant that
    meets itself in the final walks through.
    """
    matches: list[Match] = []
    known: dict[tuple[int, int], str | None] = {}

    def better(left: int, right: int, place: str) -> int:
        if not (cache and (left == right or known.get((left, right)))):
            known[left, right] = compare(left, right, place)
            matches.append(Match(place, left, right, known[left, right]))
        verdict = known.get((left, right)) or (RIGHT if right == keep else LEFT)
        return left if verdict == LEFT else right

    def knock_out(entrants: list[int], name: str) -> int:
        random = Random(f"{seed}/{name}")
        random.shuffle(entrants)
        # Winners join the back of the queue, so nobody gets two byes.
        for number in range(len(entrants) - 1):
            left, right = random.sample(entrants[2 * number : 2 * number + 2], 2)
            entrants.append(better(left, right, f"{name}/match{number + 1}"))
        return entrants[-1]

    winners = [knock_out(list(range(n)), f"tournament{number + 1}") for number in range(k)]
    return Played(knock_out(winners, f"final-of-{k}"), tuple(matches))
