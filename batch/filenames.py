"""A file's name for each id, whatever the id holds."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection

from ..common.store import digest

_PORTABLE = re.compile(r"\w([\w.-]{0,48}\w)?|[A-Za-z0-9][A-Za-z0-9_.-]{0,180}[A-Za-z0-9]")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def as_on_disk(name: str) -> str:
    """Equal for two names that macOS or Windows would take for one."""
    return unicodedata.normalize("NFC", name).casefold()


def file_names(ids: Collection[str]) -> dict[str, str]:
    """The id itself where that is safe on every system, or else its letters and a hash."""
    twins = Counter(map(as_on_disk, ids))
    return {
        name: name
        if _PORTABLE.fullmatch(name)
        and not _WINDOWS_DEVICE.match(name)
        and twins[as_on_disk(name)] == 1
        else f"{'_'.join(re.findall(r'[A-Za-z0-9]+', name))[:40] or 'task'}-{digest(name)[:10]}"
        for name in ids
    }
