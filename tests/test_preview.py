import bpy
import numpy as np
import pytest
from scenes import block

from scenecheck.compare.preview import SIZE, render_preview


def inventory():
    data = bpy.data
    kinds = data.scenes, data.objects, data.cameras, data.lights, data.worlds
    return [kind.keys() for kind in kinds], bpy.context.scene.render.engine


@pytest.mark.parametrize("size", [0.002, 500])
def test_a_scene_with_no_camera_or_light_is_shown_whole_and_left_as_it_was(tmp_path, size):
    block("Crate", (size,) * 3, (40 * size, 0, 0))
    before = inventory()
    render_preview(tmp_path / "preview.png")
    assert inventory() == before
    image = bpy.data.images.load(str(tmp_path / "preview.png"))
    grey = np.array(image.pixels[:])[::4].reshape(SIZE[::-1])
    lit = grey > grey[0, 0] + 0.1
    assert lit.mean() > 0.1 and lit.sum() == lit[1:-1, 1:-1].sum()
