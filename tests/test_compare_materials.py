import json

import bpy
import pytest

from scenecheck.cli.main import main
from scenecheck.common.errors import SceneCheckError
from scenecheck.compare.images import read_image
from scenecheck.compare.materials import compare_materials
from scenecheck.compare.materials_studio import CONDITIONS, render_material, studio_views

VIEWS = studio_views().with_options(4, 32)


def material(name):
    made = bpy.data.materials.new(name)
    if made.node_tree is None:
        made.use_nodes = True
    return made, made.node_tree.nodes, made.node_tree.links.new


def tiles(name="Tiles", roughness=0.2, scale=4):
    made, nodes, link = material(name)
    shader, checker = nodes["Principled BSDF"], nodes.new("ShaderNodeTexChecker")
    uv = nodes.new("ShaderNodeUVMap")
    uv.uv_map = "Unwrapped"
    checker.inputs["Color1"].default_value = 0.7, 0.15, 0.05, 1
    checker.inputs["Scale"].default_value = scale
    shader.inputs["Roughness"].default_value = roughness
    link(uv.outputs[0], checker.inputs[0])
    link(checker.outputs[0], shader.inputs["Base Color"])
    return made


def photograph(path):
    """A material that only glows with this picture, pinned to the screen."""
    made, nodes, link = material("Photograph")
    image, glow = nodes.new("ShaderNodeTexImage"), nodes.new("ShaderNodeEmission")
    image.image, image.interpolation = bpy.data.images.load(str(path)), "Closest"
    link(nodes.new("ShaderNodeTexCoord").outputs["Window"], image.inputs[0])
    link(image.outputs[0], glow.inputs[0])
    link(glow.outputs[0], nodes["Material Output"].inputs[0])
    return made


@pytest.fixture
def save(tmp_path):
    def saved(name, *on_cubes, floor=None):
        for each in (*on_cubes, *filter(None, [floor])):
            mesh = bpy.ops.mesh
            (mesh.primitive_plane_add if each == floor else mesh.primitive_cube_add)()
            bpy.context.object.data.uv_layers[0].name = "Unwrapped"
            bpy.context.object.data.materials.append(each)
        path = str(tmp_path / f"{name}.blend")
        bpy.ops.wm.save_as_mainfile(filepath=path)
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        return path

    return saved


def losses(candidate, goal, folder, name=None):
    found = compare_materials(candidate, goal, name, VIEWS, folder)
    return {view.name: view.pl for view in found.views}


def test_the_same_material_gives_zero_whatever_its_name_and_scene(save, tmp_path):
    goal = save("goal", tiles(), floor=material("Floor")[0])
    bpy.context.scene.view_settings.exposure = 3
    bpy.context.scene.unit_settings.scale_length = 0.01
    candidate = save("candidate", tiles("Mine"))
    assert losses(candidate, goal, tmp_path) == dict.fromkeys(CONDITIONS, 0)
    pictures = {read_image(path).tobytes() for path in (tmp_path / "made").iterdir()}
    assert len(pictures) == 9


def test_a_flat_picture_of_the_goal_matches_in_one_view_and_is_caught(save, tmp_path):
    goal = save("goal", tiles())
    bpy.ops.wm.open_mainfile(filepath=goal)
    blocks = set(bpy.data.user_map())
    seen, *_ = render_material(bpy.data.materials["Tiles"], VIEWS, tmp_path)
    assert set(bpy.data.user_map()) == blocks
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    found = losses(save("candidate", photograph(seen)), goal, tmp_path)
    assert found.pop("plane_soft") < 0.001
    assert min(found.values()) > 0.003


@pytest.mark.parametrize(
    ("name", "message"),
    [
        (None, 'goal.blend has several materials; name one of "Oak", "Tiles"'),
        ("Glass", 'goal.blend has no material "Glass"; it has "Oak", "Tiles"'),
        ("oak", "empty.blend has no material"),
    ],
)
def test_an_unclear_choice_is_refused(save, tmp_path, name, message):
    goal = save("goal", tiles(), tiles("Oak"))
    with pytest.raises(SceneCheckError, match=message):
        losses(save("empty"), goal, tmp_path, name)


def test_the_command_reports_each_condition_with_pictures(save, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("BLENDER_USER_RESOURCES", str(tmp_path))
    goal = save("goal", tiles(), tiles("Oak"))
    candidate = save("candidate", tiles(scale=6), tiles("Oak"))
    options = f"--samples 2 --resolution 24 --out {tmp_path} --json {tmp_path}/found.json"
    options += f" --clip-model {tmp_path}/none --material tiles"
    assert main(["compare", candidate, goal, *options.split()]) == 0
    found = json.loads((tmp_path / "found.json").read_text())
    assert [view["name"] for view in found["views"] if view["pl"] > 0.001] == list(CONDITIONS)
    assert found["settings"]["material"] == "Tiles"
    assert read_image(tmp_path / "difference/curved_side.png").shape == (24, 24, 3)
    assert 'Material "Tiles" against the goal\'s "Tiles"' in capsys.readouterr().out
