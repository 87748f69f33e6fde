"""N-CLIP: 1 minus the cosine of two images' CLIP embeddings. It needs the `clip` extra."""

import os
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from ..common.files import StrPath
from ..common.text import Text
from ..geometry.arrays import Array, blocks

DEFAULT_MODEL = "openai/clip-vit-base-patch32"
_BATCH = 16


class ClipDistances(NamedTuple):
    values: list[float | None]
    """One for each pair."""
    reason: Text | None = None
    """Why they are None."""


def n_clip(pairs: Sequence[tuple[StrPath, StrPath]], model: str | None = None) -> ClipDistances:
    """`pairs` are image files, and `model` a name on the hub or a folder.

    A model is loaded once in a process, and a file is embedded once in a call.
    """
    if not pairs:
        return ClipDistances([])
    loaded = _load(model or DEFAULT_MODEL)
    if isinstance(loaded, Text):
        return ClipDistances([None] * len(pairs), loaded)
    paths = list(dict.fromkeys(os.fspath(path) for pair in pairs for path in pair))
    batches = [_embed(*loaded, paths[span]) for span in blocks(len(paths), _BATCH)]
    vectors = dict(zip(paths, np.concatenate(batches), strict=True))
    # For unit vectors this is 1 minus the cosine, and it can't round to below 0.
    apart = (vectors[os.fspath(one)] - vectors[os.fspath(other)] for one, other in pairs)
    return ClipDistances([round(float(each @ each) / 2, 10) for each in apart])


@cache
def _load(model: str) -> tuple[Any, Any] | Text:
    """The network and its processor, or why there are none. A failure isn't tried again."""
    if not all(map(find_spec, ("torch", "transformers", "PIL"))):
        return Text('N-CLIP needs the clip extra: pip install ".[clip]" in Scene Check\'s folder')
    if os.path.isabs(model) and not os.path.isdir(model):
        return _cannot_load(model, Text("there is no such folder"))
    try:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        network, loading = transformers.CLIPModel.from_pretrained(model, output_loading_info=True)
        processor = transformers.CLIPImageProcessor.from_pretrained(model)
    except Exception as error:  # the hub, the disk and torch each have their own
        return _cannot_load(model, (str(error).strip() or repr(error)).splitlines()[0][:300])
    if any(key.startswith("vis") for key in loading["missing_keys"]):  # they would be random
        return _cannot_load(model, Text("it lacks CLIP's weights for images"))
    return network.float().eval(), processor


def _cannot_load(model: str, reason: object) -> Text:
    return Text("Can't load the CLIP model {model}: {reason}", model=model, reason=reason)


def _embed(network: Any, processor: Any, paths: Sequence[str]) -> Array:
    import torch
    from PIL import Image

    images = []
    for path in paths:
        with Image.open(path) as image:
            is_deep_grey = image.mode.startswith("I")  # converting would clip its 16 bits to white
            plain = Image.fromarray(np.rint(np.asarray(image) / 257)) if is_deep_grey else image
            images.append(plain.convert("RGB"))
    pixels = processor(images=images, return_tensors="pt")["pixel_values"]
    with torch.inference_mode():
        pooled = network.vision_model(pixel_values=pixels).pooler_output
        vectors = np.array(network.visual_projection(pooled).tolist())
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
