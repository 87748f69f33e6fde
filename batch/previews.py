"""Pictures small enough to embed in one page, however many there are."""

import io
from base64 import b64encode
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import sqrt
from pathlib import Path

PAGE_BYTES = 16 * 2**20
PICTURE_BYTES = 200_000
LONGEST_EDGE = 640
BYTES_PER_PIXEL = 0.1  # a render as WebP, generously


def embedded(paths: Collection[Path]) -> dict[Path, str]:
    """A data URL for each path that holds a picture."""
    if not paths:
        return {}
    allowance = min(PICTURE_BYTES, PAGE_BYTES // len(paths))
    with ThreadPoolExecutor(4) as pool:
        urls = pool.map(partial(_data_url, allowance=allowance), paths)
        return {path: url for path, url in zip(paths, urls, strict=True) if url}


def _data_url(path: Path, allowance: int) -> str | None:
    from PIL import Image

    try:
        if not path.is_file():
            return None
        with Image.open(path, formats=("PNG", "JPEG", "WEBP")) as picture:
            if path.stat().st_size <= allowance:
                kind, data = Image.MIME[picture.format or ""], path.read_bytes()
            else:
                edge = min(LONGEST_EDGE, round(sqrt(allowance / BYTES_PER_PIXEL)))
                picture.thumbnail((edge, edge), Image.Resampling.BOX)
                smaller = io.BytesIO()
                picture.save(smaller, "WEBP", quality=70, method=0)
                kind, data = "image/webp", smaller.getvalue()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    return f"data:{kind};base64,{b64encode(data).decode()}"
