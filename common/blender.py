"""Loading Blender as a Python module."""

import os
import sys
from importlib import import_module

from .errors import SceneCheckError

DEBIAN_LIBRARIES = (
    "libgl1 libgomp1 libsm6 libx11-6 libxext6 libxfixes3 libxi6 libxkbcommon0 libxrender1 libxt6"
    " libxxf86vm1"
)


def use_user_folder(folder: str) -> None:
    """A factory reset would otherwise clear out the user's own extensions."""
    os.environ["BLENDER_USER_RESOURCES"] = folder


def load_blender(user_folder: str) -> None:
    use_user_folder(user_folder)
    try:
        import_module("bpy")
    except ModuleNotFoundError as error:
        raise SceneCheckError(
            f"Blender can't load: {error}. Run `pip install bpy` on Python 3.11 or 3.13"
        ) from None
    except ImportError as error:
        advice = f". On Debian or Ubuntu, run: apt-get install {DEBIAN_LIBRARIES}"
        raise SceneCheckError(
            f"Blender can't load: {error}{advice if sys.platform == 'linux' else ''}"
        ) from None
