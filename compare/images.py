"""Image files as (height, width, 3) bytes, top row first, through Blender's own codecs."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ..common.errors import SceneCheckError
from ..common.files import StrPath, write_bytes
from ..common.text import Text
from ..scene.formats import cannot_open
from .views import LARGEST_SIDE

_JPEG_START, _JPEG_END = b"\xff\xd8\xff", b"\xff\xd9"


def read_image(path: StrPath) -> NDArray[np.uint8]:
    """The values as stored: no colour management, and alpha dropped."""
    try:
        if _is_cut_jpeg(path):
            raise _no_image(path)
        loaded = bpy.data.images.load(os.path.abspath(path))
    except OSError as error:
        raise cannot_open(path, error.strerror) from None
    except RuntimeError:
        raise _no_image(path) from None
    with _borrowed(loaded) as image:
        image.colorspace_settings.is_data, image.alpha_mode = True, "CHANNEL_PACKED"
        width, height = image.size
        if not width:
            raise _no_image(path)
        if max(width, height) > LARGEST_SIDE:
            raise cannot_open(path, Text("it is over {n} pixels on a side", n=LARGEST_SIDE))
        values = np.empty(len(image.pixels), np.float32)
        image.pixels.foreach_get(values)
    rgb = values.reshape(height, width, -1)[::-1, :, :3]
    return np.rint(rgb.clip(0, 1) * 255).astype(np.uint8)


def write_image(path: StrPath, rgb: NDArray[np.uint8]) -> None:
    """As a PNG."""
    height, width, _ = rgb.shape
    values = np.ones((height, width, 4), np.float32)
    values[::-1, :, :3] = rgb / np.float32(255)
    made = bpy.data.images.new("Scene Check", width, height)
    with _borrowed(made) as image, tempfile.TemporaryDirectory() as folder:
        image.pixels.foreach_set(values.ravel())
        image.filepath_raw, image.file_format = os.path.join(folder, "image.png"), "PNG"
        image.save()
        write_bytes(path, Path(image.filepath_raw).read_bytes())


def _is_cut_jpeg(path: StrPath) -> bool:
    """Blender would fill in the rest with grey. It and its thumbnail each need an end mark."""
    with open(path, "rb") as file:
        return file.read(3) == _JPEG_START and (
            (rest := file.read()).count(_JPEG_END) <= rest.count(_JPEG_START)
        )


def _no_image(path: StrPath) -> SceneCheckError:
    return cannot_open(path, Text("it is not an image, or it is damaged"))


@contextmanager
def _borrowed(image: Any) -> Iterator[Any]:
    try:
        yield image
    finally:
        bpy.data.images.remove(image)
