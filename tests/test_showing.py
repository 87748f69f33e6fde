import json

import bpy  # isort: skip  (it must load before bmesh)
import bmesh
import numpy as np
import pytest
from scenes import (
    add,
    block,
    collection,
    cuboid,
    instancer,
    inverted,
    joined,
    opened,
    scatter,
    sphere,
)

from scenecheck.operators import state
from scenecheck.operators.showing import gallery

pytestmark = pytest.mark.usefixtures("add_on")


def current():
    return state.state_of(bpy.context.scene)


def pick(check, *entries):
    """Evaluate, and make the check's first failure the active one."""
    if entries:
        text = bpy.data.texts.new("task")
        text.write(json.dumps({"objects": entries}))
        bpy.context.scene.scenecheck.task_text = text
    result, listing = state.evaluate_now(bpy.context.scene), current().failures
    for _ in result.report.findings:
        listing.step(1)
        if listing.active.finding.check == check:
            return result
    pytest.fail(f"no {check} failure")


def layers(show_all=False):
    shown = gallery.gallery_of(current().result)
    shown.follow(current().failures, show_all)
    while gallery.work():
        pass
    return shown


def sketch(check, *entries):
    pick(check, *entries)
    (only,) = layers().active.sketches
    return only


def words(drawn):
    return [str(label.text) for label in drawn.labels]


def select_elements():
    assert bpy.ops.scenecheck.select_elements() == {"FINISHED"}
    assert bpy.context.mode == "EDIT_MESH"
    return bmesh.from_edit_mesh(bpy.context.object.data)


def chosen(elements):
    return [element.index for element in elements if element.select]


def refusal():
    with pytest.raises(RuntimeError) as error:
        bpy.ops.scenecheck.select_elements()
    assert "Traceback" not in str(error.value)
    return str(error.value)


@pytest.mark.parametrize("seed", range(4))
def test_the_open_edges_are_selected_and_marked(seed):
    verts, faces = sphere()
    gone = np.random.default_rng(seed).integers(len(faces))
    add("Ball", (verts, faces[:gone] + faces[gone + 1 :]), at=(3, 0, 0))
    (spot,) = sketch("manifold").spots
    assert spot[0] == pytest.approx(verts[list(faces[gone])].min(axis=0) + (3, 0, 0), abs=1e-5)
    mesh = select_elements()
    assert chosen(mesh.edges) == [edge.index for edge in mesh.edges if edge.is_boundary]
    assert list(bpy.context.tool_settings.mesh_select_mode) == [False, True, False]


def test_flipped_faces_are_outlined_revealed_and_selected():
    box = add("Box", inverted(cuboid(), 1))
    box.data.polygons[0].hide = True
    assert len(sketch("normals").shapes.outlines) == 4
    assert chosen(select_elements().faces) == [0]


def test_loose_vertices_are_selected():
    add("Box", joined(cuboid(), (np.array([[2.0, 0, 0]]), [])))
    pick("degenerate")
    assert chosen(select_elements().verts) == [8]


def test_a_face_that_repeats_a_vertex_can_be_selected():
    verts, faces = cuboid()
    add("Box", (verts, [*faces, (0, 1, 0, 2)]))
    pick("manifold")
    assert chosen(select_elements().verts)


def test_a_fault_under_a_modifier_is_found_on_the_base_mesh():
    add("Box", opened(cuboid())).modifiers.new("Smooth", "SUBSURF")
    pick("manifold")
    assert len(chosen(select_elements().edges)) == 4


def test_the_seam_that_a_mirror_closes_is_not_selected():
    verts, faces = cuboid(centre=(0.5, 0, 0))
    add("Half", (verts, faces[2:])).modifiers.new("Mirror", "MIRROR")
    pick("manifold")
    assert [vert.co.x for vert in select_elements().verts if vert.select] == [1] * 4


def test_the_modifier_that_made_the_fault_is_named():
    box = block("Box")
    for name, kind in ("Soft", "BEVEL"), ("Cracks", "EDGE_SPLIT"), ("Tris", "TRIANGULATE"):
        box.modifiers.new(name, kind)
    result = pick("manifold")
    assert "The Cracks modifier of Box" in refusal()
    assert (len(bpy.data.objects), len(bpy.data.scenes), bpy.context.mode) == (1, 1, "OBJECT")
    assert not result.stale


def test_edits_since_the_evaluation_are_followed():
    add("Box", opened(cuboid()))
    pick("manifold")
    select_elements()
    bpy.ops.mesh.subdivide()
    assert len(chosen(select_elements().edges)) == 8
    bpy.ops.mesh.edge_face_add()
    assert "no longer has this fault" in refusal()
    assert bpy.context.mode == "EDIT_MESH"


def test_an_instance_leads_to_its_source():
    scatter("Field", add("Rock", opened(cuboid())), [(3, 0, 0), (6, 0, 0)])
    assert len(sketch("manifold").spots) == 2
    assert len(chosen(select_elements().edges)) == 4
    assert bpy.context.object.name == "Rock"


def test_a_source_outside_the_scene_is_named():
    kit = collection("Kit", linked=False)
    add("Rock", opened(cuboid()), into=kit)
    instancer("Pile", kit)
    pick("manifold")
    assert "The fault is in Rock, which Pile instances" in refusal()


def test_hidden_and_linked_objects_are_refused(tmp_path):
    box = add("Box", opened(cuboid()))
    box.hide_set(True)
    pick("manifold")
    assert "hidden" in refusal()
    box.hide_set(False)
    bpy.data.libraries.write(path := str(tmp_path / "kit.blend"), {box.data})
    with bpy.data.libraries.load(path, link=True) as (_, linked):
        linked.meshes = ["Box"]
    box.data = linked.meshes[0]
    assert "linked" in refusal()


def test_stepping_wraps_and_selects():
    for number, name in enumerate("ABC"):
        add(name, opened(cuboid()), at=(3 * number, 0, 0.5))
    state.evaluate_now(bpy.context.scene)
    visited = []
    for backward in False, False, False, True:
        bpy.ops.scenecheck.step(backward=backward)
        visited += [obj.name for obj in bpy.context.selected_objects]
    assert "".join(visited) == "BCAC"


def test_a_gap_has_an_arrow_and_its_length_in_metres():
    bpy.context.scene.unit_settings.scale_length = 0.01
    block("Table", (100, 100, 100), (0, 0, 50))
    block("Cup", (10, 10, 10), (0, 0, 107))
    drawn = sketch("floating")
    assert drawn.arrows[0, :, 2] == pytest.approx([1.02, 1])
    assert words(drawn) == ["2.0 cm"]


@pytest.mark.parametrize("axis", range(3))
def test_only_the_wrong_axis_is_labelled(axis):
    block("Box")
    size = [2 if each == axis else 1 for each in range(3)]
    assert words(sketch("dimensions", {"name": "Box", "dimensions": size})) == ["1.00 m", "2.00 m"]


def test_a_fault_of_the_whole_object_is_bracketed_until_it_moves():
    box = block("Box", scale=(2, 2, 2))
    assert np.abs(sketch("scale").shapes.outlines).max() == 1
    assert gallery.in_place(bpy.context.scene, current().result)
    box.location.x = 1
    bpy.context.view_layer.update()
    assert not gallery.in_place(bpy.context.scene, current().result)


def test_all_marks_come_in_slices_and_are_kept(monkeypatch):
    monkeypatch.setattr(gallery, "SLICE_SECONDS", 0)
    for number in range(30):
        add("Box", opened(cuboid()), at=(3 * number, 0, 0.5))
    shown = gallery.gallery_of(pick("manifold"))
    shown.follow(current().failures, True)
    assert gallery.work() and shown.every.busy
    every = layers(show_all=True).every
    assert sum(len(sheet.lines) for sheet in every.sheets) == 30 * 4
    bpy.ops.scenecheck.step()
    assert layers(show_all=True).every is every
