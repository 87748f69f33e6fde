"""What is judged is what would render, and judging it changes nothing."""

import dataclasses

import pytest
from scenes import (
    add,
    block,
    bmesh,
    bpy,
    collection,
    cuboid,
    evaluate,
    instancer,
    labels,
    opened,
    plane,
)

from scenecheck.checks import CHECKS


def measured(key):
    return {obj["name"]: obj[key] for obj in evaluate().objects}


def switches():
    layers = bpy.context.view_layer.layer_collection.children
    return (
        [(o.hide_viewport, o.hide_get(), o.select_get(), o.mode) for o in bpy.data.objects],
        [(m.show_viewport, m.show_in_editmode) for o in bpy.data.objects for m in o.modifiers],
        [(layer.hide_viewport, layer.exclude, layer.collection.hide_viewport) for layer in layers],
        bpy.context.view_layer.objects.active,
    )


@pytest.mark.parametrize("reopened", [False, True])
def test_what_only_the_viewport_hides_counts_and_stays_hidden(tmp_path, reopened):
    layers = bpy.context.view_layer.layer_collection.children
    for x, name in enumerate(
        ("Eye", "Screen", "LayerEye", "LayerScreen", "Excluded", "Off", "LayerOff")
    ):
        block(name, at=(3 * x, 0, 0), into=collection(name)).modifiers.new("Smooth", "SUBSURF")
    objects = bpy.data.objects
    objects["Eye"].hide_set(True)
    objects["Screen"].hide_viewport = objects["Off"].hide_render = True
    layers["LayerEye"].hide_viewport = layers["LayerScreen"].collection.hide_viewport = True
    layers["Excluded"].exclude = layers["LayerOff"].collection.hide_render = True
    if reopened:
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    before = switches()
    assert measured("faces") == dict.fromkeys(["Eye", "Screen", "LayerEye", "LayerScreen"], 24)
    assert evaluate().to_dict()["not_rendered"] == ["Excluded", "LayerOff", "Off"]
    assert switches() == before


def test_render_switches_count_inside_a_collection_instance():
    source = collection("Asset")
    block("Hidden", at=(0, 5, 0), into=source).hide_viewport = True
    helper = add("Helper", opened(cuboid()), into=source)
    helper.hide_render = True
    helper.select_set(True)
    instancer("Chair", source, at=(5, 0, 0))
    before = switches()
    assert measured("faces") == {"Chair": 6, "Hidden": 6}
    assert switches() == before


def test_edit_mode_changes_reach_modifiers_twins_and_instances():
    source = collection("Asset")
    edited = bpy.context.view_layer.objects.active = block("Edited", into=source)
    add("Twin", edited.data, at=(3, 0, 0))
    add("Row", edited.data, at=(0, 3, 0)).modifiers.new("Array", "ARRAY").show_in_editmode = False
    instancer("Copy", source, at=(-3, 0, 0))
    bpy.ops.object.mode_set(mode="EDIT")
    bm = bmesh.from_edit_mesh(edited.data)
    bmesh.ops.delete(bm, geom=bm.faces[:][:1], context="FACES_ONLY")
    bmesh.update_edit_mesh(edited.data)
    before = switches()
    assert measured("faces") == {"Copy": 5, "Edited": 5, "Row": 10, "Twin": 5}
    assert switches() == before


def test_the_current_frame_is_judged():
    cube = block("Cube")
    for frame in 1, 10:
        cube.location.x = frame
        cube.keyframe_insert("location", frame=frame)
    bpy.context.scene.frame_set(1)
    assert measured("location") == {"Cube": [1, 0, 0]}


def test_instancing_on_vertices_renders_the_copies_only():
    grid = add("Grid", plane(4))
    grid.instance_type, grid.show_instancer_for_render = "VERTS", False
    block("Post", parent=grid)
    assert measured("faces") == {"Grid": 24}


def test_particles_are_expanded():
    blade = block("Blade", at=(0, 20, 0))
    settings = (
        add("Lawn", plane()).modifiers.new("Hair", "PARTICLE_SYSTEM").particle_system.settings
    )
    settings.type, settings.count = "HAIR", 30
    settings.render_type, settings.instance_object = "OBJECT", blade
    faces = measured("faces")
    assert faces["Lawn"] == 1 + 30 * faces["Blade"] > 1
    assert labels(evaluate()) == []


def test_a_check_that_cannot_run_is_an_error_and_stops_no_other(monkeypatch):
    monkeypatch.setitem(
        CHECKS, "normals", dataclasses.replace(CHECKS["normals"], run=lambda _: 1 / 0)
    )
    add("Crate", opened(cuboid()))
    report = evaluate()
    assert labels(report) == ["Crate:manifold", "Scene:normals"]
    assert "division by zero" in report.findings[1].message
