import os

import pytest
from driver import open_window


@pytest.fixture
def window(tmp_path):
    """A real Blender window with the zip installed. It must end without a traceback."""
    program, archive = os.environ.get("SCENECHECK_BLENDER"), os.environ.get("SCENECHECK_ZIP")
    if not (program and archive):
        pytest.skip("set SCENECHECK_BLENDER to a Blender program and SCENECHECK_ZIP to the zip")
    with open_window(program, tmp_path) as opened:
        opened.install(archive)
        yield opened
        assert "Traceback" not in opened.output, opened.output
