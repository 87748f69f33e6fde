from pathlib import Path

import bpy
import pytest
from scenes import (
    add,
    block,
    coat,
    collection,
    evaluate,
    instancer,
    labels,
    lamp,
    of_check,
    only,
    scatter,
)

from scenecheck.scene.needs import Disk
from scenecheck.scene.shading import Shading


def missing():
    return [finding.message for finding in of_check(evaluate(), "dependency")]


def image_at(path, source="FILE"):
    image = bpy.data.images.new("Picture", 1, 1)
    image.source, image.filepath_raw = source, str(path)
    return image


def show(tree, image, target="Principled BSDF", kind="ShaderNodeTexImage"):
    node = tree.nodes.new(kind)
    node.image = image
    tree.links.new(node.outputs[0], tree.nodes[target].inputs[0])
    return node


def textured(image, name="Cube"):
    return show(coat(block(name), "Wood").node_tree, image)


def save(path):
    path.parent.mkdir(exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(path), relative_remap=False)
    return path


def link(path, kind, name):
    with bpy.data.libraries.load(str(path), link=True, relative=True) as (_, loaded):
        setattr(loaded, kind, [name])
    return getattr(loaded, kind)[0]


def start(path):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return save(path)


def test_windows_paths(tmp_path):
    save(tmp_path / "scene.blend")
    (tmp_path / "maps").mkdir()
    (tmp_path / "maps" / "wood.png").touch()
    node = textured(image_at("//maps\\wood.png"))
    assert not missing()
    node.image.filepath_raw = "C:\\nowhere\\wood.png"
    assert missing() == ["Cube needs the image wood.png, which is missing"]


def test_what_does_not_render_needs_nothing(tmp_path):
    textured(image_at(tmp_path / "a.png")).mute = True
    show(coat(bpy.data.objects["Cube"], "Idle").node_tree, image_at(tmp_path / "b.png"))
    show(coat(block("Other"), "Drawn").node_tree, bpy.data.images.new("Generated", 1, 1))
    assert not missing()


def test_a_sequence_needs_the_current_frame(tmp_path):
    (tmp_path / "v2_0003.png").touch()
    user = textured(image_at(tmp_path / "v2_0001.png", "SEQUENCE")).image_user
    user.frame_duration, user.frame_offset = 10, 2
    assert not missing()
    bpy.context.scene.frame_set(50)
    assert "v2_0012.png" in missing()[0]


def test_the_world_fails_the_task(tmp_path):
    block("Cube")
    world = bpy.context.scene.world = bpy.data.worlds.new("Sky")
    world.use_nodes = True
    show(world.node_tree, image_at(tmp_path / "sky.hdr"), "Background", "ShaderNodeTexEnvironment")
    assert labels(evaluate({"name": "Cube"})) == ["Scene:dependency"]


def test_modifiers(tmp_path):
    cube = block("Cube")
    texture = bpy.data.textures.new("Bumps", "IMAGE")
    texture.image = image_at(tmp_path / "bumps.png")
    cube.modifiers.new("Bumps", "DISPLACE").texture = texture
    cube.modifiers.new("Motion", "MESH_CACHE").filepath = str(tmp_path / "motion.mdd")
    points = cube.modifiers.new("Cloth", "CLOTH").point_cache
    points.name, points.use_external, points.filepath = "drape", True, str(tmp_path)
    assert missing() == ["Cube needs 3 missing files: bumps.png, motion.mdd, drape"]
    (tmp_path / "drape_000009_00.bphys").touch()
    cube.modifiers["Bumps"].show_render = False
    assert missing() == ["Cube needs the cache motion.mdd, which is missing"]


@pytest.mark.parametrize("in_modifier", [False, True])
def test_geometry_nodes(tmp_path, in_modifier):
    modifier = scatter("Field", block("Stone"), [(0, 0, 0)]).modifiers[0]
    tree, image = modifier.node_group, image_at(tmp_path / "mask.png")
    node = tree.nodes.new("GeometryNodeImageTexture")
    if in_modifier:
        key = tree.interface.new_socket("Mask", socket_type="NodeSocketImage").identifier
        tree.links.new(tree.nodes["Group Input"].outputs["Mask"], node.inputs["Image"])
        if hasattr(modifier, "properties"):
            getattr(modifier.properties.inputs, key).value = image
        else:
            modifier[key] = image
    else:
        node.inputs["Image"].default_value = image
    assert not missing()
    tree.links.new(node.outputs[0], tree.nodes["Instance on Points"].inputs["Rotation"])
    assert missing() == ["Field needs the image mask.png, which is missing"]


def test_an_ies_file_in_an_instance(tmp_path):
    asset = collection("Asset", linked=False)
    light = lamp("Bulb", into=asset).data
    light.use_nodes = True
    node = light.node_tree.nodes.new("ShaderNodeTexIES")
    node.mode, node.filepath = "EXTERNAL", str(tmp_path / "beam.ies")
    light.node_tree.links.new(node.outputs[0], light.node_tree.nodes["Emission"].inputs[1])
    instancer("Pendant", asset)
    assert missing() == ["Pendant needs the file beam.ies, which is missing"]


def test_only_the_font_styles_in_use(tmp_path):
    text = add("Sign", bpy.data.curves.new("Sign", "FONT")).data
    text.body = "Hi"
    fonts = Path(bpy.utils.system_resource("DATAFILES", path="fonts"))
    text.font_bold = bpy.data.fonts.load(str(next(fonts.glob("Inter*"))))
    text.font_bold.filepath = str(tmp_path / "bold.ttf")
    assert not missing()
    text.body_format[1].use_bold = True
    assert missing() == ["Sign needs the font bold.ttf, which is missing"]


def test_a_volume_sequence(tmp_path):
    volume = add("Smoke", bpy.data.volumes.new("Smoke")).data
    volume.filepath, volume.is_sequence = str(tmp_path / "smoke_001.vdb"), True
    volume.frame_duration = 4
    for mode in "EXTEND", "REPEAT", "PING_PONG":
        volume.sequence_mode = mode
        for frame in 1, 4, 6, 11:
            bpy.context.scene.frame_set(frame)
            blenders = volume.evaluated_get(bpy.context.evaluated_depsgraph_get()).grids.frame
            assert f"smoke_{blenders:03}.vdb" in missing()[0]


def test_a_crowd_shares_a_finding_but_listed_entries_fail(tmp_path):
    textured(image_at(tmp_path / "wood.png"))
    for index in range(30):
        add(f"Plank.{index:03}", bpy.data.meshes["Cube"], at=(2 + 2 * index, 0, 0))
    assert len(only(evaluate(), "dependency").targets) == 31
    report = evaluate({"name": "Cube"}, {"name": "Plank.007"})
    assert labels(report) == ["Cube:dependency", "Plank.007:dependency"]
    assert len(of_check(report, "dependency")) == 3


@pytest.mark.parametrize("kind", ["objects", "meshes", "materials", "collections", "node_groups"])
def test_a_missing_library(tmp_path, kind):
    coat(block("Thing", into=collection("Thing")), "Thing")
    scatter("Thing2", block("Stone"), [(0, 0, 0)]).modifiers[0].node_group.name = "Thing"
    library = save(tmp_path / "lib.blend")
    scene = start(tmp_path / "scene.blend")
    linked = link(library, kind, "Thing")
    if kind == "objects":
        bpy.context.scene.collection.objects.link(linked)
    elif kind == "meshes":
        add("Thing", linked)
    elif kind == "materials":
        block("Thing").data.materials.append(linked)
    elif kind == "collections":
        instancer("Thing", linked)
    else:
        add("Thing", ([(0, 0, 0)], [])).modifiers.new("Nodes", "NODES").node_group = linked
    assert not missing()
    save(scene)
    library.unlink()
    bpy.ops.wm.revert_mainfile()
    report = evaluate({"name": "Thing", "materials": "Thing", "dimensions": [1, 1, 1]})
    assert [f.message for f in report.findings] == [
        "Thing needs the library lib.blend, which is missing"
    ]


def test_an_indirect_library(tmp_path):
    textured(image_at("//wood.png"))
    inner = save(tmp_path / "a" / "inner.blend")
    (tmp_path / "a" / "wood.png").touch()
    outer = start(tmp_path / "a" / "outer.blend")
    slots = block("Crate", into=collection("Asset")).data.materials
    slots.append(link(inner, "materials", "Wood"))
    save(outer)
    scene = start(tmp_path / "scene.blend")
    instancer("Prop", link(outer, "collections", "Asset"))
    assert not missing()
    save(scene)
    bpy.ops.wm.revert_mainfile()
    assert not missing()
    inner.unlink()
    bpy.ops.wm.revert_mainfile()
    assert missing() == ["Prop needs the library inner.blend, which is missing"]


def test_a_packed_image_needs_no_file(tmp_path):
    image = image_at(tmp_path / "wood.png")
    textured(image)
    assert missing()
    image.pack(data=b"pixels", data_len=6)
    assert not missing()


@pytest.mark.parametrize(
    ("token", "first", "second"), [("<UDIM>", 1001, 1012), ("<UVTILE>", "u1_v1", "u2_v2")]
)
def test_each_tile(tmp_path, token, first, second):
    image = bpy.data.images.new("Skin", 1, 1)
    image.save(filepath=str(tmp_path / f"skin.{first}.png"))
    image = bpy.data.images.load(str(tmp_path / f"skin.{first}.png"))
    image.source, image.filepath_raw = "TILED", str(tmp_path / f"skin.{token}.png")
    image.tiles.new(1012)
    textured(image)
    assert missing() == [f"Cube needs the image skin.{second}.png, which is missing"]


@pytest.mark.skipif(not bpy.app.build_options.alembic, reason="built without Alembic")
def test_an_alembic_cache(tmp_path):
    path = tmp_path / "motion.abc"
    cube = block("Cube")
    bpy.ops.wm.alembic_export(filepath=str(path), start=1, end=1)
    bpy.ops.cachefile.open(filepath=str(path))
    cube.modifiers.new("Cache", "MESH_SEQUENCE_CACHE").cache_file = bpy.data.cache_files[0]
    assert not missing()
    bpy.data.cache_files[0].filepath = str(tmp_path / "gone.abc")
    assert missing() == ["Cube needs the cache gone.abc, which is missing"]


def test_a_reference_image_is_not_needed(tmp_path):
    block("Cube")
    reference = add("Blueprint")
    reference.empty_display_type, reference.data = "IMAGE", image_at(tmp_path / "front.png")
    assert missing() == []


def test_cloth_baked_to_disk(tmp_path):
    cache = block("Cube").modifiers.new("Cloth", "CLOTH").point_cache
    save(tmp_path / "scene.blend")
    cache.frame_end, cache.use_disk_cache = 2, True
    assert missing() == []
    bpy.ops.ptcache.bake_all()
    assert missing() == []
    (tmp_path / "blendcache_scene").rename(tmp_path / "elsewhere")
    assert missing() == ["Cube needs the baked simulation in blendcache_scene, which is missing"]


def test_a_baked_fluid(tmp_path):
    # Outside any scene, since the bpy wheel aborts when it frees a fluid solver that has run.
    obj = block("Cube", into=collection("Aside", linked=False))
    modifier = obj.modifiers.new("Fluid", "FLUID")
    modifier.fluid_type = "DOMAIN"
    domain = modifier.domain_settings
    domain.cache_type, domain.cache_directory = "ALL", str(tmp_path)
    assert not Shading(bpy.context.scene).dependencies.of_object(obj)
    domain.has_cache_baked_data = True
    (need,) = Shading(bpy.context.scene).dependencies.of_object(obj)
    assert not Disk().has(need)
    (tmp_path / "data").mkdir(exist_ok=True)
    (tmp_path / "data" / "fluid_data_0001.vdb").touch()
    assert Disk().has(need)
