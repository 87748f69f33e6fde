"""Scripts in, renders out: each is made once, and found again by all that went into it."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...common.errors import SceneCheckError
from ...common.store import STORE_FOLDER, Store, digest
from ...compare.surfaces import SURFACES_FILE
from ...compare.views import Views
from ..resuming import Answer, answers
from ..workers import Workers, usable_cores
from .model import Sources
from .program import carry_out_in

_HEAVY_SAMPLES = 256 * 256 * 256
"""From so many in a picture, Blender's start costs nothing beside the render."""
_CORES_FOR_HEAVY = 8
_PROBE_SECONDS = 600
_LEAST_SCRIPT_SECONDS, _SCRIPT_SHARE = 120, 1 / 20
_LACKS = "ModuleNotFoundError", "ImportError", "FileNotFoundError", "MemoryError"


@dataclass(frozen=True)
class Setup:
    samples: int
    resolution: int
    timeout: float
    device: str = "CPU"
    blender: str | None = None
    """The user's own program, in place of the bpy module."""

    @property
    def script_seconds(self) -> float:
        """The time limit is sized for the renders. A script that hangs shouldn't use it all."""
        return max(_LEAST_SCRIPT_SECONDS, self.timeout * _SCRIPT_SHARE)

    @property
    def best_job_count(self) -> int:
        """A heavy render gets many cores, so that even one script keeps the machine busy."""
        if self.device != "CPU":
            return 1
        is_heavy = self.samples * self.resolution**2 >= _HEAVY_SAMPLES
        return max(1, usable_cores() // (_CORES_FOR_HEAVY if is_heavy else 1))


@dataclass(frozen=True)
class Shot:
    """What came of one script."""

    failure: str | None = None
    """`missing`, `unreadable`, `script_error`, `timeout` or `crash`."""
    detail: str = ""
    views: Views | None = None
    folder: Path = Path()

    @property
    def images(self) -> dict[str, Path]:
        return {v.file: self.folder / v.file for v in self.views.views} if self.views else {}

    @property
    def surfaces(self) -> Path:
        return self.folder / SURFACES_FILE

    def hidden(self, shown: int) -> tuple[str, ...]:
        """The files of the views that a model doesn't see."""
        return tuple(self.images)[shown:]


@dataclass(frozen=True)
class Take:
    """A script to run on a .blend file. Without `views` it is a goal, and supplies its own."""

    blend: Path
    script: Path
    views: Views | None = None


@dataclass(frozen=True)
class _Job:
    order: dict[str, Any]
    folder: Path | None
    program: str | None


class Studio:
    def __init__(self, workers: Workers, out: Path, setup: Setup) -> None:
        self.workers, self.setup, self.store = workers, setup, Store(out)
        self._renders = out / STORE_FOLDER / "renders"
        workers.require_visible(out, *filter(None, [setup.blender]))
        self.versions = workers.versions()
        self.blender = f"{self.versions['bpy']} (the bpy module)"
        if setup.blender or setup.device != "CPU":
            self._probe()

    def goals(self, sources: Sequence[Sources], scripts_to_come: int = 0) -> list[Shot]:
        takes = [Take(each.blend, each.goal) for each in sources]
        keys = {key for take, order in self._orders(takes) if (key := self._key(take, order))}
        if new := sum(self.store.get(key) is None for key in keys):
            self.workers.start_early(min(scripts_to_come, self.workers.count) - new)
        return self.shoot(takes, "Goals")

    def shoot(self, takes: Sequence[Take], label: str = "Scripts") -> list[Shot]:
        """A shot for each take, in order."""
        orders = list(self._orders(takes))
        keys = [self._key(take, order) for take, order in orders]
        limit = {"script_seconds": self.setup.script_seconds}
        jobs = {
            key: _Job(order | limit, self._renders / key, self.setup.blender)
            for key, (_, order) in zip(keys, orders, strict=True)
            if key
        }
        self.workers.require_visible(*{job.order["blend"] for job in jobs.values()})
        found = answers(
            self.workers, self.store, _work, jobs, label, self.setup.timeout, True, True
        )
        for key, answer in found.items():
            if _may_mend(answer):  # as if out of time, which makes the next run try again
                self.store.put(key, answer | {"limit": 0})
        return [
            self._shot(take, key, found[key]) if key else self._missing(take)
            for key, take in zip(keys, takes, strict=True)
        ]

    def _key(self, take: Take, order: dict[str, Any]) -> str | None:
        states = [self._state(take.blend), self._state(take.script)]
        # The folders count too: textures and modules are looked for beside these files.
        places = {"blend": str(take.blend.parent), "script": str(take.script.parent)}
        return digest("gym-shot", states, order | places, self.versions) if all(states) else None

    def _state(self, path: Path) -> str | None:
        return self.store.state(str(path)) if os.path.isfile(path) else None

    def _orders(self, takes: Sequence[Take]) -> Iterator[tuple[Take, dict[str, Any]]]:
        distinct = {id(take.views): take.views for take in takes}
        plain = {key: views and views.to_json() for key, views in distinct.items()}
        quality = {key: getattr(self.setup, key) for key in ("samples", "resolution", "device")}
        for take in takes:
            files = {"blend": str(take.blend), "script": str(take.script)}
            yield take, {**files, **quality, "views": plain[id(take.views)]}

    def _shot(self, take: Take, key: str, answer: Answer) -> Shot:
        if "failure" in answer:
            detail = answer["detail"]
            if "script" in answer:  # the answer may be that of a copy with another name
                detail = take.script.name + detail.removeprefix(answer["script"])
            return Shot(answer["failure"], detail)
        return Shot(None, "", take.views or Views.from_json(answer["views"]), self._renders / key)

    def _missing(self, take: Take) -> Shot:
        path = take.script if self._state(take.blend) else take.blend
        return Shot("missing", f"There is no file to read at {path}")

    def _probe(self) -> None:
        job = _Job({"device": self.setup.device}, None, self.setup.blender)
        (outcome,) = self.workers.map(_work, [job], _PROBE_SECONDS, isolated=True)
        found = outcome.value or {"detail": outcome.detail}
        if "version" not in found:
            who = self.setup.blender or "Blender"
            raise SceneCheckError(f"Can't render with {who}: {found['detail']}")
        if self.setup.blender:
            self.blender = f"{found['version']} ({self.setup.blender})"
            self.versions = {**self.versions, "program": f"{self.blender} {found['build']}"}


def _may_mend(answer: Answer) -> bool:
    """Whether the machine may be at fault: too little memory, or something not installed."""
    is_lacking = any(f": {error}" in answer.get("detail", "") for error in _LACKS)
    return is_lacking or answer.get("failure") == "crash"


def _work(job: _Job) -> Answer:
    folder = job.folder or Path(tempfile.mkdtemp())
    shutil.rmtree(folder, ignore_errors=True)
    if job.program:
        answer = carry_out_in(job.program, job.order, str(folder))
    else:
        from .stage import carry_out

        answer = carry_out(job.order, str(folder))
    if answer.get("failure") == "script_error":
        answer["script"] = Path(job.order["script"]).name
    return answer | {"files": [*answer.get("files", ()), *map(str, folder.glob("*"))]}
