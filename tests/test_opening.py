import codecs
import gzip
import random
import struct

import bpy  # isort: skip  (it must load before bmesh and mathutils)
import bmesh
import numpy as np
import pytest
import trimesh
import zstandard
from mathutils import Euler
from scenes import add, block, coat, cuboid, cylinder, inverted, joined, opened, sphere, torus
from scenes import unwelded as split

from scenecheck import SceneCheckError
from scenecheck.scene.opening import open_scene
from scenecheck.scene.welding import weld_seams

EXPORTERS = {
    "blend": lambda path: bpy.ops.wm.save_as_mainfile(filepath=path, compress=False),
    "glb": lambda path: bpy.ops.export_scene.gltf(filepath=path),
    "gltf": lambda path: bpy.ops.export_scene.gltf(filepath=path, export_format="GLTF_SEPARATE"),
    "obj": lambda path: bpy.ops.wm.obj_export(filepath=path),
    "stl": lambda path: bpy.ops.wm.stl_export(filepath=path),
    "ply": lambda path: bpy.ops.wm.ply_export(filepath=path, export_normals=True),
    "fbx": lambda path: bpy.ops.export_scene.fbx(filepath=path),
    **dict.fromkeys(
        ("usd", "usda", "usdc", "usdz"), lambda path: bpy.ops.wm.usd_export(filepath=path)
    ),
}
TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 1 4 3\n"


def saved(folder, ending):
    path = folder / f"scene.{ending}"
    EXPORTERS[ending](str(path))
    return path


def only_mesh():
    (obj,) = [obj for obj in bpy.context.scene.objects if obj.type == "MESH"]
    return obj


def facts():
    """By bmesh: vertices, non-manifold edges, volume."""
    bpy.context.view_layer.update()
    bm = bmesh.new()
    bm.from_mesh(only_mesh().data)
    bm.transform(only_mesh().matrix_world)
    volume = pytest.approx(bm.calc_volume(signed=True), rel=1e-4)
    return len(bm.verts), sum(not edge.is_manifold for edge in bm.edges), volume


def refusal(path):
    with pytest.raises(SceneCheckError) as error:
        open_scene(path)
    message = str(error.value)
    assert path.name in message and "\n" not in message and "Traceback" not in message
    return message


@pytest.mark.parametrize("ending", EXPORTERS)
def test_every_format_opens_closed_and_alone_in_any_letter_case(tmp_path, ending):
    block("Crate", (1, 2, 3))
    path = saved(tmp_path, ending).rename(tmp_path / f"木箱 1.{ending.upper()}")
    block("Left over")
    for _ in range(2):
        open_scene(path)
        assert facts() == (8, 0, 6)


@pytest.mark.parametrize("ending", EXPORTERS)
@pytest.mark.parametrize(
    "junk",
    [b"", b"<html>404 not found</html>\n" * 9, random.Random(1).randbytes(5000), bytes(5000)],
    ids=["empty", "text", "noise", "zeros"],
)
def test_junk_is_refused(tmp_path, ending, junk):
    path = tmp_path / f"junk.{ending}"
    path.write_bytes(junk)
    assert refusal(path).startswith("Can't open")


@pytest.mark.parametrize("ending", sorted(EXPORTERS.keys() - {"obj"}))
def test_a_file_cut_short_is_refused(tmp_path, ending):
    add("Ball", sphere())
    path = saved(tmp_path, ending)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert refusal(path).startswith("Can't open")


def test_what_is_no_scene_file_is_refused(tmp_path):
    assert "No such file" in refusal(tmp_path / "gone.blend")
    assert "not a file" in refusal(tmp_path)
    (tmp_path / "scene.max").write_text("x")
    assert ".glb" in refusal(tmp_path / "scene.max")


@pytest.mark.parametrize("ending", ["blend", "glb", "stl", "fbx", "usda"])
def test_an_empty_scene_is_not_junk(tmp_path, ending):
    open_scene(saved(tmp_path, ending))
    assert not [obj for obj in bpy.data.objects if obj.type == "MESH"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstandard.compress])
def test_a_file_that_is_too_new_names_its_version(tmp_path, pack):
    path = tmp_path / "future.blend"
    path.write_bytes(pack(b"BLENDER17-09v0903" + bytes(500)))
    assert "saved by Blender 9.3" in refusal(path)


def test_embedded_scripts_do_not_run(tmp_path, monkeypatch):
    script = bpy.data.texts.new("start.py")
    script.write(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    script.use_module = True
    monkeypatch.setattr(bpy.context.preferences.filepaths, "use_scripts_auto_execute", True)
    open_scene(saved(tmp_path, "blend"))
    assert "start.py" in bpy.data.texts and not (tmp_path / "ran").exists()


@pytest.mark.parametrize("ending", ["glb", "stl", "ply"])
@pytest.mark.parametrize(
    "shape",
    [
        joined(cuboid(), cuboid(centre=(1, 0, 0))),
        joined(cuboid(), cuboid(centre=(1, 1, 0))),
        joined(cuboid(), cuboid(centre=(1, 1, 1))),
        joined(cuboid(), cuboid((2, 1, 1), (0.5, 0, 0))),
        joined(cuboid(), inverted(cuboid((0.5, 0.5, 0.5)))),
        joined(cylinder(1, 1), cylinder(1, 1, (0, 0, 1))),
        opened(cuboid()),
        torus(),
    ],
    ids=["face", "edge", "corner", "overlap", "cavity", "drums", "hole", "torus"],
)
def test_shells_come_back_as_they_were_saved(tmp_path, ending, shape):
    add("Thing", shape)
    before = facts()
    open_scene(saved(tmp_path, ending))
    assert facts()[:2] == before[:2]


@pytest.mark.parametrize("seed", range(8))
def test_a_turned_heap_of_touching_cubes_welds_into_cubes(seed):
    rng = np.random.default_rng(seed)
    cells = np.argwhere(rng.random((4, 4, 4)) < 0.6)
    vertices, faces = split(joined(*(cuboid(centre=cell) for cell in cells)))
    turned = vertices @ np.array(Euler(rng.uniform(0, 6, 3)).to_matrix())
    shuffled = [faces[i] for i in rng.permutation(len(faces))]
    weld_seams(add("Heap", (turned + rng.normal(0, 1e-7, turned.shape), shuffled)).data)
    assert facts() == (8 * len(cells), 0, len(cells))


def test_a_flipped_face_is_welded_and_stays_flipped():
    weld_seams(add("Box", split(inverted(cuboid(), first=1))).data)
    assert facts() == (8, 0, 2 / 3)


def test_a_real_gap_stays_open():
    vertices, faces = split(cuboid())
    vertices[-4:, 2] += 1e-4
    weld_seams(add("Box", (vertices, faces)).data)
    assert facts()[:2] == (12, 8)


def test_a_seam_that_a_shape_key_parts_stays_open():
    obj = add("Box", split(cuboid()))
    obj.shape_key_add()
    for point in obj.shape_key_add(name="Lid up").data[-4:]:
        point.co.z += 1
    weld_seams(obj.data)
    assert facts()[:2] == (12, 8)


def test_gltf_keeps_materials_skin_and_shape_keys_and_gains_no_helper(tmp_path):
    bpy.ops.object.armature_add()
    rig = bpy.context.object
    obj = block("Body", parent=rig)
    coat(obj, "Skin"), coat(obj, "Hair")
    obj.data.polygons[5].material_index = 1
    obj.vertex_groups.new(name="Bone").add(range(8), 1, "REPLACE")
    obj.modifiers.new("Rig", "ARMATURE").object = rig
    obj.shape_key_add()
    obj.shape_key_add(name="Bump").data[7].co.z += 1
    open_scene(saved(tmp_path, "glb"))
    mesh = only_mesh().data
    assert facts() == (8, 0, 1) and len(bpy.data.objects) == 2
    assert [mesh.materials[face.material_index].name for face in mesh.polygons].count("Hair") == 2
    assert [vertex.groups[0].weight for vertex in mesh.vertices] == [1] * 8
    assert max(point.co.z for point in mesh.shape_keys.key_blocks["Bump"].data) == 1.5


def test_gltf_points_and_lines_are_left_alone(tmp_path):
    points = np.random.default_rng(0).random((6, 3))
    scene = trimesh.Scene([trimesh.PointCloud(points), trimesh.load_path(points.reshape(3, 2, 3))])
    scene.export(tmp_path / "wires.glb")
    open_scene(tmp_path / "wires.glb")
    assert sorted((len(m.vertices), len(m.edges)) for m in bpy.data.meshes) == [(6, 0), (6, 3)]


@pytest.mark.parametrize(
    "retype",
    [
        bytes,
        bytes.upper,
        lambda text: codecs.BOM_UTF8 + text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b".", b",").replace(b" ", b"\t"),
        lambda text: text.replace(b"solid", b"solid vertex test"),
    ],
)
def test_text_stl_as_programs_write_it(tmp_path, retype):
    path = tmp_path / "box.stl"
    path.write_bytes(retype(trimesh.creation.box((1, 2, 3)).export(file_type="stl_ascii").encode()))
    open_scene(path)
    assert facts() == (8, 0, 6)


def test_binary_stl_that_starts_with_solid_is_padded_and_has_a_collapsed_triangle(tmp_path):
    box = trimesh.creation.box()
    a, b, _ = box.triangles[0]
    facets = [struct.pack("<12fH", 0, 0, 0, *np.ravel(t), 0) for t in [*box.triangles, (a, a, b)]]
    path = tmp_path / "box.stl"
    path.write_bytes(b"solid box".ljust(80) + struct.pack("<I", 13) + b"".join(facets) + b"\0\0")
    open_scene(path)
    assert facts() == (8, 0, 1)


def test_obj_with_a_byte_order_mark_keeps_its_first_vertex_and_its_materials(tmp_path):
    (tmp_path / "t.mtl").write_text("newmtl Red\nKd 1 0 0\n")
    text = TETRAHEDRON.replace("f ", "mtllib t.mtl\r\nusemtl Red\nf ", 1)
    (tmp_path / "t.obj").write_text(text, encoding="utf-8-sig")
    open_scene(tmp_path / "t.obj")
    assert facts() == (4, 0, 1 / 6)
    assert bpy.data.materials["Red"].diffuse_color[:3] == (1, 0, 0)


def test_usd_in_centimetres_has_its_real_size(tmp_path):
    block("Crate", (100, 200, 300))
    path = saved(tmp_path, "usda")
    path.write_text(path.read_text().replace("metersPerUnit = 1", "metersPerUnit = 0.01"))
    open_scene(path)
    assert only_mesh().dimensions.z * bpy.context.scene.unit_settings.scale_length == pytest.approx(
        3
    )
    assert only_mesh().matrix_world.to_scale()[:] == pytest.approx((1, 1, 1))


def test_obj_with_only_comments_is_an_empty_scene(tmp_path):
    (tmp_path / "t.obj").write_text("# Blender\r\nmtllib t.mtl\r\n\r\n")
    open_scene(tmp_path / "t.obj")
    assert not bpy.data.objects


@pytest.mark.parametrize("encoding", ["ascii", "binary"])
def test_ply_that_lacks_its_last_face_is_not_a_mesh_with_a_hole(tmp_path, encoding):
    data = trimesh.creation.box().export(file_type="ply", encoding=encoding)
    (path := tmp_path / "box.ply").write_bytes(data)
    open_scene(path)
    assert facts() == (8, 0, 1)
    path.write_bytes(data[:-13] if encoding == "binary" else data.strip().rpartition(b"\n")[0])
    assert "cut short" in refusal(path)
