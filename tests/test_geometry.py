"""The array code against independent oracles, on seeded random input."""

import itertools

import numpy as np
import pytest
import scenes
import trimesh
from scenes import bmesh
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from scenecheck.geometry import boxes
from scenecheck.geometry.arrays import components
from scenecheck.geometry.forest import Forest
from scenecheck.geometry.survey import survey_all, survey_of
from scenecheck.geometry.triangulation import triangles_of
from scenecheck.scene.arrays import read_mesh
from scenecheck.task.assignment import cheapest_pairs


def as_bmesh(mesh):
    bm = bmesh.new()
    bm.from_mesh(mesh)
    return bm


def random_solid(rng, centre=(0, 0, 0)):
    shapes = (
        scenes.cuboid(),
        scenes.sphere(detail=2),
        scenes.cylinder(0.4, 1, sides=7),
        scenes.torus(),
    )
    vertices, faces = shapes[rng.integers(len(shapes))]
    return vertices * rng.uniform(0.5, 1, 3) + centre, faces


def damaged_mesh(rng):
    """Solids with faces removed, flipped and added, and vertices fused."""
    vertices, faces = scenes.joined(*(random_solid(rng, (3 * i, 0, 0)) for i in range(3)))
    faces = [face[::-1] if rng.random() < 0.03 else face for face in faces]
    for _ in range(rng.integers(3)):
        faces.pop(rng.integers(len(faces)))
    for _ in range(rng.integers(3)):
        face = faces[rng.integers(len(faces))]
        if (tip := int(rng.integers(len(vertices)))) not in face:
            faces.append((face[0], face[1], tip))
    for _ in range(rng.integers(3)):
        a, b = map(int, rng.integers(len(vertices), size=2))
        if not any(a in face and b in face for face in faces):
            faces = [tuple(a if v == b else v for v in face) for face in faces]
    return scenes.add("Damaged", (vertices, faces)).data


def test_manifold_elements_equal_bmesh_whether_surveyed_alone_or_together():
    rng = np.random.default_rng(1)
    originals = [damaged_mesh(rng) for _ in range(120)]
    together = [read_mesh(mesh) for mesh in originals]
    list(survey_all(together))
    pinches = 0
    for original, batched in zip(originals, together, strict=True):
        bm = as_bmesh(original)
        edges = {e.index for e in bm.edges if not e.is_manifold}
        simple = [
            v for v in bm.verts if v.link_faces and all(len(e.link_faces) < 3 for e in v.link_edges)
        ]
        pinched = {v.index for v in simple if not v.is_manifold}
        pinches += len(pinched)
        for flaws in survey_of(batched).flaws, survey_of(read_mesh(original)).flaws:
            assert set(flaws.non_manifold_edges) == edges
            assert set(flaws.pinched_verts) & {v.index for v in simple} == pinched
            assert set(flaws.loose_verts) == {v.index for v in bm.verts if not v.link_edges}
    assert pinches > 20


@pytest.mark.parametrize("seed", range(20))
def test_faces_to_flip_and_volume_equal_bmesh(seed):
    rng = np.random.default_rng(seed)
    vertices, faces = scenes.joined(*(random_solid(rng, (3 * i, 0, 0)) for i in range(3)))
    share = rng.choice([0.02, 0.5, 0.9])
    obj = scenes.add("Mesh", (vertices, [f[::-1] if rng.random() < share else f for f in faces]))
    bm = as_bmesh(obj.data)
    before = [face.normal.copy() for face in bm.faces]
    bmesh.ops.recalc_face_normals(bm, faces=bm.faces[:])
    flipped = [
        f.index for f, normal in zip(bm.faces, before, strict=True) if f.normal.dot(normal) < 0
    ]
    report = scenes.evaluate()
    found = [list(f.elements["FACE"]) for f in scenes.of_check(report, "normals")]
    assert found == ([flipped] if flipped else [])
    assert report.objects[0]["volume"] == pytest.approx(bm.calc_volume(), rel=1e-3)


def test_triangles_cover_concave_faces_exactly():
    rng = np.random.default_rng(2)
    shapes = []
    for sides in [4] * 30 + list(range(5, 30)):
        angles = (np.arange(sides) + rng.uniform(0, 0.9, sides)) * 2 * np.pi / sides
        ring = np.array([np.cos(angles), np.sin(angles), 0 * angles]) * rng.uniform(0.1, 1, sides)
        shapes.append((ring.T, [range(sides)]))
    original = scenes.add("Stars", scenes.joined(*shapes)).data
    mesh = read_mesh(original)
    (whole,) = triangles_of([mesh])
    a, b, c = mesh.positions[whole.verts]
    areas = np.bincount(whole.faces(), np.abs(np.cross(b - a, c - a)[:, 2]) / 2)
    assert areas == pytest.approx([face.area for face in original.polygons], rel=1e-4)


def test_a_triangle_and_a_pentagon_are_not_read_as_two_quads():
    ring = np.random.default_rng(0).random((7, 3))
    mesh = scenes.add("Mixed", (ring, [(0, 1, 2), (3, 0, 4, 5, 6)])).data
    assert list(read_mesh(mesh).face_starts) == [0, 3, 8]


@pytest.mark.parametrize("seed", range(6))
def test_components_equal_scipy(seed):
    rng = np.random.default_rng(seed)
    count = 40_000
    a, b = rng.integers(count, size=(2, rng.integers(5_000, 60_000)))
    if seed == 0:
        a, b = np.arange(count - 1), np.full(count - 1, count - 1)
    total, labels = connected_components(coo_matrix((a * 0 + 1, (a, b)), (count, count)), False)
    ours = components(count, a, b)
    assert ours[1] == total
    assert np.array_equal(ours[0], labels)


@pytest.mark.parametrize("seed", range(6))
def test_sweep_finds_the_same_pairs_as_trying_all(seed):
    rng = np.random.default_rng(seed)
    low = rng.integers(0, 30, (500, 3)) * (1, 1, seed % 2)
    every = np.stack([low, low + rng.pareto(1.5, (500, 3)).round()], axis=1)
    every[7] = boxes.EMPTY
    meet = (every[:, None, 0] <= every[None, :, 1]).all(axis=2)
    meet &= meet.T
    assert np.array_equal(boxes.meeting(every), np.nonzero(np.triu(meet, 1)))
    assert np.array_equal(boxes.meeting(every[:90], every[90:]), np.nonzero(meet[:90, 90:]))


@pytest.mark.parametrize("shape", list(itertools.product((1, 7, 30), repeat=2)))
def test_assignment_is_as_cheap_as_scipys(shape):
    for seed in range(5):
        costs = np.random.default_rng(seed).integers(0, 6, shape).astype(float)
        rows, columns = zip(*cheapest_pairs(costs), strict=True)
        assert len(set(rows)) == len(set(columns)) == min(shape)
        assert costs[rows, columns].sum() == costs[linear_sum_assignment(costs)].sum()


def test_forest_agrees_with_blenders_tree_and_with_winding_numbers():
    from mathutils.bvhtree import BVHTree

    rng = np.random.default_rng(3)
    solids = [
        trimesh.creation.torus(1, 0.3),
        trimesh.creation.box(),
        trimesh.creation.icosphere(4),
        trimesh.creation.cylinder(0.5, 2),
    ]
    whole = trimesh.util.concatenate(solids)
    counts = np.array([len(solid.faces) for solid in solids])
    forest = Forest(
        whole.vertices.T.copy(), whole.faces.T.copy(), counts, np.ones(counts.sum(), bool)
    )
    pieces, points = rng.integers(4, size=600), rng.uniform(-1.2, 1.2, (600, 3))
    distances = np.linalg.norm(forest.nearest(pieces, points.T)[0].T - points, axis=1)
    inside = forest.encloses(pieces, points.T)
    trees = [BVHTree.FromPolygons(s.vertices.tolist(), s.faces.tolist()) for s in solids]
    for piece, point, distance, enclosed in zip(pieces, points, distances, inside, strict=True):
        assert distance == pytest.approx(trees[piece].find_nearest(point)[3], abs=1e-5)
        a, b, c = (
            corner / np.linalg.norm(corner, axis=1)[:, None]
            for corner in (solids[piece].triangles - point).transpose(1, 0, 2)
        )
        angles = np.arctan2((a * np.cross(b, c)).sum(1), 1 + (a * b + b * c + c * a).sum(1))
        assert enclosed == (angles.sum() > np.pi)
