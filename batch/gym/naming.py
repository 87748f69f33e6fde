"""BlenderGym's names for proposals and instances, changed only where they would collide."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from ...common.store import file_digest
from ..filenames import as_on_disk, file_names
from .model import GOAL, START, Instance, Proposal

_KEYS_OF_SCORES = START, GOAL, "best_n_clip", "best_pl", "selected_scores", "scores.json"


def short_name(script: Path) -> str:
    return script.name.partition(".")[0]


def with_proposals(instance: Instance, scripts: Sequence[Path], selected: Path | None) -> Instance:
    scripts, notes = list(dict.fromkeys(scripts)), []
    start = instance.sources.start if instance.sources else None
    matches = _meant_by(selected, scripts, start) if selected else []
    if selected and len(matches) > 1:
        notes.append(f"None counts as selected: {selected.name} fits {len(matches)} proposals")
    elif selected and not matches:
        notes.append(f"The selected {selected.name} is not among the proposals, so it joins them")
        scripts.append(selected)
        matches = [selected]
    # The start script among the proposals is no edit, and is scored anyway.
    scripts = [script for script in scripts if script != start]
    names = dict(zip(scripts, _proposal_names(scripts), strict=True))
    notes += [
        f'{script.name} is scored as "{name}": "{short_name(script)}" is taken or unsafe as a name'
        for script, name in names.items()
        if name != short_name(script)
    ]
    return replace(
        instance,
        proposals=tuple(Proposal(name, script) for script, name in names.items()),
        selected=names.get(matches[0], START) if len(matches) == 1 else None,
        notes=(*instance.notes, *notes),
    )


def instance_folders(instances: Sequence[Instance], taken: Collection[str]) -> list[str]:
    """A folder's name for each. `taken` are the other names in the run's folder."""
    ids = Counter([*taken, *(instance.id for instance in instances)])
    return _safe([i.id if ids[i.id] == 1 else f"{i.category}-{i.id}" for i in instances], taken)


def _meant_by(selected: Path, scripts: list[Path], start: Path | None) -> list[Path]:
    """By path, or else by name. Two files of one name that differ in content are not one."""
    known = [*scripts, start] if start and start not in scripts else scripts
    if selected in known:
        return [selected]
    alike = [script for script in known if short_name(script) == short_name(selected)]
    if content := file_digest(selected):
        return [script for script in alike if file_digest(script) == content][:1]
    return [script for script in alike if script.name == selected.name] or alike


def _proposal_names(scripts: Sequence[Path]) -> list[str]:
    uses = Counter(map(as_on_disk, [*_KEYS_OF_SCORES, *map(short_name, scripts)]))
    names = [short_name(s) if uses[as_on_disk(short_name(s))] == 1 else s.stem for s in scripts]
    return _safe(names, _KEYS_OF_SCORES)


def _safe(names: Sequence[str], taken: Collection[str]) -> list[str]:
    """A name that is used already gets the first free number."""
    used, wanted = set(map(as_on_disk, taken)), set(map(as_on_disk, names))
    numbers: Counter[str] = Counter()
    unique = []
    for name in names:
        free = name
        while as_on_disk(free) in used or (free != name and as_on_disk(free) in wanted):
            numbers[name] += 1
            free = f"{name}-{numbers[name] + 1}"
        used.add(as_on_disk(free))
        unique.append(free)
    return list(file_names(unique).values())
