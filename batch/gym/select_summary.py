"""How good the picks were, how the judge behaved, and what it cost."""

from dataclasses import asdict
from statistics import fmean

from ..statistics import bootstrap_mean
from .model import START
from .selecting import Pool
from .summary import Json, share
from .tournament import LEFT, Match


def summarise_pools(pools: list[Pool], ks: tuple[int, ...]) -> Json:
    """There is no mean PL across categories, whose distances differ in scale."""
    groups: dict[str, list[Pool]] = {}
    for pool in pools:
        groups.setdefault(pool.instance.category, []).append(pool)
    return {
        "total": _counts(pools) | _judging(pools, ks),
        "by_k": [{"k": k, **_judging(pools, (k,)), "picked_best": _hits(pools, k)} for k in ks],
        "categories": {name: _counts(own) | _losses(own, ks) for name, own in groups.items()},
        "tasks": [_task(pool) for pool in pools],
    }


def _counts(pools: list[Pool]) -> Json:
    return {
        "tasks": len(pools),
        "selections": sum(bool(pool.played) for pool in pools),
        "proposals": sum(len(pool.instance.proposals) for pool in pools),
        "executable_proposals": sum(len(pool.losses.keys() - {START}) for pool in pools),
    }


def _judging(pools: list[Pool], ks: tuple[int, ...]) -> Json:
    """A match that several `k` share counts once."""
    matches = [
        (pool, match)
        for pool in pools
        if pool.played
        for match in dict.fromkeys(match for k in ks for match in pool.played[k].matches)
    ]
    # A script that won two tournaments may meet itself in the final, which tells nothing.
    real = [(pool, match) for pool, match in matches if match.left != match.right]
    decided = [(pool, match) for pool, match in real if match.verdict]
    agreements = (_agrees(pool, match) for pool, match in decided)
    return {
        "comparisons": len(matches),
        "against_itself": len(matches) - len(real),
        "undecided": len(real) - len(decided),
        "picked_left": _share([match.verdict == LEFT for _, match in decided]),
        "agreed_with_oracle": _share([each for each in agreements if each is not None]),
    }


def _agrees(pool: Pool, match: Match) -> bool | None:
    assert pool.contest
    left, right = (pool.losses[pool.contest.entrants[i].name] for i in (match.left, match.right))
    return None if left == right else (left < right) == (match.verdict == LEFT)


def _gap(pool: Pool, k: int) -> float:
    return pool.losses[pool.selected(k) or ""] - pool.losses[pool.best or ""]


def _hits(pools: list[Pool], k: int) -> Json | None:
    return _share([bool(pool.played) and _gap(pool, k) == 0 for pool in pools])


def _share(flags: list[bool]) -> Json | None:
    return share(flags) | {"of": len(flags)} if flags else None


def _losses(pools: list[Pool], ks: tuple[int, ...]) -> Json:
    """Every mean is over the tasks with a selection."""
    judged = [pool for pool in pools if pool.played]
    if not judged:
        return {"pl": None, "by_k": []}
    own = [[pool.losses[name] for name in pool.names] for pool in judged]
    starts = [pool.losses[START] for pool in judged if START in pool.losses]
    return {
        "pl": {
            "start": fmean(starts) if len(starts) == len(judged) else None,
            "random": fmean(map(fmean, own)),
            "best": fmean(map(min, own)),
        },
        "by_k": [
            {
                "k": k,
                "selected": fmean(pool.losses[pool.selected(k) or ""] for pool in judged),
                "gap": asdict(bootstrap_mean([[_gap(pool, k)] for pool in judged])),
            }
            for k in ks
        ],
    }


def _task(pool: Pool) -> Json:
    return {
        "category": pool.instance.category,
        "id": pool.instance.id,
        "problem": pool.problem or None,
        "pool": pool.names,
        "pl": pool.losses,
        "failures": pool.failures,
        "best": pool.best,
        "by_k": [
            {
                "k": k,
                "selected": pool.selected(k),
                "gap": _gap(pool, k),
                "comparisons": len(own.matches),
            }
            for k, own in pool.played.items()
        ],
    }
