"""Fair views: nothing that a candidate does to its cameras or settings changes its renders."""

import ast
import json
import sys
from importlib.util import resolve_name
from pathlib import Path

import bpy
import numpy as np
import pytest
from goal_scenes import camera, inventory, room
from scenes import add, block

from scenecheck import SceneCheckError
from scenecheck.compare.images import read_image
from scenecheck.compare.rendering import read_views, render_views
from scenecheck.compare.sampling import sample_surfaces
from scenecheck.compare.views import Views


@pytest.fixture
def rendered(tmp_path):
    return lambda views: np.array(
        [read_image(path) for path in render_views(views, tmp_path / "#")]
    )


def spoil_cameras(scene):
    scene.camera.location.z, scene.camera.data.lens = 50, 5
    bpy.data.objects.remove(bpy.data.objects["Camera3"])
    scene.timeline_markers.new("Cut", frame=1).camera = camera("Other", (0, 1, 9))


def spoil_settings(scene):
    render, cycles, view = scene.render, scene.cycles, scene.view_settings
    render.engine, render.resolution_percentage, render.pixel_aspect_x = "BLENDER_WORKBENCH", 50, 2
    render.film_transparent = render.use_stamp = render.use_multiview = True
    render.use_border, render.use_crop_to_border, render.border_max_x = True, True, 0.5
    render.image_settings.file_format, render.dither_intensity = "JPEG", 0
    cycles.seed, cycles.samples, cycles.max_bounces, cycles.film_exposure = 9, 1, 0, 3
    view.view_transform, view.exposure, view.use_curve_mapping = "Raw", 2, True
    view.curve_mapping.white_level = 0.2, 0.2, 0.2
    scene.keyframe_insert("cycles.film_exposure")


def spoil_layers(scene):
    layer = bpy.context.view_layer
    layer.material_override = bpy.data.materials.new("Flat")
    layer.samples, layer.use_solid, layer.use = 1, False, False
    scene.view_layers.new("Second").use_solid = False


def spoil_output(scene):
    editor = scene.sequence_editor_create()
    strips = editor.strips if hasattr(editor, "strips") else editor.sequences
    strips.new_effect(
        "Cover", "COLOR", 1, 1, **{"length" if bpy.app.version[0] > 4 else "frame_end": 9}
    )
    if bpy.app.version[0] > 4:
        scene.compositing_node_group = bpy.data.node_groups.new("Blank", "CompositorNodeTree")
    else:
        scene.use_nodes = True
        scene.node_tree.links.clear()


@pytest.mark.parametrize("spoil", [spoil_cameras, spoil_settings, spoil_layers, spoil_output])
def test_the_candidate_s_cameras_and_settings_change_nothing(rendered, spoil):
    scene = room()
    views = Views.from_json(json.loads(json.dumps(read_views().to_json())))
    goal = rendered(views)
    assert goal.shape == (2, 24, 32, 3) and goal.std() > 10
    spoil(scene)
    before = inventory()
    assert (rendered(views) == goal).all()
    assert inventory() == before


@pytest.mark.parametrize("kind", ["PERSP", "ORTHO", "PANO"])
def test_a_view_is_what_blender_itself_renders_of_the_goal(rendered, tmp_path, kind):
    scene = room()
    data, view = scene.camera.data, scene.view_settings
    data.type, data.lens, data.shift_x, data.ortho_scale, data.clip_end = kind, 30, 0.1, 5, 6.5
    data.dof.use_dof, data.dof.aperture_fstop = True, 0.1
    data.dof.focus_object = bpy.data.objects["Lamp"]
    scene.camera.parent = add("Rig", None, (0, 0, 0.5))
    view.view_transform, view.look, view.use_curve_mapping = "Filmic", "High Contrast", True
    view.curve_mapping.curves[3].points.new(0.3, 0.6)
    view.curve_mapping.update()
    scene.cycles.seed, scene.cycles.filter_width = 5, 3
    scene.render.filepath = str(tmp_path / "own.png")
    bpy.ops.render.render(write_still=True)
    views = read_views()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    room()
    assert np.abs(rendered(views)[0].astype(int) - read_image(tmp_path / "own.png")).max() <= 1


def test_one_seed_serves_both_sides(rendered):
    scene = room()
    views = read_views()
    goal = rendered(views)
    scene.cycles.seed = 77
    assert (rendered(read_views()) != goal).any()
    assert (rendered(views) == goal).all()


def test_the_goal_s_frame_is_shown_and_an_unkeyed_move_survives(rendered):
    scene, crate = room(), bpy.data.objects["Crate"]
    for frame, x in (1, 0), (9, 1):
        crate.location.x = x
        crate.keyframe_insert("location", frame=frame)
    scene.frame_set(9)
    views = read_views()
    goal, points = rendered(views), sample_surfaces().points
    scene.frame_set(1)
    assert (sample_surfaces(views.frame).points == points).all()
    crate.location.x = -5
    assert (rendered(views) == goal).all()
    assert (scene.frame_current, crate.location.x) == (1, -5)


def test_an_excluded_collection_stays_out(rendered):
    scene = room()
    goal = rendered(views := read_views())
    scene.collection.children.link(spare := bpy.data.collections.new("Spare"))
    spare.objects.link(wall := block("Wall", (3, 3, 3)))
    scene.collection.objects.unlink(wall)
    assert (rendered(views) != goal).any()
    bpy.context.view_layer.layer_collection.children["Spare"].exclude = True
    assert (rendered(views) == goal).all()


def test_views_are_numbered_as_in_blendergym_or_else_from_the_active_camera():
    scene = room()
    scene.camera = camera("Wide", (1, 2, 3))
    scene.camera.hide_viewport = True
    assert [(v.file, v.camera) for v in read_views().views] == [
        ("render1.png", "Camera1"),
        ("render3.png", "Camera3"),
    ]
    for name in "Camera1", "Camera3":
        bpy.data.objects[name].name = f"Old{name}"
    views = read_views().views
    assert [view.camera for view in views] == ["Wide", "OldCamera1", "OldCamera3"]
    assert [row[3] for row in views[0].matrix] == [1, 2, 3, 1]
    assert scene.camera.hide_viewport


@pytest.mark.parametrize("name", [3, "3", "render3", "Render3.PNG", " camera3"])
def test_a_view_is_hidden_by_any_of_its_names(name):
    room()
    assert [view.hidden for view in read_views().hiding([name]).views] == [False, True]
    with pytest.raises(SceneCheckError, match=r"render1 \(Camera1\), render3"):
        read_views().hiding([2])


def test_options_replace_the_goal_s_quality():
    room()
    assert (read_views(7, 16).size, read_views(7, 16).samples) == ((16, 12), 7)
    assert read_views(resolution=(9, 40)).size == (9, 40)


def test_a_goal_with_no_camera_or_light_is_framed_and_lit_alike_for_both(rendered):
    block("Crate", at=(30, 0, 0))
    assert read_views().size == (512, 512)
    bpy.context.scene.render.resolution_percentage = 10
    assert read_views().size == (192, 108)
    views = read_views(2, (48, 48))
    views.settings["cycles"]["use_denoising"] = False
    goal = rendered(views)
    assert len(goal) == 3
    for grey in goal[..., 0].astype(int):
        crate = np.abs(grey - grey[0, 0]) > 10
        assert crate.mean() > 0.05 and crate.sum() == crate[1:-1, 1:-1].sum()
    lamp = add("Sun", bpy.data.lights.new("Sun", "SUN"))
    assert (rendered(views) == goal).all() and not lamp.hide_render
    bpy.context.scene.unit_settings.scale_length = 0.5
    bpy.data.objects["Crate"].location.x, bpy.data.objects["Crate"].scale = 60, (2, 2, 2)
    assert np.abs(rendered(views).astype(int) - goal).mean() < 0.1


def test_a_device_that_is_not_there_is_named(tmp_path):
    room()
    before, device = inventory(), "CUDA" if sys.platform == "darwin" else "METAL"
    with pytest.raises(SceneCheckError, match=f"no {device} device"):
        render_views(read_views(), tmp_path, device)
    assert inventory() == before


def test_rendering_and_sampling_need_only_what_blender_3_6_has():
    root, needed = Path(__file__).parents[1], set()
    modules = ["scenecheck.compare.rendering", "scenecheck.compare.sampling"]
    for module in modules:
        source = root.joinpath(*module.split(".")[1:]).with_suffix(".py").read_text("utf-8")
        for node in ast.walk(ast.parse(source, feature_version=(3, 10))):
            if isinstance(node, ast.ImportFrom) and node.level:
                name = resolve_name("." * node.level + node.module, module.rpartition(".")[0])
                modules += {name} - {*modules}
            elif isinstance(node, ast.ImportFrom | ast.Import):
                needed.add((getattr(node, "module", None) or node.names[0].name).split(".")[0])
    assert needed - sys.stdlib_module_names == {"bpy", "mathutils", "numpy", "_cycles"}
