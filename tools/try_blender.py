"""Loads Blender once, and says what is missing if it can't."""

import sys

from scenecheck import SceneCheckError
from scenecheck.cli.session import blender_session

try:
    with blender_session():
        pass
except SceneCheckError as error:
    sys.exit(str(error))
