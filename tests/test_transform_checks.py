import numpy as np
import pytest
from scenes import add, block, bpy, evaluate, labels, only, scatter, sphere


def test_size_of_a_turned_assembly_along_its_own_axes():
    root = add("Table")
    (
        block("Top", (2, 1, 0.1), (0, 0, 0.95), parent=root),
        block("Leg", (0.1, 0.1, 0.9), (0, 0, 0.45), parent=root),
    )
    root.rotation_euler.z = 0.6
    assert labels(evaluate({"name": "Table", "dimensions": [2, 1, 1]})) == []
    finding = only(evaluate({"name": "Table", "dimensions": [2, 1, 2]}), "dimensions")
    assert finding.actual == pytest.approx([2, 1, 1], abs=1e-5)
    assert "with its parts, along its own axes" in finding.message


def test_size_of_the_object_without_its_children():
    block("Vase", at=(0, 0, 1), parent=block("Table"))
    for height in 1, 2:
        assert labels(evaluate({"name": "Table", "dimensions": [1, 1, height]})) == []


def test_size_says_when_a_turn_would_fit():
    block("Bed", (2, 1, 0.5))
    finding = only(evaluate({"name": "Bed", "dimensions": [1, 2, 0.5]}), "dimensions")
    assert finding.message.endswith("a quarter turn would fit")


@pytest.mark.parametrize(("size", "passes"), [(1.05, True), (0.95, True), (1.051, False)])
def test_the_edge_of_the_size_tolerance(size, passes):
    block("Cube", (size, 1, 1))
    assert (labels(evaluate({"name": "Cube", "dimensions": [1, 1, 1]})) == []) == passes


def test_size_of_a_crowd_of_turned_instances_is_exact():
    points = [(x, y, 0) for x in range(40) for y in range(40)]
    field = scatter("Field", add("Ball", sphere(detail=5)), points)
    field.modifiers[0].node_group.nodes["Instance on Points"].inputs["Rotation"].default_value = (
        0.5,
        0.6,
        0.7,
    )
    assert evaluate().objects[0]["dimensions"] == pytest.approx([40, 40, 1], abs=0.002)


@pytest.mark.parametrize(
    ("turn", "wanted", "passes"),
    [
        ((0, 0, 270), [0, 0, -90], True),
        ((180, 180, 0), [0, 0, 180], True),
        ((0, 0, 6), [0, 0, 0], False),
        ((0, 0, 137), [0, 0, None], True),
        ((10, 0, 137), [0, 0, None], False),
        ((0, 120, 0), [0, None, 0], True),
        ((25, 90, 40), [0, 90, None], True),
        ((33, 20, 90), [None, None, 90], True),
        ((33, 20, 70), [None, None, 90], False),
    ],
)
@pytest.mark.parametrize("mirror", [1, -1])
def test_rotation(turn, wanted, passes, mirror):
    block("Cube", turn=turn, scale=(mirror, 1, 2))
    report = evaluate({"name": "Cube", "rotation": wanted}, checks={"scale": "off"})
    assert labels(report) == ([] if passes else ["Cube:rotation"])


def test_location_is_in_world_space_and_in_metres():
    bpy.context.scene.unit_settings.scale_length = 0.01
    root = add("Root")
    block("Cube", at=(100, 0, 0), parent=root)
    root.rotation_euler.z = np.pi / 2
    assert labels(evaluate({"name": "Cube", "location": [0, 1.015, None]})) == []
    finding = only(evaluate({"name": "Cube", "location": [0, 1.5, None]}), "location")
    assert finding.message == "Cube is at (0 m, 1.00 m, 0 m), 50.0 cm from (0 m, 1.50 m, any)"


def test_scale_names_the_parent_that_it_comes_from():
    root = add("Root")
    block("Cube", parent=root)
    root.scale = 2, 2, 2
    assert (
        only(evaluate(), "scale").message
        == "Cube has an unapplied scale of 2, from its parent Root"
    )


def test_a_parent_may_be_any_part_of_the_named_body():
    block("Cup", at=(0, 0, 1), parent=block("Top", parent=add("Table")))
    assert labels(evaluate({"name": "Table"}, {"name": "Cup", "parent": "Table"})) == []


def test_a_listed_object_in_between_is_the_parent():
    block("Cup", at=(0, 0, 2), parent=block("Tray", at=(0, 0, 1), parent=block("Table")))
    finding = only(
        evaluate({"name": "Table"}, {"name": "Tray"}, {"name": "Cup", "parent": "Table"}), "parent"
    )
    assert (finding.expected, finding.actual) == ("Table", "Tray")


def test_a_scale_that_many_inherit_is_one_finding():
    root = add("Root")
    for i in range(5):
        block(f"P{i}", at=(2 * i, 0, 0), parent=root)
    root.scale = 2, 2, 2
    assert only(evaluate({"name": "Root"}), "scale").message == (
        "Root has an unapplied scale of 2, and passes it on to P0, P1, P2 and 2 more"
    )


def test_a_scale_of_zero_is_not_to_be_applied():
    block("Cube", scale=(1, 1, 0))
    finding = only(evaluate(), "scale")
    assert finding.message == "Cube is collapsed by a scale of 1 × 1 × 0"
    assert str(finding.advice).startswith("Set the scale back")


@pytest.mark.parametrize("fault", ["transform", "vertex", "empty"])
def test_what_cannot_be_measured_has_one_finding(fault):
    cube = block("Cube")
    if fault == "transform":
        cube.matrix_world = [[np.nan] * 4] * 4
    elif fault == "vertex":
        cube.data.vertices[0].co.x = np.nan
    else:
        cube.data.clear_geometry()
    report = evaluate({"name": "Cube", "dimensions": [1, 1, 1], "location": [0, 0, 0]})
    assert labels(report) == ["Cube:empty_mesh" if fault == "empty" else "Cube:degenerate"]
