"""Relations and floating."""

import numpy as np
import pytest
from scenes import (
    add,
    block,
    bpy,
    collection,
    cuboid,
    cylinder,
    desk,
    evaluate,
    instancer,
    inverted,
    joined,
    labels,
    lamp,
    of_check,
    only,
    opened,
    plane,
    scatter,
    sphere,
    torus,
)
from test_overlap import exact, random_shape


def relation(**asked):
    """The finding for A's relation to B, or None."""
    asked = {key: "B" if value is True else value for key, value in asked.items()}
    found = of_check(evaluate({"name": "A", **asked}, {"name": "B"}), "relation")
    return found[0] if found else None


@pytest.mark.parametrize(
    ("at", "words", "gap"),
    [
        ((0, 0, 0.9), None, 0),
        ((0.75, 0, 0.901), None, 0),
        ((0, 0, 0.85), None, 0),
        ((0, 0, 0.95), "hovers 5.0 cm above", 0.05),
        ((0, 0, 0.66), "doesn't rest on it", 0),
        ((0.8, 0, 0.75), "doesn't rest on it", 0),
        ((1.3, 0, 0.9), "50.0 cm away", 0.5),
    ],
)
def test_on(at, words, gap):
    add("B", desk()), block("A", (0.2,) * 3, at)
    finding = relation(on=True)
    assert (finding is None) == (words is None)
    if words:
        assert words in finding.message
        assert finding.actual == pytest.approx(gap, abs=1e-5)


def test_on_where_only_edges_cross_and_on_a_slope():
    block("B", (3, 0.1, 0.1), (1, 0, 0)), block("A", (0.1, 3, 0.1), (0, 1, 0.1))
    assert relation(on=True) is None
    (
        add("Ramp", plane(), (9, 0, 0), (0, 30, 0)),
        add("Ball", sphere(detail=4), (9, 0, 0.5 / np.cos(np.pi / 6))),
    )
    assert labels(evaluate({"name": "Ramp"}, {"name": "Ball", "on": "Ramp"})) == []


def test_a_chair_tucked_under_a_desk_is_not_on_it():
    add("B", desk())
    add(
        "A",
        joined(
            cuboid((0.4, 0.4, 0.45), (0, -0.3, 0.225)), cuboid((0.4, 0.05, 0.5), (0, -0.475, 0.7))
        ),
    )
    assert relation(on=True).cause == "astray"


def test_any_one_of_several_targets_will_do():
    for x in 0, 3, 6:
        add("B", desk(), (x, 0, 0))
    block("A", (0.2,) * 3, (6, 0, 0.9))
    entries = {"name": "A", "on": "B", "left_of": "B"}, {"name": "B", "count": 3}
    assert [f.cause for f in of_check(evaluate(*entries), "relation")] == ["left_of"]
    entries[0]["right_of"] = entries[0].pop("left_of")
    assert labels(evaluate(*entries)) == []


def test_like_entries_are_told_apart_by_what_they_stand_on():
    for x, name in enumerate(("Shelf", "Table")):
        block(name, at=(3 * x, 0, 0)), block("Cup", at=(3 * x, 0, 1))
    cups = [{"name": "Cup", "on": name} for name in ("Table", "Shelf")]
    assert labels(evaluate({"name": "Table"}, {"name": "Shelf"}, *cups)) == []


@pytest.mark.parametrize(
    ("container", "thing", "held"),
    [
        (opened(cuboid()), cuboid((0.2,) * 3, (0, 0, -0.4)), True),
        (opened(cuboid()), cylinder(0.02, 2.5, (0, 0, 0.75)), True),
        (opened(cuboid()), cuboid((0.2,) * 3, (0, 0, 0.9)), False),
        (joined(cuboid((2, 2, 2)), inverted(cuboid())), cuboid((0.2,) * 3), True),
        ((cuboid((4, 4, 3))[0], cuboid()[1][::2]), cuboid(centre=(1, 1, -1)), True),
        (desk(), cuboid((0.3,) * 3, (0, 0, 0.15)), False),
        (torus(), cuboid((0.05,) * 3, (0.47, 0.47, 0)), False),
    ],
)
def test_inside(container, thing, held):
    add("B", container), add("A", thing)
    assert (relation(inside=True) is None) == held


@pytest.mark.parametrize(
    ("at", "met"),
    [
        ((-1, 0, 0.1), {"left_of"}),
        ((1, 2, 0.1), {"right_of", "behind"}),
        ((0, -0.4, 0.1), {"in_front_of", "below"}),
        ((0, 0, 0.1), {"below"}),
        ((0, 0, 2), {"above"}),
        ((5, 0, 2), {"right_of"}),
    ],
)
def test_directions(at, met):
    add("B", desk()), block("A", (0.2,) * 3, at)
    kinds = "left_of", "right_of", "in_front_of", "behind", "above", "below"
    assert {kind for kind in kinds if relation(**{kind: True}) is None} == met


@pytest.mark.parametrize(
    ("turn", "angle"),
    [((0, 0, 0), 0), ((90, 0, 0), 0), ((0, 0, 10), 0), ((0, 0, 90), 78.7), ((0, 0, 180), 168.7)],
)
def test_facing(turn, angle):
    block("B", at=(0, -3, 2)), block("A", turn=turn)
    finding = relation(facing=True)
    assert (finding.actual if finding else 0) == pytest.approx(angle, abs=0.1)


def test_a_light_faces_along_its_beam_and_is_a_point():
    block("B"), lamp("A", "SPOT", at=(0, 0, 3))
    assert relation(facing=True, above=True) is None
    assert relation(distance={"to": "B", "max": 1}).actual == pytest.approx(2.5)


@pytest.mark.parametrize("seed", range(12))
def test_distance_equals_manifolds_gap(seed):
    rng = np.random.default_rng(seed)
    a, b = (
        add(name, random_shape(rng), rng.uniform(0, 2, 3), rng.uniform(0, 360, 3)) for name in "AB"
    )
    finding = relation(distance={"to": "B", "min": 99})
    assert finding.actual == pytest.approx(exact(a).min_gap(exact(b), 9), rel=2e-3, abs=1e-5)


def test_offset():
    block("B", at=(1, 1, 0), turn=(0, 0, 90)), block("A", at=(3, 1, 0))
    assert relation(offset={"from": "B", "by": [2, 0, None]}) is None
    assert "50.0 cm off" in relation(offset={"from": "B", "by": [2, 0.5, None]}).message


def test_a_floating_stack_is_reported_once_at_its_base():
    add("Desk", desk())
    for level, name in enumerate(("Tray", "Saucer", "Cup")):
        block(name, (0.1,) * 3, (0, 0, 0.9 + 0.1 * level))
    finding = only(evaluate(), "floating")
    assert finding.message == "Tray floats 5.0 cm above Desk, with 2 other objects"
    assert set(finding.targets) == {"Tray", "Saucer", "Cup"}


def test_any_chain_of_contacts_holds_a_body_up():
    block("Floor", (9, 9, 0.1), (0, 0, -3)), block("Wall", (0.2, 4, 2), (0, 0, -1.95))
    block("Picture", (0.02, 1, 0.5), (0.11, 0, -2)), block("Hook", (0.1,) * 3, (0.15, 0, -2))
    block("OnZero", at=(3, 3, 0.5)), block("Buried", (0.1,) * 3, (0, 1, -2))
    assert of_check(evaluate(), "floating") == []


def test_boxes_that_meet_hold_nothing_up():
    add("Desk", desk()), block("Drawer", (0.2,) * 3, (0, 0, 0.4))
    assert only(evaluate(), "floating").message == "Drawer floats 30.0 cm above the ground"


def test_scattered_instances_never_float_but_carry_things():
    (
        add("Floor", plane()),
        scatter("Birds", block("Bird"), [(0, 0, 3), (3, 0, 5)]),
        block("Rider", at=(0, 0, 4)),
    )
    assert of_check(evaluate(), "floating") == []


def test_a_failed_on_is_not_also_floating():
    add("B", desk()), block("A", (0.2,) * 3, (0, 0, 1))
    assert [f.check for f in evaluate({"name": "A", "on": "B"}, {"name": "B"}).findings] == [
        "relation"
    ]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (desk(), cylinder(0.04, 0.1, (0, 0, 0.79))),
        (cuboid(), cuboid(centre=(0.9, 0, 0))),
        (cuboid((0.1,) * 3), cuboid()),
    ],
)
def test_running_into_a_body_is_not_being_on_it(a, b):
    add("A", a), add("B", b)
    assert relation(on=True).message == "A runs into B, but doesn't rest on it"


@pytest.mark.parametrize("b", [plane(), cuboid((3, 3, 0.01), (0, 0, -0.095))])
def test_sunk_through_a_thin_support_is_on_it(b):
    add("A", desk(), (0, 0, -0.1)), add("B", b)
    assert relation(on=True) is None


def test_on_through_a_thin_unlisted_layer():
    add("B", desk()), block("Mat", (0.3, 0.3, 0.01), (0, 0, 0.805))
    cup = block("A", (0.1,) * 3, (0, 0, 0.86))
    assert relation(on=True) is None
    listed = evaluate({"name": "A", "on": "B"}, {"name": "B"}, {"name": "Mat"})
    assert only(listed, "relation").message == "A rests on Mat, 1.0 cm above B"
    cup.location.z = 0.868
    assert "hovers 1.8 cm" in relation(on=True).message
    block("Book", (0.3, 0.3, 0.05), (0.4, 0, 0.825))
    cup.location = 0.4, 0, 0.9
    assert relation(on=True).message == "A rests on Book, 5.0 cm above B"


def bars(count, radius=2):
    turns = np.arange(count) / count * 2 * np.pi + 0.1
    spots = radius * np.array([np.cos(turns), np.sin(turns), 0 * turns]).T
    return joined(*(cuboid((0.02, 0.02, 1), spot) for spot in spots))


@pytest.mark.parametrize("turn", [0, 45, 200])
@pytest.mark.parametrize(
    ("container", "thing", "held"),
    [
        (bars(30), cuboid((0.3,) * 3), True),
        (bars(4), cuboid((0.3,) * 3), False),
        ((cuboid((4, 4, 3))[0], cuboid()[1][::2]), cuboid(centre=(1, 1, -1)), True),
        (opened(cuboid()), joined(cylinder(0.02, 9, (0, 0, 4)), sphere(2, (0, 0, 9))), True),
        (opened(cuboid()), cylinder(0.02, 9, (0, 0, 4.9)), False),
        (opened(cuboid((0.3,) * 3, (0, 0, 0.15))), desk(), False),
        (sphere(0.1), cuboid(), False),
    ],
)
def test_inside_whichever_way_it_is_turned(container, thing, held, turn):
    add("B", container, turn=(0, 0, turn)), add("A", thing, turn=(0, 0, turn))
    assert (relation(inside=True) is None) == held


def bed():
    return joined(cuboid((1.6, 2, 0.4), (0, 0, 0.2)), cuboid((1.6, 0.1, 1.8), (0, 1.05, 0.9)))


@pytest.mark.parametrize(
    ("b", "above"),
    [
        (bed(), True),
        (joined(bed(), cuboid((1.6, 2, 0.1), (0, 0, 1.85))), False),
        (opened(cuboid((2, 2, 2), (0, 0, 1))), False),
    ],
)
@pytest.mark.parametrize("is_light", [False, True])
def test_above_the_low_part_of_a_tall_body(b, above, is_light):
    add("B", b), lamp("A", at=(0, 0, 0.6)) if is_light else block("A", (0.2,) * 3, (0, 0, 0.5))
    assert (relation(above=True) is None) == above


def test_an_instanced_light_is_where_it_shines_from():
    source = collection("Asset", linked=False)
    lamp("Bulb", at=(0, 0, 3), into=source), instancer("A", source), add("B", desk())
    assert relation(above=True) is None
    assert relation(distance={"to": "B", "max": 1}).actual == pytest.approx(2.2)


def test_a_point_light_faces_every_way():
    block("B"), lamp("A", at=(3, 3, 3))
    assert relation(facing=True) is None


def test_a_near_miss_is_named():
    add("Floor", plane()), block("Wall", (4, 0.2, 3), (0, 2, 1.5))
    block("Picture", (1, 0.02, 0.5), (0, 1.88, 1.5))
    message = "Picture floats 1.25 m above Floor and misses Wall by 1.0 cm"
    assert only(evaluate(), "floating").message == message


def test_a_background_set_is_part_of_the_scene():
    stage = bpy.data.scenes.new("Stage")
    add("B", desk(), into=stage.collection), lamp("Lamp", into=stage.collection)
    block("Spare", into=stage.collection).hide_render = True
    hidden = block("Crate", at=(3, 0, 0.5), into=stage.collection)
    hidden.hide_viewport = True
    bpy.context.scene.background_set = stage
    block("A", (0.2,) * 3, (0, 0, 0.9)), block("Tin", (0.2,) * 3, (3, 0, 1.05))
    assert relation(on=True) is None
    report = evaluate()
    assert [f.message for f in report.findings if f.severity != "info"] == [
        "Tin is sunk 5.0 cm into Crate"
    ]
    assert report.to_dict()["light_count"] == 1
    assert hidden.hide_viewport
