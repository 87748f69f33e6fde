"""Switches that differ between the viewport and the render."""

import pytest
from scenes import add, block, bpy, collection, evaluate, instancer, labels, plane


def faces(name):
    return next(o["faces"] for o in evaluate().to_dict()["objects"] if o["name"] == name)


def drive(owner, switch, value):
    curve = owner.driver_add(switch)
    curve.driver.expression = str(value)
    return curve


def test_a_driver_that_hides_in_the_viewport():
    cube = block("Cube")
    curve = drive(cube, "hide_viewport", 1)
    assert faces("Cube") == 6
    assert cube.hide_viewport and not curve.mute


def test_a_driver_that_switches_a_modifier_off_in_the_viewport():
    array = block("Cube").modifiers.new("Array", "ARRAY")
    curve = drive(array, "show_viewport", 0)
    assert faces("Cube") == 12
    assert not array.show_viewport and not curve.mute


def test_a_driver_that_hides_in_the_render():
    drive(block("Cube"), "hide_render", 1)
    assert labels(evaluate({"name": "Cube"})) == ["Cube:presence"]


@pytest.mark.parametrize("hidden_by", ["object", "keyframe", "collection"])
def test_a_disabled_object_is_judged_at_the_current_frame(hidden_by):
    group = collection("Group")
    cube = block("Cube", into=group)
    for frame, x in (10, 5), (1, 0):
        cube.location.x = x
        cube.keyframe_insert("location", frame=frame)
    hidden = group if hidden_by == "collection" else cube
    hidden.hide_viewport = True
    if hidden_by == "keyframe":
        cube.keyframe_insert("hide_viewport", frame=1)
    bpy.context.scene.frame_set(10)
    before = cube.location[:]
    for _ in range(2):
        assert labels(evaluate({"name": "Cube", "location": [5, 0, 0]})) == []
    assert hidden.hide_viewport and cube.location[:] == before


def test_an_instanced_collection_that_is_disabled_in_viewports():
    source = collection("Source", linked=False)
    block("Cube", into=source)
    instancer("Copy", source)
    source.hide_viewport = True
    assert faces("Copy") == 6
    assert source.hide_viewport


def test_particles_and_their_emitter_hidden_in_the_viewport():
    ground, stone = add("Ground", plane()), block("Stone")
    settings = ground.modifiers.new("Stones", "PARTICLE_SYSTEM").particle_system.settings
    settings.type, settings.render_type, settings.count = "HAIR", "OBJECT", 10
    settings.instance_object, settings.display_method = stone, "NONE"
    ground.show_instancer_for_viewport = False
    assert faces("Ground") == 61
    assert settings.display_method == "NONE" and not ground.show_instancer_for_viewport


@pytest.mark.parametrize("switched_by", ["hand", "driver", "keyframe"])
def test_a_move_that_is_not_keyed_yet_survives(switched_by):
    cube = block("Cube")
    cube.keyframe_insert("location", frame=1)
    array = cube.modifiers.new("Array", "ARRAY")
    array.show_viewport = False
    if switched_by == "driver":
        drive(array, "show_viewport", 0)
    elif switched_by == "keyframe":
        array.keyframe_insert("show_viewport", frame=1)
    bpy.context.scene.frame_set(1)
    cube.location.x = 3
    assert labels(evaluate({"name": "Cube", "location": [3, 0, 0]})) == []
    bpy.context.view_layer.update()
    assert cube.location.x == 3
