import manifold3d
import numpy as np
import pytest
import trimesh
from scenes import (
    add,
    block,
    bpy,
    coat,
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
    unwelded,
)


def overlaps(*entries, **task):
    return {
        frozenset((f.object, f.other)): f for f in of_check(evaluate(*entries, **task), "overlap")
    }


def random_shape(rng):
    size = rng.uniform(0.3, 1.2, 3)
    return [
        lambda: cuboid(size),
        lambda: sphere(size[0] / 2, detail=int(rng.integers(2, 5))),
        lambda: cylinder(rng.uniform(0.02, 0.1), 2 * size[0]),
        lambda: torus(size[0] / 2, rng.uniform(0.04, 0.12)),
        desk,
    ][rng.integers(5)]()


def exact(obj):
    bpy.context.view_layer.update()
    triangles = np.array([t.vertices for t in obj.data.loop_triangles], np.uint64)
    points = (
        np.array([v.co for v in obj.data.vertices]) @ np.array(obj.matrix_world, float)[:3, :3].T
    )
    whole = manifold3d.Manifold(manifold3d.Mesh64(points + obj.location, triangles))
    return manifold3d.Manifold.batch_boolean(whole.decompose(), manifold3d.OpType.Add)


def as_trimesh(solid):
    mesh = solid.to_mesh64()
    return trimesh.Trimesh(mesh.vert_properties, mesh.tri_verts, process=False)


def true_depth(a, b):
    """How far points all over the surface of the exact intersection are from either surface."""
    from mathutils.bvhtree import BVHTree

    if (common := a ^ b).is_empty():
        return 0
    mesh = as_trimesh(common)
    points = np.vstack([mesh.vertices, trimesh.sample.sample_surface(mesh, 600, seed=0)[0]])
    centre = points.mean(axis=0)
    trees = [
        BVHTree.FromPolygons((m.vertices - centre).tolist(), m.faces.tolist())
        for m in map(as_trimesh, (a, b))
    ]
    return max(tree.find_nearest(point)[3] for tree in trees for point in points - centre)


def random_pair(rng, name, at):
    """Half of the pairs are slid together until they are within a centimetre or two of contact."""
    a, b = (
        add(f"{name}{side}", random_shape(rng), at, rng.uniform(0, 360, 3) * (rng.random() < 0.7))
        for side in "ab"
    )
    way = rng.normal(size=3)
    way /= np.linalg.norm(way)
    distance = rng.uniform(0, 0.8)
    if rng.random() < 0.5:
        fixed, moving, near, far = exact(a), exact(b), 0, 3
        for _ in range(12):
            distance = (near + far) / 2
            near, far = (
                (near, distance)
                if (fixed ^ moving.translate(way * distance)).is_empty()
                else (distance, far)
            )
        distance += rng.uniform(-0.02, 0.005)
    b.location = at + way * distance
    return a, b


@pytest.mark.parametrize("seed", range(3))
def test_random_pairs_agree_with_exact_booleans(seed):
    rng = np.random.default_rng(seed)
    pairs = [random_pair(rng, i, np.array([i % 8, i // 8, 0]) * 6.0) for i in range(60)]
    found, errors = overlaps(tolerance={"contact": 0.005}), []
    for a, b in pairs:
        depth, finding = (
            true_depth(exact(a), exact(b)),
            found.pop(frozenset((a.name, b.name)), None),
        )
        if depth > 0.0055:
            assert finding, f"missed {a.name}, {depth} deep"
            errors.append(abs(finding.actual / depth - 1))
        elif depth < 0.0045:
            assert not finding, finding.message
    assert not found
    assert 15 < len(errors) < 50
    assert np.quantile(errors, 0.9) < 0.1


@pytest.mark.parametrize("seed", range(2))
def test_moving_turning_or_renaming_the_scene_changes_no_verdict(seed):
    rng = np.random.default_rng(seed)
    objects = [
        add("Thing", random_shape(rng), rng.uniform(0, 3, 3), rng.uniform(0, 360, 3))
        for _ in range(30)
    ]
    objects += [
        block("Tile", (0.1,) * 3, (5 + 0.1 * (i // 3), 0, 0.0995 * (i % 3))) for i in range(9)
    ]

    def verdicts():
        return {
            frozenset(objects.index(bpy.data.objects[name]) for name in pair) for pair in overlaps()
        }

    before = verdicts()
    from mathutils import Matrix

    move = Matrix.Translation((300, -200, 40)) @ Matrix.Rotation(rng.uniform(0, 6), 4, "Z")
    for obj in objects:
        obj.matrix_world = move @ obj.matrix_world
        obj.name = f"{rng.integers(10**9)}"
    assert verdicts() == before
    assert len(before) > 10


def subdivided(name, size, at):
    obj = block(name, size, at)
    modifier = obj.modifiers.new("Fine", "SUBSURF")
    modifier.subdivision_type, modifier.levels = "SIMPLE", 5
    return obj


def shelf():
    boards = [cuboid((1, 0.3, 0.02), (0, 0, z)) for z in (0, 0.4, 0.8)]
    return joined(*boards, cuboid((1, 0.02, 0.82), (0, 0.16, 0.4)))


def dish():
    """The lower half of a sphere, with no thickness."""
    vertices, faces = sphere(0.5, detail=4)
    return vertices, [face for face in faces if vertices[list(face), 2].max() < 0.01]


@pytest.mark.parametrize(
    ("a", "b", "cause", "depth"),
    [
        (plane(), cylinder(0.02, 1, (1, 1, 0.2)), "through", 0.3),
        (plane(), cylinder(0.002, 1, (1, 1, 0.2)), "through", 0.3),
        (plane(), opened(cuboid(centre=(0, 0, 0.48))), "through", 0.02),
        (plane(), (plane(1)[0][:, [0, 2, 1]] + (0, 0, 0.4), plane()[1]), "through", 0.1),
        (plane(), (plane(1)[0][:, [0, 2, 1]] + (0, 0, 0.499), plane()[1]), None, 0),
        (plane(), plane(2), None, 0),
        (plane(), plane(), "duplicate", 0),
        (cuboid((9, 9, 1), (0, 0, -0.5)), opened(cuboid(centre=(0, 0, 0.48))), "sunk", 0.02),
        (cuboid((1, 1, 0.006)), cylinder(0.003, 0.5, (0, 0, 0.1)), "through", 0.147),
        (cuboid((1, 1, 0.008)), cuboid((1, 1, 0.008), (0.5, 0, 0)), "sunk", 0.008),
        (cuboid((0.3, 0.2, 1e-4)), cuboid((0.3, 0.2, 1e-4), (0, 0, 1e-4)), None, 0),
        (cuboid(), cuboid(centre=(0.999, 0, 0)), None, 0),
        (cuboid(), cuboid(centre=(0.002, 0, 0)), "duplicate", 1),
        (cuboid(), joined(cuboid(), cuboid(centre=(3, 0, 0))), "buried", 1),
        (cuboid(), joined(cuboid((0.1,) * 3), cuboid(centre=(3, 0, 0))), "sunk", 0.45),
        (unwelded(cuboid()), cuboid((0.1,) * 3), "buried", 0.45),
        (opened(cuboid()), cuboid((0.1,) * 3), None, 0),
        (inverted(cuboid()), cuboid((0.1,) * 3), None, 0),
        (inverted(cuboid(), 1), cuboid((0.1,) * 3), "buried", 0.45),
        (torus(), cylinder(0.29, 1), None, 0),
        (shelf(), cuboid((0.05, 0.3, 0.2), (0, -0.1, 0.509)), None, 0),
        (shelf(), cuboid((0.05, 0.3, 0.2), (0, -0.1, 0.502)), "sunk", 0.008),
        (dish(), sphere(0.2, (0, 0, -0.301), 4), None, 0),
        (dish(), sphere(0.2, (0, 0, -0.33), 4), "sunk", 0.03),
    ],
)
@pytest.mark.parametrize("turn", [(0, 0, 0), (20, 30, 40)])
def test_hard_pairs(a, b, cause, depth, turn):
    add("A", a, turn=turn), add("B", b, turn=turn)
    found = list(overlaps().values())
    assert [f.cause for f in found] == [cause] * bool(cause)
    if cause:
        assert found[0].actual == pytest.approx(depth, rel=0.1, abs=1e-4)
        assert len(found[0].marks().lines)


@pytest.mark.parametrize(("at", "count"), [((0.003, 0.3, 0), 0), ((0.02, 0.3, 0), 1)])
def test_dense_flat_contact(at, count):
    subdivided("A", (1, 1, 1), at), subdivided("B", (1, 1, 1), (1, 0, 0))
    bpy.data.objects["A"].rotation_euler.x = 0.3
    assert len(overlaps()) == count


def test_finely_divided_thin_panels_that_cross():
    subdivided("A", (0.2, 0.002, 0.2), (0, 0, 0)), subdivided("B", (0.002, 0.2, 0.15), (0, 0, 0))
    assert only(evaluate(tolerance={"contact": 0.005}), "overlap").actual == pytest.approx(
        0.1, rel=0.1
    )


def test_a_mirrored_solid_is_still_solid():
    block("Safe", scale=(-1, 1, 1)), block("Coin", (0.1,) * 3)
    assert only(evaluate(), "overlap").message.startswith("Coin is buried in Safe")


@pytest.mark.parametrize(
    "walls", [cuboid((5, 5, 3)), joined(cuboid((5.4, 5.4, 3.4)), inverted(cuboid((5, 5, 3))))]
)
@pytest.mark.parametrize(("x", "count"), [(2, 0), (2.1, 1)])
def test_things_stand_in_a_room_but_not_in_its_walls(walls, x, count):
    add("Room", walls), lamp("Lamp", at=(0, 0, 1)), block("Chest", at=(x, 2, -1))
    assert [round(f.actual, 3) for f in overlaps().values()] == [0.1] * count


def test_what_is_declared_inside_may_stand_there():
    block("Tank"), block("Fish", (0.1,) * 3)
    entries = {"name": "Tank"}, {"name": "Fish", "inside": "Tank"}
    assert labels(evaluate(*entries)) == []
    bpy.data.objects["Fish"].location.x = 0.48
    assert labels(evaluate(*entries)) == ["Fish:overlap"]


def test_the_place_of_an_overlap_is_where_the_surfaces_cut():
    add("Desk", desk()), add("Cup", cylinder(0.04, 0.1), at=(0.3, 0, 0.835))
    finding = only(evaluate(), "overlap")
    assert finding.message == "Cup is sunk 1.5 cm into Desk"
    assert finding.marks().lines[:, :, 2] == pytest.approx(0.8)


def test_scattered_instances_may_overlap_each_other_and_their_emitter_only():
    field = scatter("Field", add("Rock", sphere()), [(0.3 * i, 0, 0) for i in range(200)])
    lawn = add("Lawn", plane(200))
    field.modifiers[0].node_group.nodes.new("GeometryNodeObjectInfo").inputs[0].default_value = lawn
    scatter("Weeds", block("Weed"), [(1, 0, 0)])
    bpy.data.objects["Weeds"].parent = lawn
    block("Wall", (30, 0.2, 1), (30, 0.5, 0.5))
    assert list(overlaps()) == [frozenset(("Field", "Wall"))]


def test_two_bodies_are_one_finding_and_a_body_with_itself_is_info():
    source = collection("Asset", linked=False)
    block("Left", into=source), block("Right", at=(2, 0, 0), into=source)
    instancer("Gate", source)
    root = add("Bar")
    (
        block("Rod", (3, 0.2, 0.2), (1, 0, 0), parent=root),
        block("Knob", (0.3,) * 3, (1, 0, 0), parent=root),
    )
    found = overlaps({"name": "Bar"})
    assert {pair: f.severity for pair, f in found.items()} == {
        frozenset(("Bar", "Gate")): "error",
        frozenset(("Rod", "Knob")): "info",
    }


def test_an_entrys_own_contact_tolerance():
    block("Sofa", at=(0, 0, 0.48)), block("Rug", (3, 3, 0.2), (0, 0, -0.1))
    assert len(overlaps({"name": "Sofa"})) == 1
    assert overlaps({"name": "Sofa", "tolerance": {"contact": "3 cm"}}) == {}


def test_with_overlap_off_the_box_test_stands_alone():
    block("A"), block("B", at=(0.5, 0, 0))
    assert labels(evaluate(checks={"overlap": "off", "bbox_overlap": "error"})) == [
        "B:bbox_overlap"
    ]


@pytest.mark.parametrize(("minor", "crosses"), [(0.1, False), (0.6, True)])
def test_self_intersection_agrees_with_blenders_tree(minor, crosses):
    from mathutils.bvhtree import BVHTree

    vertices, faces = torus(0.4, minor)
    vertices += np.random.default_rng(0).normal(0, 0.004, vertices.shape)
    faces = [triangle for a, b, c, d in faces for triangle in ((a, b, c), (a, c, d))]
    add("Ring", (vertices, faces))
    tree = BVHTree.FromPolygons(vertices.tolist(), faces, epsilon=0)
    expected = {face for pair in tree.overlap(tree) for face in pair}
    assert of_check(evaluate(), "self_intersection") == []
    found = of_check(evaluate(checks={"self_intersection": "error"}), "self_intersection")
    assert {face for f in found for face in f.elements["FACE"]} == expected
    assert bool(expected) == crosses


def test_shells_that_cross_each_other_are_no_self_intersection():
    add("Cross", joined(cuboid((3, 1, 1)), cuboid((0.5, 3, 0.5))))
    assert labels(evaluate(checks={"self_intersection": "error"})) == []


@pytest.mark.parametrize("surface", [False, True])
def test_fog_is_not_solid(surface):
    block("Crate", at=(0, 0, 0.5))
    tree = coat(block("Fog", (3, 3, 3), (0, 0, 2)), "Mist").node_tree
    volume = tree.nodes.new("ShaderNodeVolumePrincipled")
    tree.links.new(volume.outputs[0], tree.nodes["Material Output"].inputs["Volume"])
    if not surface:
        tree.nodes.remove(tree.nodes["Principled BSDF"])
    report = evaluate()
    assert len(of_check(report, "overlap")) == surface
    assert of_check(report, "floating") == []
