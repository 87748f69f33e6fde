"""How deep, or how far apart, still counts as touching."""

import numpy as np

from ...geometry.arrays import Array
from ...task.model import Entry, Task

CONTACT_SHARE = 0.01
MOST_CONTACT = 0.005


def own_contact(task: Task, entry: Entry | None) -> float:
    """The entry's own tolerance, or NaN if it only has the task's."""
    contact = entry.tolerance.contact if entry else None
    return np.nan if contact is None or contact == task.tolerance.contact else contact


def contact(
    task: Task, own_a: Array | float, own_b: Array | float, smaller: Array | float
) -> Array:
    """Given the smaller body's diagonal. Of two entries' own tolerances, the larger holds."""
    own = np.fmax(own_a, own_b)
    if task.tolerance.contact is not None:
        return np.where(np.isnan(own), task.tolerance.contact, own)
    return np.where(np.isnan(own), np.minimum(CONTACT_SHARE * smaller, MOST_CONTACT), own)
