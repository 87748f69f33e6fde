import numpy as np
import pytest
from scenes import (
    add,
    block,
    bpy,
    collection,
    cuboid,
    cylinder,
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
    unwelded,
)


@pytest.mark.parametrize(
    ("shape", "cause", "edges", "words"),
    [
        (opened(cuboid()), "holes", 4, "1 hole (4 open edges)"),
        ((cuboid()[0], cuboid()[1][:4]), "holes", 8, "2 holes (8 open edges)"),
        (unwelded(cuboid()), "seams", 24, "24 edges on unwelded seams"),
        (unwelded(opened(cuboid())), "seams", 20, "16 edges on unwelded seams, 1 hole"),
        ((cuboid()[0], [*cuboid()[1], (0, 1, 7, 6)]), "holes", 4, "2 edges shared by three"),
        ((cuboid()[0], [(0, 1, 2), (2, 1, 0)]), "malformed", 0, "2 malformed or doubled faces"),
    ],
)
def test_manifold_names_the_cause(shape, cause, edges, words):
    add("Thing", shape)
    finding = only(evaluate(), "manifold")
    assert (finding.severity, finding.cause, finding.actual) == ("error", cause, edges)
    assert words in finding.message
    assert len(finding.marks().lines) == edges


def test_a_face_that_repeats_a_vertex_is_malformed():
    add("Thing", (cuboid()[0], [(0, 1, 3, 2, 1, 5)]))
    assert list(only(evaluate(), "manifold").elements["FACE"]) == [0]


def test_marks_are_the_open_edges_in_world_space():
    add("Crate", opened(cuboid()), at=(5, 0, 0))
    ends = only(evaluate(), "manifold").marks().lines.reshape(-1, 3)
    assert set(ends[:, 2]) == {0.5}
    assert set(ends[:, 0]) == {4.5, 5.5}


def test_a_flat_sheet_warns_but_a_bent_one_fails():
    add("Floor", plane(), turn=(20, 10, 0))
    add("Corner", (cuboid()[0], cuboid()[1][1:3]), at=(20, 0, 0))
    report = evaluate()
    assert {f.object: f.severity for f in of_check(report, "manifold")} == {
        "Floor": "warning",
        "Corner": "error",
    }


def nested(*facings):
    return joined(
        *(
            (cuboid([4 - i] * 3) if out else inverted(cuboid([4 - i] * 3)))
            for i, out in enumerate(facings)
        )
    )


@pytest.mark.parametrize(
    ("facings", "flipped", "buried"),
    [
        ((1, 0), 0, 0),
        ((1, 0, 1), 0, 0),
        ((0, 1), 12, 0),
        ((0, 0), 6, 0),
        ((1, 1), 0, 1),
        ((1, 1, 1), 0, 2),
        ((1, 0, 0), 6, 0),
    ],
)
def test_nested_shells(facings, flipped, buried):
    add("Tank", nested(*facings))
    report = evaluate()
    assert sum(f.actual for f in of_check(report, "normals")) == flipped
    assert sum(f.actual for f in of_check(report, "inner_shell")) == buried


@pytest.mark.parametrize(
    ("other", "buried"),
    [
        (cuboid((0.1,) * 3), False),
        (cuboid((0.05,) * 3, (0.4, 0, 0)), True),
        (cuboid((0.8, 0.04, 0.04)), False),
        (torus(), True),
    ],
    ids=["in the hole", "in the tube", "a spoke with both ends in the tube", "an exact copy"],
)
def test_only_a_shell_wholly_in_the_solid_is_buried(other, buried):
    add("Wheel", joined(torus(), other))
    assert labels(evaluate()) == ["Wheel:inner_shell"] * buried


def test_an_inside_out_mesh_is_found_across_unwelded_seams():
    add("Crate", unwelded(inverted(cuboid())))
    assert only(evaluate(), "normals").actual == 6


def test_a_moebius_strip_cannot_be_wound():
    turns = np.arange(12) * np.pi / 6
    rims = [
        [
            (2 + s * np.cos(t / 2)) * np.cos(t),
            (2 + s * np.cos(t / 2)) * np.sin(t),
            s * np.sin(t / 2),
        ]
        for t in turns
        for s in (-0.3, 0.3)
    ]
    add(
        "Strip",
        (np.array(rims), [(i, i + 1, i + 3, i + 2) for i in range(0, 22, 2)] + [(22, 23, 0, 1)]),
    )
    assert only(evaluate(), "normals").cause == "twisted"


@pytest.mark.parametrize(
    ("size", "turn", "kind", "is_room"),
    [((5, 5, 3), 0, "POINT", True), ((5, 5, 3), 0, "SUN", False), ((9, 1, 3), 45, "POINT", False)],
)
def test_only_a_room_may_face_inward(size, turn, kind, is_room):
    vertices, faces = inverted(cuboid(size))
    c, s = np.cos(np.radians(turn)), np.sin(np.radians(turn))
    add("Room", (vertices @ [[c, s, 0], [-s, c, 0], [0, 0, 1]], faces))
    lamp("Lamp", kind, at=(0, 0, 1))
    assert labels(evaluate()) == ([] if is_room else ["Room:normals"])


def test_furniture_joined_to_its_room_is_not_buried():
    add("Room", joined(cuboid((5, 5, 3)), cuboid(centre=(1, 1, -1))))
    lamp("Lamp", at=(0, 0, 1))
    assert labels(evaluate()) == []


@pytest.mark.parametrize("size", [1e-4, 1, 1e4])
def test_degenerate_is_relative_to_the_mesh(size):
    vertices, faces = cylinder(1, 1, sides=8)
    add("Sound", (sphere(detail=5)[0] * size, sphere(detail=5)[1]), at=(9 * size, 0, 0))
    vertices[1::2, :2] = 0
    add("Cone", (np.vstack([vertices, [0, 0, 0]]) * size, faces))
    finding = only(evaluate(), "degenerate")
    assert finding.message == "Cone has 1 zero-area face, 8 zero-length edges, 1 loose vertex"
    assert finding.severity == "warning"


def test_coordinates_that_are_not_numbers_are_an_error_and_stop_no_other_check():
    block("Broken").data.vertices[0].co.x = np.nan
    add("Crate", opened(cuboid()), at=(3, 0, 0))
    report = evaluate({"name": "Broken"}, {"name": "Crate"})
    assert labels(report) == ["Broken:degenerate", "Crate:manifold"]
    assert report.to_dict()["objects"][0]["volume"] is None


def test_an_instancer_gets_one_finding_for_all_its_instances():
    scatter("Field", add("Rock", opened(cuboid())), [(2 * i, 0, 0.5) for i in range(50)])
    source = collection("Asset", linked=False)
    for name in "Seat", "Back":
        add(name, opened(cuboid()), into=source)
    instancer("Chair", source, at=(0, 9, 0))
    report = evaluate()
    assert labels(report) == ["Chair:manifold", "Field:manifold"]
    assert report.findings[0].message.startswith("Chair (instancing Back, Seat) has 2 holes")
    assert len(report.findings[1].marks().lines) == 4 * 50


def test_face_budget_counts_the_body_after_modifiers():
    top = block("Table")
    block("Leg", at=(0, 0, -1), parent=top).modifiers.new("Smooth", "SUBSURF").levels = 1
    assert labels(evaluate({"name": "Table", "max_faces": 30})) == []
    assert only(evaluate({"name": "Table", "max_faces": 29}), "face_budget").actual == 30


def test_bare_points_are_one_finding():
    add("Points", (cuboid()[0], []))
    add("Blank", bpy.data.meshes.new("Blank"))
    assert [(f.object, f.check) for f in evaluate().findings] == [
        ("Blank", "empty_mesh"),
        ("Points", "empty_mesh"),
    ]


@pytest.mark.parametrize("face", [(0, 1, 99), (0, 1, -1), (0, 0, 0), (5, 6, 7, 8)])
def test_a_face_on_vertices_that_do_not_exist_blames_only_its_own_mesh(face):
    add("Broken", (cuboid()[0], [face]))
    block("Sound", at=(3, 0, 0))
    report = evaluate()
    assert labels(report) == ["Broken:manifold"]
    assert only(report, "manifold").cause == "malformed"
