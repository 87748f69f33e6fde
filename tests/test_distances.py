import bpy
import numpy as np
import pytest
from PIL import Image
from scenes import add, block, plane, sphere
from scipy.spatial import KDTree

from scenecheck import SceneCheckError
from scenecheck.compare.distances import chamfer, object_distances, photometric_loss
from scenecheck.compare.images import read_image, write_image
from scenecheck.compare.nearest import nearest_squared
from scenecheck.compare.sampling import sample_surfaces
from scenecheck.compare.surfaces import SAMPLES, Surfaces


def noise(seed, shape=(9, 13, 4)):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def test_photometric_loss_has_its_known_values():
    black = np.zeros((5, 5, 3), np.uint8)
    assert [photometric_loss(black, black + grey) for grey in (0, 255)] == [0, 1]
    assert photometric_loss(black + 128, black) == pytest.approx(0.2519647, abs=1e-7)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "LA", "P", "1"])
def test_photometric_loss_of_files_equals_a_sum_over_pillow_s_pixels(tmp_path, mode):
    paths = [tmp_path / "a.png", tmp_path / "b #1.PNG"]
    for seed, path in enumerate(paths):
        Image.fromarray(noise(seed)).convert(mode).save(path)
    a, b = (Image.open(path).convert("RGBA").convert("RGB").tobytes() for path in paths)
    expected = sum((x / 255 - y / 255) ** 2 for x, y in zip(a, b, strict=True)) / len(a)
    assert photometric_loss(*map(read_image, paths)) == pytest.approx(expected, rel=1e-12)


def test_sixteen_bits_are_not_linearised(tmp_path):
    grey = noise(0)[..., 0]
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    assert (read_image(tmp_path / "deep.png") == grey[..., None]).all()


def test_a_written_image_holds_the_same_bytes(tmp_path):
    write_image(tmp_path / "a.png", rgb := noise(0)[..., :3])
    assert (np.array(Image.open(tmp_path / "a.png").convert("RGB")) == rgb).all()
    assert not bpy.data.images


def test_different_sizes_are_refused_with_both_named():
    with pytest.raises(SceneCheckError, match="a.png is 13 × 9 and b.png is 9 × 13"):
        photometric_loss(noise(0), noise(0, (13, 9, 3)), ("a.png", "b.png"))


@pytest.mark.parametrize("sizes", [(1, 1), (1, 70), (33, 32), (65, 1000), (3000, 2049)])
@pytest.mark.parametrize("kind", ["cloud", "flat", "far", "repeated"])
def test_nearest_points_agree_with_scipy(sizes, kind):
    random = np.random.default_rng(sum(sizes))
    a, b = (random.normal(size=(n, 3)) * (1, 1, kind != "flat") for n in sizes)
    a, b = (a.round(), b.round()) if kind == "repeated" else (a + 1e4 * (kind == "far"), b)
    there, back = KDTree(b).query(a)[0] ** 2, KDTree(a).query(b)[0] ** 2
    assert nearest_squared(a, b) == pytest.approx(there, rel=1e-9)
    assert chamfer(a, b) == pytest.approx(there.mean() + back.mean(), rel=1e-9)


def test_parallel_planes_are_twice_their_gap_squared_apart_in_metres():
    bpy.context.scene.unit_settings.scale_length = 0.01
    sheet = add("Sheet", plane(100))
    low = sample_surfaces()
    sheet.location.z = 25
    assert low.points.shape == (SAMPLES, 3)
    assert chamfer(low.points, sample_surfaces().points) == pytest.approx(2 * 0.25**2)


def test_concentric_spheres_are_twice_their_gap_squared_apart():
    ball = add("Ball", sphere(1, detail=5))
    small = sample_surfaces(count=4000).points
    ball.scale = 2, 2, 2
    assert chamfer(small, sample_surfaces(count=4000).points) == pytest.approx(2, rel=0.01)


def test_points_are_spread_by_area_in_world_space():
    slab = block("Slab")
    slab.scale, slab.location = (4, 2, 0.01), (0, 0, 0)
    add("Fine", sphere(0.5, (0, 0, 9), detail=5))
    points = sample_surfaces().points
    on_slab = points[points[:, 2] < 5]
    assert len(on_slab) / SAMPLES == pytest.approx(16.12 / (16.12 + np.pi), abs=0.001)
    on_top = on_slab[np.isclose(on_slab[:, 2], 0.005)]
    assert len(on_top) / len(on_slab) == pytest.approx(8 / 16.12, abs=0.002)
    counts = np.histogram2d(*on_top[:, :2].T, bins=4)[0]
    assert counts.std() / counts.mean() < 0.05


def test_instances_text_and_render_levels_count_and_what_does_not_render_does_not():
    kit = bpy.data.collections.new("Kit")
    kit.objects.link(part := block("Part"))
    bpy.context.scene.collection.objects.unlink(part)
    copy = add("Copy", None, (10, 0, 0))
    copy.instance_type, copy.instance_collection = "COLLECTION", kit
    add("Sign", bpy.data.curves.new("Sign", "FONT")).data.body = "Hi"
    block("Cutter").hide_render = True
    smooth = block("Smooth")
    smooth.hide_viewport = True
    levels = smooth.modifiers.new("Smooth", "SUBSURF")
    levels.levels = 0
    objects = sample_surfaces().objects
    assert list(objects) == ["Copy", "Sign", "Smooth"]
    assert objects["Copy"].mean(axis=0) == pytest.approx((10, 0, 0), abs=0.02)
    assert np.linalg.norm(objects["Smooth"], axis=1).max() < 0.5
    assert smooth.hide_viewport and levels.levels == 0


def test_empty_and_broken_objects_give_no_points():
    assert chamfer(sample_surfaces().points, np.empty((0, 3))) == 0
    block("Flat").scale = 0, 0, 0
    add("Nothing", ([], []))
    block("Torn").data.vertices[0].co.x = float("nan")
    found = sample_surfaces()
    assert list(found.objects) == ["Torn"] and np.isfinite(found.points).all()
    assert chamfer(found.points, np.empty((0, 3))) is None


def test_each_object_answers_only_for_itself(tmp_path):
    names = "Floor", "Cup", "Chair", "Chair.001", "Vase", "Bowl"
    objects = {name: block(name, at=(3 * i, 0, 0)) for i, name in enumerate(names)}
    sample_surfaces().save(tmp_path / "goal.npz")
    goal = Surfaces.load(tmp_path / "goal.npz")
    assert chamfer(sample_surfaces().points, goal.points) == 0
    objects["Cup"].scale *= 3
    objects["Chair"].location.x, objects["Chair.001"].location.x = 9, 6
    objects["Vase"].name, objects["Vase"].location.z = "Urn", 0.1
    bpy.data.objects.remove(objects["Bowl"])
    found = object_distances(sample_surfaces(), goal)
    assert [(each.object, each.goal) for each in found if each.cd] == [
        (None, "Bowl"),
        ("Cup", "Cup"),
        ("Urn", "Vase"),
    ]
    assert len(found) == len(names)
