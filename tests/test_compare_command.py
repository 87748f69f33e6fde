import json
import sys
from contextlib import redirect_stdout
from pathlib import Path

import bpy
import pytest
from goal_scenes import room, save
from PIL import Image

from scenecheck.cli.main import main
from scenecheck.compare import goals


@pytest.fixture
def compare(tmp_path, monkeypatch, capfd):
    """Gives the exit code, what was printed, and the JSON."""
    monkeypatch.chdir(tmp_path)

    def call(line):
        capfd.readouterr()
        result = Path("result.json")
        result.unlink(missing_ok=True)
        options = ["--json", str(result), "--clip-model", str(tmp_path / "no-model")]
        with redirect_stdout(sys.__stdout__):
            code = main(["compare", *line.split(), *options])
        return (
            code,
            "".join(capfd.readouterr()),
            result.exists() and json.loads(result.read_bytes()),
        )

    return call


def grey(path, value, size=(8, 8)):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size, (value,) * 3).save(path)


@pytest.fixture
def scenes(tmp_path):
    room()
    save(tmp_path / "goal.blend")
    bpy.data.objects["Crate"].location.x = 1
    save(tmp_path / "moved.blend")


def test_two_scenes(compare, scenes):
    code, _, same = compare("goal.blend goal.blend")
    assert (code, same["pl"], same["cd"], same["hidden"]) == (0, 0, 0, None)
    assert same["n_clip"] is None and "clip" in same["reasons"]["n_clip"].lower()
    code, printed, found = compare("moved.blend goal.blend --hidden Camera3 --out pictures")
    (shown,), (hidden,) = found["views"], found["hidden"]["views"]
    assert found["pl"] == shown["pl"] > 0 and found["hidden"]["pl"] == hidden["pl"] != shown["pl"]
    assert found["all_views"]["pl"] == pytest.approx((shown["pl"] + hidden["pl"]) / 2)
    assert [(each["object"], each["cd"] > 0) for each in found["objects"]] == [
        ("Crate", True),
        ("Floor", False),
    ]
    assert "render3 (hidden)" in printed and "Crate" in printed and "20,000 points" in printed
    assert len(list(Path("pictures").glob("*/render[13].png"))) == 6
    assert compare("pictures/current pictures/goal --hidden 3")[2]["pl"] == found["pl"]
    assert compare("moved.blend pictures/goal --hidden 3")[2]["pl"] == found["pl"]


def test_an_export_that_holds_no_light_is_lit_as_its_goal_is(compare, tmp_path):
    room()
    save(tmp_path / "goal.blend")
    bpy.ops.wm.obj_export(filepath=str(tmp_path / "same.obj"), export_materials=False)
    bpy.data.objects.remove(bpy.data.objects["Lamp"])
    save(tmp_path / "dark.blend")
    _, printed, found = compare("same.obj goal.blend")
    assert found["pl"] < 1e-4 and found["cd"] < 1e-9 and "standard light" in printed
    found = compare("dark.blend goal.blend")[2]
    assert found["pl"] > 0.01 and not found["settings"]["standard_light"]


def test_the_goal_is_rendered_again_only_when_something_in_it_changes(compare, monkeypatch):
    room()
    grey("sky.png", 10)
    sky = bpy.data.images.load(str(Path("sky.png").absolute()))
    sky.use_fake_user = True
    save(Path("goal.blend").absolute())
    folders, render_each = [], goals.render_each
    monkeypatch.setattr(goals, "render_each", lambda *a: folders.append(a[1]) or render_each(*a))

    def renders(options=""):
        before = len(folders)
        assert compare(f"goal.blend goal.blend {options}")[2]["pl"] == 0
        return len(folders) > before

    assert renders() and not renders() and not renders("--hidden 1")
    grey("sky.png", 20)
    assert renders()
    (folders[-1] / "render3.png").unlink()
    assert renders() and renders("--samples 1") and renders("--resolution 8x9")
    bpy.data.objects["Lamp"].data.energy = 50
    save(Path("goal.blend").absolute())
    assert renders() and not renders()


def test_a_cache_that_is_full_or_can_t_be_written_stops_nothing(compare, scenes, monkeypatch):
    monkeypatch.setenv(goals.CACHE_VARIABLE, "goal.blend")
    assert compare("goal.blend goal.blend")[2]["pl"] == 0
    monkeypatch.setenv(goals.CACHE_VARIABLE, "cache")
    monkeypatch.setattr(goals, "CACHE_BYTES", 1)
    assert compare("goal.blend goal.blend")[0] == compare("goal.blend moved.blend")[0] == 0
    assert len(list(Path("cache").glob("*/*"))) == 1


def test_two_images(compare):
    grey("black.png", 0)
    grey("grey.BMP", 128)
    code, _, found = compare("black.png grey.BMP --out out")
    assert (code, found["cd"], found["pl"]) == (0, None, pytest.approx(0.2519647))
    assert Image.open("out/difference/grey.png").getpixel((0, 0))[:3] == (128, 128, 128)


def test_a_view_missing_on_one_side_is_named_and_improves_no_mean(compare):
    for path in "a/render1.png", "a/._render1.png", "b/Render1.PNG", "b/render2.png":
        grey(path, 0)
    code, printed, found = compare("a b")
    assert (code, found["pl"]) == (1, None) and "no picture for render2" in printed
    assert [view["missing_from"] for view in found["views"]] == [None, "candidate"]
    code, printed, found = compare("b a")
    assert (code, found["pl"]) == (1, 0) and "missing from the goal" in printed


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a.png wide.png", "a.png is 8 × 8 and wide.png is 16 × 8"),
        ("a.png junk.png", "not an image"),
        ("cut.jpg whole.jpg", "cut.jpg: it is not an image, or it is damaged"),
        ("whole.jpg cut.jpg", "cut.jpg: it is not an image, or it is damaged"),
        ("a.png nowhere.png", "no such file"),
        ("a.png out/goal", "two images or two folders"),
        ("out out", "no image in out"),
        ("a.png a.png --resolution 8", "never resized"),
        ("a.png a.png --resolution 8x", "expected 4 to 8192"),
        ("a.png a.png --hidden 7", 'no view "7"'),
        ("out/goal out/goal --out out", "would write over"),
        ("junk.blend junk.blend", "not a .blend file"),
    ],
)
def test_bad_input_names_its_cause(compare, line, cause):
    grey("a.png", 0)
    grey("out/goal/a.png", 0)
    grey("wide.png", 0, (16, 8))
    grey("whole.jpg", 9)
    Path("cut.jpg").write_bytes(Path("whole.jpg").read_bytes()[:-4])
    for name in "junk.png", "junk.blend":
        Path(name).write_text("junk")
    code, printed, found = compare(line)
    assert (code, found) == (2, False) and cause in printed
