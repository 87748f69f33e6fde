"""Picks one script from each instance's pool, at each of several `k`."""

import math
from dataclasses import dataclass, field, replace
from functools import partial

from .chat import Chat
from .judges import Contest, Entrant, Judge, OracleJudge
from .model import START, Instance, Run
from .parallel import in_parallel
from .scoring import shoot_instances
from .studio import Studio
from .tournament import Played


@dataclass(frozen=True)
class Rules:
    ks: tuple[int, ...]
    """Ascending."""
    seed: int = 0
    cache_pairs: bool = False
    with_start: bool = False
    """Whether the start script is in the pool."""

    def most_calls(self, n: int) -> int:
        """Every `k` shares the first tournaments, and has a final of its own."""
        return self.ks[-1] * (n - 1) + sum(k - 1 for k in self.ks)


@dataclass
class Pool:
    instance: Instance
    problem: str = ""
    """Why nothing was selected."""
    contest: Contest | None = None
    losses: dict[str, float] = field(default_factory=dict)
    """The PL of each script that ran, and of the start script. Only the oracle judges by it."""
    failures: dict[str, str] = field(default_factory=dict)
    played: dict[int, Played] = field(default_factory=dict)
    """By `k`."""

    @property
    def names(self) -> list[str]:
        return [entrant.name for entrant in self.contest.entrants] if self.contest else []

    @property
    def best(self) -> str | None:
        return min(self.names, key=self.losses.__getitem__, default=None)

    def selected(self, k: int) -> str | None:
        return self.names[self.played[k].winner] if self.played else None


def gather_pools(run: Run, studio: Studio, with_start: bool) -> list[Pool]:
    """Renders and measures every script. One that fails is left out of its pool."""
    goals, shots = shoot_instances(run.instances, studio)
    pools = {instance: Pool(instance, instance.problem) for instance in run.instances}
    ran: dict[Instance, list[Entrant]] = {instance: [] for instance in goals}
    for (instance, script), shot in shots.items():
        if shot.failure:
            pools[instance].failures[script.name] = shot.detail
        else:
            ran[instance].append(Entrant(script.name, script.script, shot))
    contests = {
        i: Contest(i.id, f"{i.category}/{i.id}", i.sources.blend, goal, tuple(ran[i]))
        for i, goal in goals.items()
        if i.sources
    }
    oracle = OracleJudge(studio)
    oracle.prepare(list(contests.values()))
    for instance, contest in contests.items():
        pool = pools[instance]
        for entrant in contest.entrants:
            if math.isfinite(loss := oracle.loss(contest, entrant)):
                pool.losses[entrant.name] = loss
            else:
                pool.failures[entrant.name] = "Its renders could not be measured"
        eligible = pool.losses.keys() - (() if with_start else {START})
        if contest.goal.failure:
            pool.problem = f"The goal failed: {contest.goal.detail}"
        elif entrants := tuple(each for each in contest.entrants if each.name in eligible):
            pool.contest = replace(contest, entrants=entrants)
        else:
            pool.problem = "None of its edits ran" if instance.proposals else "It has no edit"
    return list(pools.values())


def hold_to_budget(pools: list[Pool], rules: Rules, budget: int | None) -> int:
    """Leaves out the pools that don't fit, so that none is paid for in part. Gives the calls."""
    calls = 0
    for pool in (pool for pool in pools if not pool.problem):
        needed = rules.most_calls(len(pool.names))
        if budget is not None and calls + needed > budget:
            pool.problem = (
                f"Over the budget: it needs {needed:,} calls, {budget - calls:,} are left"
            )
        else:
            calls += needed
    return calls


def judge_pools(
    pools: list[Pool], judge: Judge, rules: Rules, chat: Chat | None, at_once: int
) -> None:
    waiting = [(pool, pool.contest) for pool in pools if pool.contest and not pool.problem]
    judge.prepare([contest for _, contest in waiting])

    def decide(pool: Pool, contest: Contest) -> None:
        keep = pool.names.index(START) if START in pool.names else None
        for k in rules.ks:
            pool.played[k] = judge.decide(contest, k, rules.seed, rules.cache_pairs, keep)

    in_parallel([partial(decide, *each) for each in waiting], at_once, "Tournaments", chat)
