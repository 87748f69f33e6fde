from collections.abc import Iterator
from difflib import get_close_matches
from functools import cached_property, partial

import numpy as np

from ..common.text import Phrase, Text, some
from ..geometry import boxes
from ..geometry.arrays import Array
from ..report.finding import Marks
from ..task.model import Entry, Range
from ..task.names import Fit, NameIndex, fold
from .base.axes import filled, wanted
from .base.check import Check, Fault
from .base.inspection import Inspection
from .base.places import places_of

_MOST_COMPARISONS = 100_000
"""Of names, in one evaluation. Hints stop there, so that a vast task stays quick."""
_NEAR_IN_SIZE = 0.25


def run(inspection: Inspection) -> Iterator[Fault]:
    nothing = not inspection.measures.counts_as_object.any()
    if nothing and not inspection.task.entries:
        text = Text("The scene holds nothing that would render")
        advice = Text("Add objects, or enable them and their collections for rendering.")
        yield Fault(None, text, actual=0, failure_type="no_output", advice=advice)
    hints = _Hints(inspection)
    for entry, bodies in inspection.match.bodies.items():
        surplus = inspection.match.surplus.get(entry, [])
        if len(bodies) + len(surplus) not in entry.count:
            fault = _too_many(inspection, entry) if surplus else _too_few(inspection, entry, hints)
            fault.expected, fault.actual = entry.count.to_json(), len(bodies) + len(surplus)
            if nothing or entry.type == "LIGHT":
                fault.failure_type = "no_output" if nothing else "lighting"
            yield fault
        elif loose := [b for b in bodies if inspection.match.fits[b] == Fit.WORDS]:
            names = some([body.name for body in loose])
            yield Fault(
                entry,
                Text("{name} was matched only by a word in {names}", name=entry.label, names=names),
                other=loose[0],
                cause="words",
                advice=Text("Rename the object, or add its name to the entry's aliases."),
                at_most="warning",
            )


def _asked(count: Range) -> Phrase | str:
    if count.min == count.max:
        return f"{count.min:g}"
    if count.max == np.inf:
        return Text("at least {n}", n=f"{count.min:g}")
    if not count.min:
        return Text("at most {n}", n=f"{count.max:g}")
    return Text("{low} to {high}", low=f"{count.min:g}", high=f"{count.max:g}")


def _called(entry: Entry) -> Phrase | str:
    if entry.names or not entry.type:
        return entry.label
    return Text("{name} (any {type})", name=entry.label, type=entry.type)


def _too_many(inspection: Inspection, entry: Entry) -> Fault:
    found = inspection.match.bodies[entry] + inspection.match.surplus[entry]
    text = Text(
        "The task asks for {asked} of {name}, but the scene has {n}: {names}",
        asked=_asked(entry.count),
        name=_called(entry),
        n=len(found),
        names=some(sorted(body.name for body in found)),
    )
    advice = Text("Delete or rename the copies, or raise the entry's count.")
    if not entry.count.max:
        text = Text("The task allows no {name}, but the scene has {names}", **text.values)
        advice = Text("Delete it, or disable it for render.")
    return Fault(entry, text, cause="too_many", advice=advice)


def _too_few(inspection: Inspection, entry: Entry, hints: "_Hints") -> Fault:
    if found := len(inspection.match.bodies[entry]):
        text = Text(
            "The task asks for {asked} of {name}, but the scene has {n}",
            asked=_asked(entry.count),
            name=_called(entry),
            n=found,
        )
    else:
        text = Text("{name} is missing", name=_called(entry))
    if hint := hints.for_entry(entry):
        text = Text("{problem}; {hint}", problem=text, hint=hint)
    return Fault(entry, text, cause="too_few", marks=partial(_ghosts, inspection, entry))


def _ghosts(inspection: Inspection, entry: Entry) -> Marks:
    taken = set(places_of(inspection, entry).values())
    vacant = [place for i, place in enumerate(entry.locations) if i not in taken]
    if not (vacant or entry.location):
        return Marks()
    centres = np.nan_to_num(wanted(vacant or [entry.location]))
    half = filled(entry.dimensions, np.full(3, 0.2)) / 2
    shape = np.array([-half, half])
    if vacant and (fellows := inspection.match.bodies[entry]):  # its origin may be at its foot
        shape = inspection.box(fellows[0]) - inspection.origin(fellows[0])
    lines = centres[:, None, None] + boxes.outline(shape)
    return Marks(wanted_lines=lines.reshape(-1, 2, 3))


class _Hints:
    """Why an entry may have found nothing."""

    def __init__(self, inspection: Inspection) -> None:
        self.inspection = inspection
        self.not_rendered = NameIndex(inspection.snapshot.not_rendered)
        self.comparisons = 0

    @cached_property
    def unmatched(self) -> list[int]:
        counted = np.flatnonzero(self.inspection.measures.counts_as_object).tolist()
        return [obj for obj in counted if obj not in self.inspection.match.owners]

    @cached_property
    def sizes(self) -> Array:
        return np.sort(boxes.sizes(self.inspection.object_boxes[self.unmatched]), axis=1)

    def for_entry(self, entry: Entry) -> Phrase | None:
        if unsuited := self.inspection.match.unsuited.get(entry):
            obj = self.inspection.snapshot.objects[unsuited[0]]
            if entry.type and entry.type != obj.type:
                return Text(
                    "{name} is of type {actual}, not {type}",
                    name=obj.name,
                    actual=obj.type,
                    type=entry.type,
                )
            return Text(
                "the {type} object {name} holds nothing that renders", name=obj.name, type=obj.type
            )
        hidden = {i for name in entry.names for i in self.not_rendered.find(name)}
        if hidden:
            names = some([self.not_rendered.names[i] for i in sorted(hidden)])
            return Text("disabled for render or in an excluded collection: {names}", names=names)
        match = self.inspection.match
        if whole := [b.name for b in match.bodies[entry] if match.fits[b] == Fit.COLLECTION]:
            return Text("a collection counts as one: {names}", names=some(whole))
        if nearest := self._nearest(entry):
            return Text("the nearest unmatched: {names}", names=some(nearest))
        return None

    def _nearest(self, entry: Entry) -> list[str]:
        self.comparisons += len(self.unmatched)
        if not self.unmatched or self.comparisons > max(_MOST_COMPARISONS, len(self.unmatched)):
            return []
        names = [self.inspection.names[obj] for obj in self.unmatched]
        by_fold = {fold(name): name for name in names}
        key = fold(entry.label)
        close = get_close_matches(key, by_fold) or [other for other in by_fold if key in other]
        found = [by_fold[other] for other in close[:2]]
        (expected,) = wanted([entry.dimensions])
        if not np.isnan(expected).any():
            off = np.abs(self.sizes - np.sort(expected)).max(axis=1)
            found += [
                names[i] for i in np.argsort(off)[:2] if off[i] <= _NEAR_IN_SIZE * expected.max()
            ]
        return list(dict.fromkeys(found))


CHECK = Check(
    id="presence",
    title="Missing or Too Many",
    failure_type="missing_object",
    severity="error",
    finds=Text(
        "Too few or too many objects match an entry, or their type is wrong. A missing light is a "
        "lighting failure, and a scene with nothing in it is no_output."
    ),
    why=Text("Nothing else about an object can be judged until it is found."),
    fix=Text("Add the object, or give the one that is there the task's name for it."),
    run=run,
)
