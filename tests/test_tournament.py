from collections import Counter
from random import Random
from statistics import fmean

import pytest

from scenecheck.batch.gym.selecting import Rules
from scenecheck.batch.gym.tournament import LEFT, RIGHT, play


def lower_wins(left, right, place):
    return LEFT if left <= right else RIGHT


def mean_rank(k, n=8, pools=1500):
    """Of the pick, from 0, under a judge that is right 66% of the time."""
    random = Random(k)

    def judge(left, right, place):
        return LEFT if (left < right) == (random.random() < 0.66) else RIGHT

    return fmean(play(n, k, judge, str(pool)).winner for pool in range(pools))


@pytest.mark.parametrize("k", [1, 2, 3, 5, 8])
def test_there_are_exactly_kn_minus_one_comparisons(k):
    for n in range(1, 34):
        places = []
        played = play(n, k, lambda a, b, at, log=places: log.append(at) or lower_wins(a, b, at), "")
        assert len(places) == len(set(places)) == len(played.matches) == k * n - 1
        assert played.winner == 0


def test_the_pick_improves_with_k_under_a_judge_that_is_right_66_percent_of_the_time():
    one, three, nine = map(mean_rank, (1, 3, 9))
    assert 3.5 - 0.5 > one > three + 0.2 > nine + 0.4


@pytest.mark.parametrize("verdict", [LEFT, RIGHT, None])
def test_a_judge_that_always_names_one_side_favours_no_entrant(verdict):
    wins = Counter(play(5, 2, lambda *_: verdict, str(seed)).winner for seed in range(1000))
    assert len(wins) == 5 and all(160 < count < 240 for count in wins.values())


def test_the_entrant_to_keep_loses_only_to_a_verdict():
    assert {play(5, 3, lambda *_: None, str(seed), keep=2).winner for seed in range(20)} == {2}
    assert play(5, 3, lower_wins, "", keep=2).winner == 0


def test_a_seed_fixes_the_draw_and_a_larger_k_shares_it():
    one, three = (play(9, k, lower_wins, "a").matches for k in (1, 3))
    assert one == three[:8] != play(9, 1, lower_wins, "b").matches
    assert len({*one, *three}) == Rules((1, 3)).most_calls(9)


def test_caching_judges_no_pair_twice_and_no_entrant_against_itself():
    played = play(4, 9, lower_wins, "", cache=True)
    pairs = [(match.left, match.right) for match in played.matches]
    assert len(pairs) == len(set(pairs)) <= 12 and all(left != right for left, right in pairs)
    assert played.winner == 0


def test_the_better_entrant_is_on_the_left_half_the_time():
    matches = [m for seed in range(2000) for m in play(5, 1, lower_wins, str(seed)).matches]
    assert fmean(match.verdict == LEFT for match in matches) == pytest.approx(0.5, abs=0.02)
