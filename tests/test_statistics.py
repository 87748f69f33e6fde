import numpy as np
import pytest
from scipy import stats

from scenecheck.batch.statistics import Estimate, bootstrap_mean, by_family, wilson


@pytest.mark.parametrize("trials", [1, 2, 10, 37, 3000])
def test_wilson_is_scipys(trials):
    for hits in {0, 1, trials // 3, trials - 1, trials}:
        expected = stats.binomtest(hits, trials).proportion_ci(method="wilson")
        assert wilson(hits, trials).value == hits / trials
        assert wilson(hits, trials).interval == pytest.approx(tuple(expected), abs=1e-12)
    assert (wilson(0, trials).interval[0], wilson(trials, trials).interval[1]) == (0, 1)


@pytest.mark.parametrize("families", [8, 40, 250])
def test_the_bootstrap_is_scipys_over_whole_families(families):
    random = np.random.default_rng(families)
    groups = [random.normal(random.normal(), 1, random.integers(1, 9)) for _ in range(families)]
    expected = stats.bootstrap(
        ([group.sum() for group in groups], [len(group) for group in groups]),
        lambda sums, sizes, axis: sums.sum(axis) / sizes.sum(axis),
        paired=True,
        method="percentile",
        random_state=1,
    ).confidence_interval
    found = bootstrap_mean(groups)
    assert found.value == pytest.approx(np.concatenate(groups).mean())
    assert found.interval == pytest.approx(tuple(expected), abs=0.04 * np.ptp(expected))
    assert bootstrap_mean(groups[::-1]) == found


def test_copies_of_a_task_in_one_family_add_no_certainty():
    values = [1, 0, 0, -1, 1, 1, 0, 1]
    copied = by_family(values * 10, list(range(8)) * 10)
    assert bootstrap_mean(copied) == bootstrap_mean(by_family(values, [None] * 8))


def test_a_value_without_a_family_is_its_own():
    assert by_family([1, 2, 3, 4], ["a", None, "a", None]) == [[1, 3], [2], [4]]


def test_four_families_give_no_interval():
    assert bootstrap_mean([[1, 1, 1], [0], [0], [0]]) == Estimate(0.5, None)
