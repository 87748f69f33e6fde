"""Making fixes many at a time, with one evaluation for each kind, and telling what came of it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ...common.errors import SceneCheckError
from ...common.text import Phrase, Text, counted, some
from ...report.finding import Finding
from ..news import is_about_scene
from ..result import Result
from ..scope import objects_in
from . import meshes, offers, placing, sizing
from .audit import caused, objections
from .offers import Fix, fixes_for
from .outcome import Key, Outcome, key_of
from .trial import Change, Trial, evaluate_quietly

_MAKERS: dict[Fix, Callable[[Trial, Finding], None]] = {
    offers.WELD: partial(meshes.mend, meshes.weld_seams),
    offers.FILL: partial(meshes.mend, meshes.fill_holes),
    offers.LOOSE: partial(meshes.mend, meshes.delete_loose),
    offers.SHELL: partial(meshes.mend, meshes.delete_shells),
    offers.NORMALS: partial(meshes.mend, meshes.turn_normals),
    offers.SCALE: sizing.apply_scale,
    offers.RESIZE: sizing.resize,
    offers.MOVE: placing.move,
    offers.TURN: placing.turn,
    offers.DROP: placing.drop,
    offers.LIFT: placing.lift,
    offers.PARENT: placing.set_parent,
    offers.UNPARENT: placing.clear_parent,
}
# Judged as one, since a move may sink what a lift then frees. A turn may turn a child away.
_PLACING = offers.TURN, offers.TURN, offers.MOVE, offers.LIFT, offers.DROP, offers.LIFT
_PARENTING = offers.UNPARENT, offers.PARENT, offers.PARENT
_SHAPING = (offers.WELD,), (offers.LOOSE,), (offers.NORMALS,), (offers.SCALE,)
_MOST_TRIES = 6
_MOST_TOLD = 3
_NOTES = {
    "carried": Text("Took along {name}"),
    "copied": Text("Made a separate copy of the shared mesh for {name}"),
    "partly": Text("Some of the fault remains in {name}"),
}


class Campaign:
    def __init__(
        self,
        scene: Any,
        shown: Result,
        wants: Callable[[Finding], bool],
        sweeping: bool,
        carry: bool,
    ) -> None:
        self.scene, self.wants, self.sweeping, self.carry = scene, wants, sweeping, carry
        self.start = self.result = evaluate_quietly(scene) if shown.scope else shown
        self.changes: list[Change] = []
        self.reasons: dict[Key, Phrase | str] = {}

    def make(self, steps: Sequence[Fix]) -> bool:
        """Keep all that the audit allows of these fixes. Returns whether there were any."""
        barred: set[tuple[Fix, Key]] = set()
        for _ in range(_MOST_TRIES):
            if not any(self._due(self.result, fix, barred) for fix in set(steps)):
                return False
            trial = Trial(self.scene, self.result, self.sweeping, self.carry)
            try:
                for fix in steps:
                    self._step(trial, fix, barred)
                if not trial.changes:
                    return False
                if not (refused := objections(trial)):
                    trial.keep()
                    self.result = trial.result
                    self.changes += trial.changes
                    return True
            finally:
                trial.abandon()
            for change, reason in refused.items():
                barred.add((change.fix, key_of(change.finding)))
                self.reasons[key_of(change.finding)] = reason
        for change in trial.changes:
            reason = Text("This fix is tangled up with others. Try it on its own")
            self.reasons.setdefault(key_of(change.finding), reason)
        return False

    def _due(self, result: Result, fix: Fix, barred: set[tuple[Fix, Key]]) -> list[Finding]:
        return [
            finding
            for finding in result.report.findings
            if self.wants(finding)
            and fix in fixes_for(result.inspection, finding)
            and (fix, key_of(finding)) not in barred
        ]

    def _step(self, trial: Trial, fix: Fix, barred: set[tuple[Fix, Key]]) -> None:
        findings, made = self._due(trial.result, fix, barred), len(trial.changes)
        trial.begin_step(trial.result, findings)
        for finding in sorted(findings, key=partial(_precedence, trial, fix)):
            try:
                trial.attempt(Change(fix, finding, finding.object), _MAKERS[fix])
            except SceneCheckError as error:
                self.reasons[key_of(finding)] = error.text
        trial.inspection.surfaces.release()
        if len(trial.changes) > made:
            trial.begin_step(evaluate_quietly(self.scene), [])

    def outcome(self) -> Outcome:
        names: dict[Text, dict[str, None]] = defaultdict(dict)
        for change in self.changes:
            names[change.fix.done][change.name] = None
        for kind, name in (note for change in self.changes for note in change.notes):
            names[_NOTES[kind]][name] = None
        done = [Text(text.template, name=some(list(own))) for text, own in names.items()]
        new = caused(self.start, self.result)
        told = [Text("Now {fault}", fault=finding.text) for finding in new[:_MOST_TOLD]]
        if more := len(new) - len(told):
            told.append(counted(more, "{n} more fault is new", "{n} more faults are new"))
        return Outcome([*done], [*told], reasons=self.reasons)


def _precedence(trial: Trial, fix: Fix, finding: Finding) -> tuple[float, float]:
    """Parents before children, and supports before what they carry."""
    number = trial.number(finding.targets[0])
    depth = sum(1 for _ in trial.inspection.cast.ancestors(number))
    bottom = float(trial.inspection.object_boxes[number, 0, 2])
    return (bottom, depth) if fix in (offers.DROP, offers.LIFT) else (depth, bottom)


def fix_one(scene: Any, shown: Result, fix: Fix, findings: list[Finding], carry: bool) -> Outcome:
    keys = set(map(key_of, findings))
    campaign = Campaign(scene, shown, lambda f: key_of(f) in keys, sweeping=False, carry=carry)
    campaign.make([fix])
    outcome = campaign.outcome()
    if outcome.done and (refused := len(keys) - len({key_of(c.finding) for c in campaign.changes})):
        outcome.left = [counted(refused, "{n} was left as it is", "{n} were left as they are")]
    return outcome


def is_for_fix_all(finding: Finding) -> bool:
    """A gap or an overlap may be meant, as with a hanging lamp, unless it fails the task."""
    if finding.check in ("floating", "overlap"):
        return finding.severity == "error"
    return finding.severity != "info"


def fix_all(scene: Any, shown: Result, tell: Callable[[float], None]) -> Outcome:
    """`tell` hears what share of the work is done."""
    scope = {name for obj in objects_in(shown.scope, scene) for name in (obj.name, obj.name_full)}
    listed = bool(shown.inspection.task.entries)

    def wants(finding: Finding) -> bool:
        in_scope = not scope or not scope.isdisjoint(finding.targets)
        return in_scope and is_for_fix_all(finding) and (listed or finding.check != "overlap")

    campaign = Campaign(scene, shown, wants, sweeping=True, carry=True)
    stages = *_SHAPING, _PLACING
    for done, steps in enumerate(stages, 1):
        tell(done / (len(stages) + 1))
        campaign.make(steps)
    if campaign.make(_PARENTING):  # a move that would have left a part behind now takes it along
        campaign.make(_PLACING)
    outcome = campaign.outcome()
    outcome.done = outcome.done or [Text("Found nothing that is safe to fix unasked")]
    return outcome


def what_is_left(result: Result, outcome: Outcome) -> list[Phrase]:
    left = [f for f in result.report.findings if f.severity != "info" and is_about_scene(f)]
    if not left:
        return [
            Text("Compare with the goal next") if result.awaits_goal else Text("Nothing is left")
        ]
    declined = sum(key_of(finding) in outcome.reasons for finding in left)
    buttons = sum(
        key_of(finding) not in outcome.reasons and bool(fixes_for(result.inspection, finding))
        for finding in left
    )
    manual = len(left) - declined - buttons
    shares = (
        (buttons, counted(buttons, "{n} with its own button", "{n} with their own buttons")),
        (declined, counted(declined, "{n} not safe to fix", "{n} not safe to fix")),
        (manual, counted(manual, "{n} to mend by hand", "{n} to mend by hand")),
    )
    return [Text("Left: {faults}", faults=some([text for count, text in shares if count]))]
