"""The distances from shots to their goals. Each is worked out once, and stored."""

from collections.abc import Sequence
from pathlib import Path

from ...common.store import digest
from ...compare.clip import n_clip
from ..resuming import Answer, answers
from .studio import Shot, Studio

Pair = tuple[Shot, Shot]
"""A candidate and its goal. Both ran."""
_CLIP_PAIRS_AT_ONCE = 256


def measure(studio: Studio, pairs: Sequence[Pair]) -> list[Answer]:
    """For each pair, `pl` by file name and `cd`, or else `failure` and `detail`."""
    keys = [digest("gym-distances", str(shot.folder), str(goal.folder)) for shot, goal in pairs]
    jobs = dict(zip(keys, pairs, strict=True))
    found = answers(studio.workers, studio.store, _measure, jobs, "Distances", studio.setup.timeout)
    return [found[key] for key in keys]


def _measure(pair: Pair) -> Answer:
    from ...compare.distances import chamfer, photometric_loss
    from ...compare.images import read_image
    from ...compare.surfaces import Surfaces

    shot, goal = pair
    return {
        "pl": {
            file: photometric_loss(read_image(path), read_image(goal.images[file]))
            for file, path in shot.images.items()
        },
        "cd": chamfer(*(Surfaces.load(side.surfaces).points for side in pair)),
        "files": [str(path) for side in pair for path in (*side.images.values(), side.surfaces)],
    }


def clip_scores(
    studio: Studio, pairs: Sequence[tuple[Path, Path]], model: str
) -> tuple[dict[tuple[Path, Path], float], str | None]:
    """N-CLIP for every pair of images, or for none and the reason. The model loads at most once."""
    store = studio.store
    files = sorted(Path(model).glob("*")) if Path(model).is_absolute() else []
    identity = model, [store.state(str(file)) for file in files], studio.versions
    keys = {
        pair: digest("gym-clip", identity, [store.state(str(p)) for p in pair]) for pair in pairs
    }
    found = {pair: value for pair, key in keys.items() if (value := store.get(key)) is not None}
    waiting = [pair for pair in keys if pair not in found]
    for first in range(0, len(waiting), _CLIP_PAIRS_AT_ONCE):
        some = waiting[first : first + _CLIP_PAIRS_AT_ONCE]
        values, reason = n_clip(some, model)
        if reason:
            return {}, str(reason)
        for pair, value in zip(some, values, strict=True):
            found[pair] = value
            store.put(keys[pair], value)
    return found, None
