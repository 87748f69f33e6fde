"""Many objects with one cause share a finding, which still selects them all."""

from collections.abc import Collection

from ...common.text import Text
from ...task.bodies import Body
from .inspection import Inspection

MOST_ROWS_PER_CAUSE = 10


def crowd(inspection: Inspection, objects: Collection[int]) -> tuple[Body, Text]:
    """The finding's subject, and what to call it. The objects must answer to one entry, or none."""
    name = inspection.names[min(objects)]
    called = Text("{name}, like {n} other objects,", name=name, n=f"{len(objects) - 1:,}")
    return Body(name, None, tuple(sorted(objects))), called
