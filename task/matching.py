"""Finds the body that each entry means: by name, by collection, by whole words, then by type."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, components
from .assignment import cheapest_pairs
from .bodies import GEOMETRY, WHOLE_SCENE, Body, Cast, Match
from .model import Entry
from .names import Fit, NameIndex, words

Cost = Callable[[Sequence[Entry], Sequence[Body], Match | None], Array]
"""How many failures each entry (row) would have with each body, given an earlier match."""

_BETTER_NAME_ELSEWHERE = 1e3
_IMPOSSIBLE = 1e7
_TIE_BREAK = 1e-2
_NOT_GEOMETRY = ("LIGHT", "CAMERA", "EMPTY")


def match(entries: Sequence[Entry], cast: Cast, cost: Cost) -> Match:
    matcher = _Matcher(entries, cast, cost, None)
    found = matcher.run()
    # Parents and relations can tell like entries apart only once their targets are known.
    if any(entry.parent_given or entry.relations for entry in matcher.contested):
        return _Matcher(entries, cast, cost, found).run()
    return found


@dataclass
class _Pool:
    """Entries that ask for the same thing, and the bodies that could be it."""

    entries: list[Entry]
    fits: dict[Body, Fit]


class _Matcher:
    def __init__(
        self, entries: Sequence[Entry], cast: Cast, cost: Cost, earlier: Match | None
    ) -> None:
        self.entries, self.cast, self.cost, self.earlier = entries, cast, cost, earlier
        self.contested: list[Entry] = []
        self.emptied: set[int] = set()
        """Objects whose substance went to other entries, and so can't be matched themselves."""
        self.alike: dict[tuple[object, ...], list[Entry]] = defaultdict(list)
        for entry in entries:
            self.alike[entry.names, entry.type, entry.parts].append(entry)
        patterns = {pattern for entry in entries for pattern in entry.parts}
        self.called = {pattern: list(cast.index.find(pattern)) for pattern in patterns}

    def run(self) -> Match:
        while True:
            self.found = Match({entry: [] for entry in self.entries})
            self.claimed: set[int] = set()
            for stage in self._by_name, self._by_collection, self._by_words, self._by_type:
                self._share_out(stage())
            bodies = self._final_bodies()
            emptied = {
                body.root
                for entry, own in bodies.bodies.items()
                for body in own
                if body.root is not None and not self.cast.suits(body.members, entry)
            }
            if emptied <= self.emptied:
                return bodies
            self.emptied |= emptied

    def _lack(self, entry: Entry) -> int:
        return max(int(entry.count.min) - len(self.found.bodies[entry]), 0)

    def _wanting(self, named: bool) -> list[list[Entry]]:
        groups = (group for group in self.alike.values() if bool(group[0].names) == named)
        if not named:
            return list(groups)
        return [short for group in groups if (short := [e for e in group if self._lack(e)])]

    def _loose_parts(self, entry: Entry) -> list[int]:
        return [obj for pattern in entry.parts for obj in self.called[pattern]]

    def _pool(self, group: list[Entry], fits: dict[int, Fit], others: set[int]) -> _Pool:
        """`others` may go to other entries, so they are no part of these bodies."""
        entry, cast = group[0], self.cast
        loose = [obj for obj in self._loose_parts(entry) if obj not in others]
        pool = _Pool(group, {})
        for obj, fit in fits.items():
            members = cast.family([obj, *(o for o in loose if o != obj and len(fits) == 1)], others)
            if obj not in self.emptied and cast.suits(members, entry):
                pool.fits[Body(cast.names[obj], obj, tuple(members))] = fit
            elif fit < Fit.COLLECTION:
                for each in group:
                    self.found.unsuited.setdefault(each, []).append(obj)
        return pool

    def _by_name(self) -> list[_Pool]:
        groups = [group for group in self.alike.values() if group[0].names]
        named = [self._best_fits(self.cast.index, group[0]) for group in groups]
        exact = {obj for fits in named for obj, fit in fits.items() if fit == Fit.EXACT}
        for i, (group, fits) in enumerate(zip(groups, named, strict=True)):
            free = [obj for obj, fit in fits.items() if fit == Fit.EXACT or obj not in exact]
            # `Table.001` named among the parts of `Table` is a part, and not a second table.
            loose = set(self._loose_parts(group[0])) - exact
            free = self._if_enough(group, [obj for obj in free if obj not in loose], free)
            named[i] = {obj: fits[obj] for obj in self._outermost(group, free)}
        others = {obj for fits in named for obj in fits}
        return [self._pool(*each, others) for each in zip(groups, named, strict=True)]

    def _if_enough(self, group: list[Entry], fewer: list[int], otherwise: list[int]) -> list[int]:
        return fewer if len(fewer) >= max(sum(map(self._lack, group)), 1) else otherwise

    def _outermost(self, group: list[Entry], objects: list[int]) -> list[int]:
        """A namesake under a match is its part, unless the count needs it: a stack of cups."""
        if len(objects) < 2:
            return objects
        return self._if_enough(group, self.cast.tops(dict.fromkeys(objects)), objects)

    @staticmethod
    def _best_fits(index: NameIndex, entry: Entry) -> dict[int, Fit]:
        fits: dict[int, Fit] = {}
        for name in entry.names:
            for i, fit in index.find(name).items():
                fits[i] = min(fit, fits.get(i, fit))
        return fits

    def _by_collection(self) -> list[_Pool]:
        index = NameIndex(list(self.cast.collections))
        pools = []
        for group in self._wanting(named=True):
            pool = _Pool(group, {})
            for i in self._best_fits(index, group[0]):
                inside = self.cast.collections[index.names[i]]
                free = self._outside_bodies(group, inside)
                if self.cast.suits(free, group[0]):
                    pool.fits[self.cast.group(index.names[i], free)] = Fit.COLLECTION
            pools.append(pool)
        return pools

    def _outside_bodies(self, group: list[Entry], objects: Sequence[int]) -> list[int]:
        """Those that no entry has claimed, and that aren't part of these entries' own bodies."""
        own = {m for entry in group for body in self.found.bodies[entry] for m in body.members}
        own.update(*map(self._loose_parts, filter(self.found.bodies.get, group)))
        return [obj for obj in objects if obj not in self.claimed and obj not in own]

    def _by_words(self) -> list[_Pool]:
        pools = []
        for group in self._wanting(named=True):
            found = {obj for name in group[0].names for obj in self.cast.index.find_words(name)}
            free = self._outermost(group, self._outside_bodies(group, sorted(found)))
            pools.append(self._pool(group, dict.fromkeys(free, Fit.WORDS), self.claimed))
        return pools

    def _by_type(self) -> list[_Pool]:
        groups = self._wanting(named=False)
        if not groups:
            return []
        free = [obj for obj in range(len(self.cast.names)) if obj not in self.claimed]
        pools = []
        for group in groups:
            if self._is_the_only_geometry(group[0]):
                shapes = [obj for obj in free if GEOMETRY in self.cast.kinds[obj]]
                body = self.cast.group(WHOLE_SCENE, shapes)
                if body.root is not None:
                    body = Body(self.cast.names[body.root], body.root, body.members)
                if self.cast.suits(shapes, group[0]):
                    pools.append(_Pool(group, {body: Fit.ANY}))
                    continue
            wanted = group[0].type
            own = (
                [o for o in free if wanted in self.cast.kinds[o]]
                if wanted in _NOT_GEOMETRY
                else free
            )
            pools.append(self._pool(group, dict.fromkeys(own, Fit.ANY), self.claimed))
        return pools

    def _is_the_only_geometry(self, entry: Entry) -> bool:
        def shapeless(other: Entry) -> bool:
            members = [m for body in self.found.bodies[other] for m in body.members]
            has_shape = any(GEOMETRY in self.cast.kinds[member] for member in members)
            return other.type in _NOT_GEOMETRY or (bool(members) and not has_shape)

        alone = entry.type not in _NOT_GEOMETRY and entry.count.max == 1
        return alone and all(shapeless(other) for other in self.entries if other is not entry)

    def _share_out(self, pools: list[_Pool]) -> None:
        """Pools that have a candidate in common are settled together."""
        pools = [pool for pool in pools if pool.fits]
        first_pool: dict[object, int] = {}
        links = [
            (first_pool.setdefault(_identity(body), i), i)
            for i, pool in enumerate(pools)
            for body in pool.fits
        ]
        a, b = np.array([link for link in links if link[0] != link[1]], np.intp).reshape(-1, 2).T
        rivals: dict[int, list[_Pool]] = defaultdict(list)
        for label, pool in zip(components(len(pools), a, b)[0].tolist(), pools, strict=True):
            rivals[label].append(pool)
        for together in rivals.values():
            (entry, *more), fits = together[0].entries, together[0].fits
            if len(together) == 1 and not more and len(fits) <= self._lack(entry):
                for body, fit in fits.items():
                    self._take(entry, body, fit)
            else:
                self._settle(together)

    def _settle(self, pools: list[_Pool]) -> None:
        entries = [entry for pool in pools for entry in pool.entries]
        by_identity = {_identity(body): body for pool in pools for body in pool.fits}
        bodies, column_of = list(by_identity.values()), {k: i for i, k in enumerate(by_identity)}
        self.contested += entries
        fits = np.full((len(pools), len(bodies)), np.inf)
        ties = np.zeros_like(fits)
        for row, pool in enumerate(pools):
            columns = [column_of[_identity(body)] for body in pool.fits]
            fits[row, columns] = list(pool.fits.values())
            ties[row, columns] = [self._tie_break(pool.entries[0], *f) for f in pool.fits.items()]
        naming = np.minimum((fits - fits.min(axis=0)) * _BETTER_NAME_ELSEWHERE, _IMPOSSIBLE) + ties
        rows = np.repeat(np.arange(len(pools)), [len(pool.entries) for pool in pools])
        costs = self.cost(entries, bodies, self.earlier)
        costs += naming[rows]
        slots = np.repeat(
            np.arange(len(entries)), [min(self._lack(e), len(bodies)) for e in entries]
        )
        if len(entries) == 1:
            pairs = [(0, int(i)) for i in np.argsort(costs[0], kind="stable")[: len(slots)]]
        else:
            pairs = [(slots[slot], column) for slot, column in cheapest_pairs(costs[slots])]
        left = dict.fromkeys(range(len(bodies)))
        for row, column in pairs:
            if costs[row, column] < _IMPOSSIBLE:
                self._take(entries[row], bodies[column], Fit(int(fits[rows[row], column])))
                del left[column]
        for column in sorted(left, key=lambda column: costs[:, column].min()):
            fitting = np.flatnonzero(costs[:, column] < _IMPOSSIBLE)
            order = fitting[np.argsort(costs[fitting, column], kind="stable")]
            fit = Fit(int(fits[rows[order[0]], column]))
            self._place_leftover([entries[row] for row in order], bodies[column], fit)

    def _tie_break(self, entry: Entry, body: Body, fit: Fit) -> float:
        """Prefer the better name, the whole over its part, and a `Table_Lamp` as a lamp."""
        nested = body.root is not None and self.cast.parents[body.root] >= 0
        doubt = fit + (0.5 if nested else 0) - min(len(body.members), 100) / 400
        if fit == Fit.WORDS:
            last = [word for word in words(body.name) if not word.isdigit()][-1:]
            doubt += not any(list(words(name)[-1:]) == last for name in entry.names)
        return doubt * _TIE_BREAK

    def _place_leftover(self, entries: list[Entry], body: Body, fit: Fit) -> None:
        """Every least count is met. The body goes where there is room, or is one too many."""
        if fit == Fit.ANY and body.root is not None:
            within = any(obj in self.claimed for obj in self.cast.ancestors(body.root))
            own_kind = entries[0].type in _NOT_GEOMETRY
            if not own_kind and (within or not self.claimed.isdisjoint(body.members)):
                return
        for entry in entries:
            if len(self.found.bodies[entry]) < entry.count.max:
                self._take(entry, body, fit)
                return
        if fit <= Fit.COLLECTION or (fit == Fit.ANY and all(e.count_given for e in entries)):
            self.found.surplus.setdefault(entries[0], []).append(body)
            self.claimed.update(_claims(body, fit))

    def _take(self, entry: Entry, body: Body, fit: Fit) -> None:
        self.found.bodies[entry].append(body)
        self.found.fits[body] = fit
        self.claimed.update(_claims(body, fit))

    def _final_bodies(self) -> Match:
        """Each body gets its loose parts, and the descendants that no other entry claims."""
        found, cast = self.found, self.cast
        heads = {body: list(_claims(body, fit)) for body, fit in found.fits.items()}
        # Of two collections that hold an object, the smaller has it.
        owner = {m: b for b in sorted(heads, key=lambda b: -len(heads[b])) for m in heads[b]}
        heads = {body: [m for m in own if owner[m] is body] for body, own in heads.items()}
        takers: dict[int, list[Body]] = defaultdict(list)
        for entry in self.entries:
            for obj in self._loose_parts(entry):
                takers[obj] += found.bodies[entry]
        for obj, bodies in takers.items():
            if bodies and obj not in self.claimed:
                centres = cast.centres[[body.members[0] for body in bodies]]
                nearest = bodies[np.argmin(np.linalg.norm(centres - cast.centres[obj], axis=1))]
                above = (owner[a] for a in cast.ancestors(obj) if owner.get(a) in bodies)
                heads[next(above, nearest)].append(obj)
                self.claimed.add(obj)
        final = Match(surplus=found.surplus, unsuited=found.unsuited)
        for entry, bodies in found.bodies.items():
            final.bodies[entry] = []
            for body in sorted(bodies, key=lambda body: body.name):
                whole = Body(body.name, body.root, tuple(cast.family(heads[body], self.claimed)))
                final.bodies[entry].append(whole)
                final.fits[whole] = found.fits[body]
        return final


def _identity(body: Body) -> object:
    return (body.root, body.name)


def _claims(body: Body, fit: Fit) -> Sequence[int]:
    return body.members if fit == Fit.COLLECTION or body.root is None else (body.root,)
