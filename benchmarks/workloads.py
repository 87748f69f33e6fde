"""Seeded scenes to time. Each builder starts from an empty file."""

import bpy  # isort: skip  (it must load before bmesh and mathutils)
import bmesh
import numpy as np


def fresh():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def mesh_from(vertices, faces):
    mesh = bpy.data.meshes.new("Mesh")
    mesh.vertices.add(len(vertices))
    mesh.vertices.foreach_set("co", np.asarray(vertices, np.float32).ravel())
    mesh.loops.add(faces.size)
    mesh.loops.foreach_set("vertex_index", faces.astype(np.int32).ravel())
    mesh.polygons.add(len(faces))
    mesh.polygons.foreach_set(
        "loop_start", np.arange(0, faces.size, faces.shape[1], dtype=np.int32)
    )
    mesh.update(calc_edges=True)
    return mesh


def place(name, data, at=(0, 0, 0), turn=(0, 0, 0)):
    obj = bpy.data.objects.new(name, data)
    obj.location, obj.rotation_euler = at, turn
    bpy.context.scene.collection.objects.link(obj)
    return obj


def torus(rings, sides, major=1.0, minor=0.3):
    u, v = np.meshgrid(np.arange(rings) / rings, np.arange(sides) / sides, indexing="ij")
    u, v = 2 * np.pi * u, 2 * np.pi * v
    reach = major + minor * np.cos(v)
    vertices = np.stack([reach * np.cos(u), reach * np.sin(u), minor * np.sin(v)], -1)
    grid = np.arange(rings * sides).reshape(rings, sides)
    quads = [np.roll(grid, shift, (0, 1)) for shift in ((0, 0), (-1, 0), (-1, -1), (0, -1))]
    return vertices.reshape(-1, 3), np.stack(quads, -1).reshape(-1, 4)


def primitive(operator, **settings):
    bm = bmesh.new()
    operator(bm, **settings)
    faces = [[vertex.index for vertex in face.verts] for face in bm.faces]
    return np.array([vertex.co for vertex in bm.verts]), np.array(faces)


def floor(width, height=0.0):
    vertices, faces = primitive(bmesh.ops.create_cube, size=1)
    return place("Floor", mesh_from(vertices * (width, width, 0.2), faces), (0, 0, height - 0.1))


def dense_mesh(faces=500_000):
    fresh()
    sides = round((faces / 2) ** 0.5)
    place("Ring", mesh_from(*torus(2 * sides, sides)))


def objects_on_a_floor(count=2_000, seed=0):
    """Each has a mesh of its own, of 512 faces, and is turned about Z."""
    fresh()
    rng, side = np.random.default_rng(seed), int(np.ceil(count**0.5))
    floor(side + 2)
    for i in range(count):
        vertices, faces = torus(32, 16, rng.uniform(0.2, 0.3), rng.uniform(0.05, 0.1))
        at = i % side - side / 2, i // side - side / 2, -vertices[:, 2].min()
        place(f"Ring.{i:05}", mesh_from(vertices, faces), at, (0, 0, rng.uniform(0, 6.28)))


def heaped_rocks(count=200, seed=0):
    """Lumpy spheres of 5,120 triangles, so close that about 2.5 box pairs meet for each."""
    fresh()
    rng = np.random.default_rng(seed)
    sphere, faces = primitive(bmesh.ops.create_icosphere, subdivisions=5, radius=1)
    for i in range(count):
        waves = np.sin(sphere @ rng.normal(0, 3, (3, 6)) + rng.uniform(0, 6.28, 6))
        vertices = sphere * 0.5 * (1 + 0.04 * waves.sum(axis=1, keepdims=True))
        at = rng.uniform(0, 1.15 * count ** (1 / 3), 3)
        place(f"Rock.{i:04}", mesh_from(vertices, faces), at, rng.uniform(0, 6.28, 3))


def instances(count=100_000, meshes=10, seed=0):
    """Geometry nodes scatter the meshes, turned at random, just above a floor."""
    fresh()
    rng, side = np.random.default_rng(seed), count**0.5
    floor(side + 2)
    sources = bpy.data.collections.new("Sources")
    for i in range(meshes):
        mesh = mesh_from(*torus(32, 16, 0.2 + 0.01 * i, 0.05))
        sources.objects.link(bpy.data.objects.new(f"Source.{i}", mesh))
    points = rng.uniform(-side / 2, side / 2, (count, 3)) * (1, 1, 0) + (0, 0, 0.05)
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    for way in "INPUT", "OUTPUT":
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    kinds = "NodeGroupInput GeometryNodeCollectionInfo FunctionNodeRandomValue"
    start, info, random = map(tree.nodes.new, kinds.split())
    put, end = tree.nodes.new("GeometryNodeInstanceOnPoints"), tree.nodes.new("NodeGroupOutput")
    info.inputs["Collection"].default_value = sources
    info.inputs["Separate Children"].default_value = put.inputs["Pick Instance"].default_value = (
        True
    )
    random.data_type = "FLOAT_VECTOR"
    random.inputs[1].default_value = 0, 0, 6.28
    tree.links.new(start.outputs[0], put.inputs["Points"])
    tree.links.new(info.outputs[0], put.inputs["Instance"])
    tree.links.new(random.outputs[0], put.inputs["Rotation"])
    tree.links.new(put.outputs[0], end.inputs[0])
    field = place("Field", mesh_from(points, np.empty((0, 3), int)))
    field.modifiers.new("Scatter", "NODES").node_group = tree


def many_shells(count=50_000):
    fresh()
    cube, faces = primitive(bmesh.ops.create_cube, size=0.5)
    side = int(np.ceil(count ** (1 / 3)))
    centres = np.array(np.unravel_index(np.arange(count), (side,) * 3)).T
    every_face = faces + 8 * np.arange(count)[:, None, None]
    place("Gravel", mesh_from((cube + centres[:, None]).reshape(-1, 3), every_face.reshape(-1, 4)))


def like_names(count=2_000):
    """Gives its task: every entry is called Box, and only its place and size tell which."""
    fresh()
    cube, faces = primitive(bmesh.ops.create_cube, size=0.5)
    mesh, entries = mesh_from(cube, faces), []
    for i in np.random.default_rng(0).permutation(count).tolist():
        place(f"Box.{len(entries):05}", mesh, at := (i % 50, i // 50, 0.25))
        entries.append({"name": "Box", "location": at, "dimensions": [0.5] * 3})
    return {"objects": sorted(entries, key=lambda entry: entry["location"])}


def parent_chain(depth=1_000):
    """Gives its task."""
    fresh()
    mesh, parent, entries = mesh_from(*primitive(bmesh.ops.create_cube, size=0.5)), None, []
    for i in range(depth):
        link = place(f"Link.{i:05}", mesh, (0, 0, 0.5))
        link.parent, parent = parent, link
        entries.append({"name": link.name, "parent": link.parent and link.parent.name})
    return {"objects": entries}
