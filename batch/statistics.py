"""Estimates with 95% intervals."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import sqrt

Z_95 = 1.959963984540054
SMALL_SAMPLE = 30
"""With fewer tasks, the interval of a rate near one half is over 33 points wide."""
FEWEST_FAMILIES = 5
"""With fewer, a bootstrap has too few distinct resamples to give an interval."""
FEW_FAMILIES = 20
"""With fewer, a bootstrap's interval tends to be too narrow."""
RESAMPLES = 10_000
SEED = 0
_DRAWS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: tuple[float, float] | None


def wilson(successes: int, trials: int) -> Estimate:
    """A rate and its Wilson score interval, for at least one trial."""

    def lower(hits: int) -> float:
        spread = Z_95 * sqrt(Z_95**2 + 4 * hits * (trials - hits) / trials)
        return (2 * hits + Z_95**2 - spread) / (2 * (trials + Z_95**2)) if hits else 0.0

    return Estimate(successes / trials, (lower(successes), 1 - lower(trials - successes)))


def by_family(values: Sequence[float], families: Sequence[Hashable]) -> list[list[float]]:
    """The values in groups. One whose family is None is a group of its own."""
    groups: dict[Hashable, list[float]] = {}
    for value, family in zip(values, families, strict=True):
        groups.setdefault(object() if family is None else family, []).append(value)
    return list(groups.values())


def bootstrap_mean(groups: Sequence[Sequence[float]]) -> Estimate:
    """The mean of all values, with a percentile interval from resampling whole groups.

    The same groups give the same interval, in whatever order they come.
    """
    import numpy as np

    sums, sizes = np.array(sorted((sum(group), len(group)) for group in groups), float).T
    mean = float(sums.sum() / sizes.sum())
    if len(groups) < FEWEST_FAMILIES:
        return Estimate(mean, None)
    random = np.random.default_rng(SEED)
    rows = max(1, _DRAWS_AT_ONCE // len(groups))
    means = []
    for done in range(0, RESAMPLES, rows):
        drawn = random.integers(len(groups), size=(min(rows, RESAMPLES - done), len(groups)))
        means.append(sums[drawn].sum(axis=1) / sizes[drawn].sum(axis=1))
    low, high = np.quantile(np.concatenate(means), [0.025, 0.975])
    return Estimate(mean, (float(low), float(high)))
