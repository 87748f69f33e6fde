from collections.abc import Hashable, Iterator, Sequence

from ..common.text import Phrase, Series, Text
from ..scene.snapshot import Lamp, Light
from ..task.bodies import Body
from ..task.model import Entry, LightSpec, Range
from .base.check import Check, EachBody, Fault
from .base.inspection import Inspection

_FAINTEST = 1e-6
_ROUNDING = 1e-6


def run(inspection: Inspection) -> Iterator[Fault]:
    yield from _EACH_BODY(inspection)
    lit = any(not _darkness(lamp) for lamp in {light.lamp for light in inspection.snapshot.lights})
    for obj, lights in inspection.snapshot.lights_by_owner.items():
        if not inspection.entry_of(obj) and all(_darkness(light.lamp) for light in lights):
            # Artists turn spare lights down to nothing, and leave a prop's lamps off.
            meant = lit or inspection.measures.shows[obj]
            fault = _dark(obj, inspection.names[obj], lights[0])
            fault.severity = "warning" if meant else None
            yield fault


def _asks(entry: Entry) -> Hashable:
    return entry.light, entry.type == "LIGHT", entry.tolerance.dimensions


def judge(inspection: Inspection, entry: Entry, body: Body) -> Iterator[Fault]:
    """Any one of a body's lights may be the one that is asked for."""
    objects, by_owner = inspection.snapshot.objects, inspection.snapshot.lights_by_owner
    is_light = body.root is not None and objects[body.root].type == "LIGHT"
    members = [m for m in body.members if m == body.root or not is_light]
    lights = [light for member in members for light in by_owner.get(member, ())]
    if not (lights or entry.light) or any(objects[m].library_missing for m in members):
        return
    if not lights:
        text = Text("{name} holds no light", name=body.name)
        yield Fault(body, text, cause="none", advice=Text("Add a light, and parent it to this."))
        return
    faults = []
    for light in {light.lamp: light for light in lights}.values():
        if not (fault := _fault(entry, body, light)):
            return
        faults.append(fault)
    fault = min(faults, key=lambda f: len(f.expected) if f.cause == "differs" else 0)
    if not entry.light and entry.type != "LIGHT" and inspection.measures.shows[members].any():
        fault.severity = "warning"
    yield fault


def _fault(entry: Entry, body: Body, light: Light) -> Fault | None:
    spec, lamp, tolerance = entry.light or LightSpec(), light.lamp, entry.tolerance.dimensions
    wanted_dark = spec.energy in (0, Range(0, 0)) or spec.color == (0, 0, 0)
    if _darkness(lamp) and not wanted_dark:
        return _dark(body, body.name, light)
    found = list(_differences(spec, lamp, tolerance))
    if not found:
        return None
    problems = Series([phrase for *_, phrase in found], "; ")
    return Fault(
        body,
        Text("{name} {problems}", name=_called(body.name, light), problems=problems),
        expected={key: wanted for key, wanted, _ in found},
        actual={key: getattr(lamp, key) for key, *_ in found},
        cause="differs",
    )


def _differences(
    spec: LightSpec, lamp: Lamp, tolerance: float
) -> Iterator[tuple[str, object, Phrase]]:
    if spec.type and spec.type != lamp.type:
        text = Text("is of type {actual}, not {type}", actual=lamp.type, type=spec.type)
        yield "type", spec.type, text
    if (energy := spec.energy) is not None:
        if isinstance(energy, Range):
            fits = lamp.energy in energy
        else:
            fits = abs(lamp.energy - energy) <= (tolerance + _ROUNDING) * energy
            energy = Range(energy, energy)
        if not fits:
            actual, asked = _power(lamp, lamp.energy), _powers(lamp, energy)
            text = Text("gives {actual}, but the task asks for {asked}", actual=actual, asked=asked)
            yield "energy", energy.to_json(), text
    if spec.color and any(
        abs(a - b) > tolerance + _ROUNDING for a, b in zip(spec.color, lamp.color, strict=True)
    ):
        actual_color, color = _rgb(lamp.color), _rgb(spec.color)
        text = Text("has the colour ({actual}), not ({color})", actual=actual_color, color=color)
        yield "color", spec.color, text


def _darkness(lamp: Lamp) -> Phrase | None:
    """Why it gives no light."""
    if lamp.energy < _FAINTEST:
        return Text("it is set to {power}", power=_power(lamp, round(lamp.energy, 6)))
    if max(lamp.color) < _FAINTEST:
        return Text("its colour is black")
    if not lamp.reaches_anything:
        return Text("its ray visibility or its influence is all off")
    return None if lamp.nodes_emit else Text("its nodes emit nothing")


def _dark(on: int | Body, name: str, light: Light) -> Fault:
    reason = _darkness(light.lamp)
    text = Text("{name} gives no light: {reason}", name=_called(name, light), reason=reason)
    advice = Text("Raise its power, exposure or emission strength, and give it a colour.")
    if not light.lamp.reaches_anything:
        advice = Text("Switch on Diffuse under Ray Visibility (Cycles) or Influence (EEVEE).")
    return Fault(on, text, cause="dark", advice=advice)


def _called(name: str, light: Light) -> Phrase | str:
    return name if light.name == name else Text("{light} in {name}", light=light.name, name=name)


def _power(lamp: Lamp, value: float) -> Phrase:
    number = f"{value:,g}"
    return Text("strength {n}", n=number) if lamp.type == "SUN" else Text("{n} W", n=number)


def _powers(lamp: Lamp, span: Range) -> Phrase:
    low, high = _power(lamp, span.min), _power(lamp, span.max)
    if span.min == span.max:
        return low
    if span.max == Range().max:
        return Text("at least {n}", n=low)
    return Text("{low} to {high}", low=low, high=high)


def _rgb(color: Sequence[float]) -> Phrase:
    return Series([f"{round(channel, 2):g}" for channel in color])


_EACH_BODY = EachBody(_asks, judge)

CHECK = Check(
    id="light",
    title="Wrong Light",
    failure_type="lighting",
    severity="error",
    finds=Text(
        "A light gives no light, or its type, power or colour isn't what its entry asks for. "
        "Of several lights in one body, one must fit."
    ),
    why=Text("The scene renders darker than intended, or in another mood."),
    fix=Text("Set its type, power and colour in the light's Data properties."),
    run=run,
    cost=_EACH_BODY,
)
