import os

import pytest
from driver import HEIGHT, WIDTH, open_window


@pytest.fixture
def window(tmp_path, request):
    """A real Blender window with the zip installed. It must end without a traceback.

    A test module may set the `SCREEN` that it wants.
    """
    program, archive = os.environ.get("SCENECHECK_BLENDER"), os.environ.get("SCENECHECK_ZIP")
    if not (program and archive):
        pytest.skip("set SCENECHECK_BLENDER to a Blender program and SCENECHECK_ZIP to the zip")
    size = getattr(request.module, "SCREEN", (WIDTH, HEIGHT))
    with open_window(program, tmp_path, size) as opened:
        opened.install(archive)
        yield opened
        assert "Traceback" not in opened.output, opened.output
