"""The least change to a task that excuses one finding."""

from dataclasses import replace
from decimal import ROUND_CEILING, Context
from functools import cached_property

from ...checks import CHECKS
from ...checks.base.inspection import Inspection
from ...common.errors import SceneCheckError
from ...common.text import Text
from ...report.finding import Finding
from ...task.document import Json
from ...task.editing import add_name, remove_key, set_key
from ...task.model import Entry
from ...task.names import NameIndex

_HEADROOM = 1.02
"""Another machine or Blender renders a little differently."""


class Waivers:
    """Writes into `source`, the JSON of the inspection's task.

    An entry takes the waiver if it stands for that object alone. Otherwise it goes under `allow`,
    which neither lists an object nor excuses its fellows.
    """

    def __init__(self, source: Json, inspection: Inspection) -> None:
        self.source, self.inspection, self.task = source, inspection, inspection.task

    @cached_property
    def _alone(self) -> dict[str | None, Entry]:
        """By body, the entries that can have no other."""
        bodies = self.inspection.match.bodies
        return {own[0].name: entry for entry, own in bodies.items() if own and entry.count.max == 1}

    @cached_property
    def _names(self) -> NameIndex:
        return NameIndex([name for entry in self.task.entries for name in entry.names])

    def _is_named_once(self, entry: Entry) -> bool:
        fits = self._names.find(entry.label)
        return bool(entry.names) and sum(self._names.names[i] == entry.label for i in fits) == 1

    def allow(self, finding: Finding) -> None:
        if finding.cause == "crash":
            raise SceneCheckError(Text("A check that could not run can't be allowed"))
        if finding.check == "goal":
            self._allow_distance(finding)
            return
        if finding.check == "presence" and finding.entry is not None and finding.targets:
            self._allow_matches(finding, self.task.entries[finding.entry])
            return
        entry, other = self._alone.get(finding.object), self._alone.get(finding.other)
        on_pairs = CHECKS[finding.check].on_pairs
        if entry and on_pairs and other and other is not entry and self._is_named_once(other):
            add_name(self.source["objects"][entry.index], "may_overlap", other.label)
        elif entry and not on_pairs and self._is_all_of_its_check(finding, entry):
            set_key(self.source["objects"][entry.index], f"checks.{finding.check}", "off")
        else:
            waiver = {"object": finding.object, "check": finding.check}
            if finding.other and (on_pairs or finding.check == "relation"):
                waiver["other"] = finding.other
            self.source.setdefault("allow", []).append(waiver)

    def _allow_distance(self, finding: Finding) -> None:
        """The limit rises just above the distance, so a scene that gets worse fails again."""
        goal, distance = self.source["goal"], str(finding.other).removeprefix("hidden_")
        if finding.actual is None:  # it can't be measured
            remove_key(goal, f"limits.{distance}")
            return
        raised = Context(2, ROUND_CEILING).create_decimal(finding.actual * _HEADROOM)
        goal["limits"][distance] = max(goal["limits"][distance], float(raised))

    def _is_all_of_its_check(self, finding: Finding, entry: Entry) -> bool:
        """An entry's setting reaches all of its parts, and all of its relations."""
        if finding.check in ("relation", "presence"):
            return False
        return set(finding.targets) >= {
            self.inspection.names[obj] for obj in self.inspection.match.bodies[entry][0].members
        }

    def _allow_matches(self, finding: Finding, entry: Entry) -> None:
        spec = self.source["objects"][entry.index]
        if finding.cause == "words":
            for body in self.inspection.match.bodies[entry]:
                if not any(NameIndex([body.name]).find(name) for name in entry.names):
                    add_name(spec, "aliases", body.name)
            return
        count, found = entry.count, finding.actual
        spec["count"] = replace(
            count, min=min(count.min, found), max=max(count.max, found)
        ).to_json()
