"""Which file of a numbered set Blender opens."""

import re
from typing import Any

_LAST_NUMBER = re.compile(r"\d+(?=[^\d/\\]*$)")
_EXTENSION = re.compile(r"(\.[^./\\]*)?$")


def at_frame(path: str, frame: int) -> str:
    stem, extension = _EXTENSION.split(path, maxsplit=1)[:2]
    stem = _LAST_NUMBER.sub(lambda old: f"{max(frame, 0):0{len(old[0])}}", stem)
    return stem + (extension or "")


def at_tile(path: str, number: int) -> str:
    v, u = divmod(number - 1001, 10)
    return path.replace("<UDIM>", str(number)).replace("<UVTILE>", f"u{u + 1}_v{v + 1}")


def image_frame(user: Any, scene_frame: int) -> int:
    if not (length := user.frame_duration):
        return 0
    frame = scene_frame - user.frame_start + 1
    frame = (frame - 1) % length + 1 if user.use_cyclic else min(max(frame, 0), length)
    return int(frame + user.frame_offset)


def volume_frame(volume: Any, scene_frame: int) -> int | None:
    """None outside the sequence."""
    length, mode = volume.frame_duration, volume.sequence_mode
    step = scene_frame - volume.frame_start
    if not length or (mode == "CLIP" and not 0 <= step < length):
        return None
    if mode == "REPEAT":
        step %= length
    elif mode == "PING_PONG":
        period = max(2 * length - 2, 1)
        step = min(step % period, -step % period)
    return int(min(max(step, 0), length - 1) + 1 + volume.frame_offset)
