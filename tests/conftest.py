import os
import tempfile

import pytest

# Before bpy loads: a factory reset would otherwise clear out the user's own extensions.
_USER_FOLDER = tempfile.TemporaryDirectory(prefix="scenecheck-tests-")
os.environ["BLENDER_USER_RESOURCES"] = _USER_FOLDER.name
os.environ["SCENECHECK_CACHE"] = os.path.join(_USER_FOLDER.name, "cache")

import bpy  # noqa: E402

import scenecheck  # noqa: E402


class RootIsAPlainFolder:
    """pytest would import the root as a package, which fails if its name holds a dash."""

    def pytest_collect_directory(self, path, parent):
        if path == parent.config.rootpath:
            return pytest.Dir.from_parent(parent, path=path)
        return None


def pytest_configure(config):
    config.pluginmanager.register(RootIsAPlainFolder())


@pytest.fixture(autouse=True)
def empty_scene():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


@pytest.fixture
def add_on(empty_scene):
    scenecheck.register()
    yield
    scenecheck.unregister()
