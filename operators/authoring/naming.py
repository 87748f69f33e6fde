"""Names for new tasks, files and texts."""

from collections.abc import Callable
from itertools import count


def free_name(stem: str, ending: str, is_taken: Callable[[str], bool]) -> str:
    """The first of `task.json`, `task-2.json` and so on that isn't taken."""
    names = (f"{stem}{f'-{n}' * (n > 1)}{ending}" for n in count(1))
    return next(name for name in names if not is_taken(name))
