"""How complex a task is."""

from dataclasses import dataclass

from .model import Task
from .names import fold

TIERS = ("L1_single", "L2_composite", "L3_complex")
UNKNOWN = "unknown"


@dataclass(frozen=True)
class Counts:
    objects: int = 0
    materials: int = 0
    lights: int = 0

    def within(self, limit: "Counts") -> bool:
        return (
            self.objects <= limit.objects
            and self.materials <= limit.materials
            and self.lights <= limit.lights
        )


@dataclass(frozen=True)
class Thresholds:
    l1: Counts = Counts(objects=1, materials=1, lights=0)
    l2: Counts = Counts(objects=8, materials=6, lights=2)
    parent_lifts_to_l3: bool = False


DEFAULT_THRESHOLDS = Thresholds()


@dataclass(frozen=True)
class Tiering:
    tier: str
    source: str
    counts: Counts
    thresholds: Thresholds


def tier_of(
    task: Task, in_scene: Counts | None = None, thresholds: Thresholds = DEFAULT_THRESHOLDS
) -> Tiering:
    """From the task's entries or, when it lists none, from what the scene holds."""
    counts = _count_entries(task) if task.entries else in_scene or Counts()
    if not task.entries and not counts.objects:
        tier = UNKNOWN
    elif thresholds.parent_lifts_to_l3 and any(entry.parent for entry in task.entries):
        tier = TIERS[2]
    elif counts.within(thresholds.l1):
        tier = TIERS[0]
    else:
        tier = TIERS[1 if counts.within(thresholds.l2) else 2]
    return Tiering(tier, "task" if task.entries else "scene", counts, thresholds)


def _count_entries(task: Task) -> Counts:
    return Counts(
        objects=sum(int(entry.count.min) for entry in task.entries),
        materials=len({fold(name) for entry in task.entries for name in entry.materials}),
        lights=sum(int(entry.count.min) for entry in task.entries if entry.type == "LIGHT"),
    )
