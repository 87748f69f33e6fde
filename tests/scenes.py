"""Scene builders and report readers for the tests."""

import math

import bpy  # isort: skip  (it must load before bmesh and mathutils)
import bmesh
import numpy as np

import scenecheck

BOX_CORNERS = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
BOX_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def cuboid(size=(1, 1, 1), centre=(0, 0, 0)):
    """A shape: (vertices, faces). The last face is the top."""
    return BOX_CORNERS * size + centre, list(BOX_FACES)


def plane(size=10):
    return BOX_CORNERS[::2] * (size, size, 0), [(0, 2, 3, 1)]


def _primitive(operator, centre, **settings):
    bm = bmesh.new()
    operator(bm, **settings)
    bm.verts.index_update()
    vertices = np.array([v.co for v in bm.verts]) + centre
    return vertices, [tuple(v.index for v in face.verts) for face in bm.faces]


def sphere(radius=0.5, centre=(0, 0, 0), detail=3):
    return _primitive(bmesh.ops.create_icosphere, centre, subdivisions=detail, radius=radius)


def cylinder(radius, height, centre=(0, 0, 0), sides=24):
    settings = {"radius1": radius, "radius2": radius, "depth": height, "segments": sides}
    return _primitive(bmesh.ops.create_cone, centre, cap_ends=True, **settings)


def torus(major=0.4, minor=0.1, rings=24, sides=10):
    u, v = np.meshgrid(np.arange(rings) / rings, np.arange(sides) / sides, indexing="ij")
    reach = major + minor * np.cos(v * math.tau)
    x, y = reach * np.cos(u * math.tau), reach * np.sin(u * math.tau)
    grid = np.arange(rings * sides).reshape(rings, sides)
    quads = [np.roll(grid, shift, (0, 1)) for shift in ((0, 0), (-1, 0), (-1, -1), (0, -1))]
    vertices = np.stack([x, y, minor * np.sin(v * math.tau)], -1).reshape(-1, 3)
    return vertices, np.stack(quads, -1).reshape(-1, 4).tolist()


def joined(*shapes):
    starts = np.cumsum([0, *(len(vertices) for vertices, _ in shapes)])
    faces = [
        tuple(int(v + start) for v in face)
        for (_, own), start in zip(shapes, starts, strict=False)
        for face in own
    ]
    return np.concatenate([vertices for vertices, _ in shapes]), faces


def inverted(shape, first=None):
    vertices, faces = shape
    first = len(faces) if first is None else first
    return vertices, [face[::-1] for face in faces[:first]] + faces[first:]


def opened(shape):
    return shape[0], shape[1][:-1]


def unwelded(shape):
    vertices, faces = shape
    return joined(*((vertices[list(face)], [range(len(face))]) for face in faces))


def desk():
    """1.4 x 0.7 x 0.8, standing on z = 0, with a top 4 cm thick."""
    legs = [cuboid((0.06, 0.06, 0.76), (x, y, 0.38)) for x in (-0.6, 0.6) for y in (-0.3, 0.3)]
    return joined(cuboid((1.4, 0.7, 0.04), (0, 0, 0.78)), *legs)


def add(name, data=None, at=(0, 0, 0), turn=(0, 0, 0), scale=(1, 1, 1), parent=None, into=None):
    """An object from a shape, a data-block, or None for an Empty. `at` is in world space."""
    if isinstance(data, tuple):
        vertices, faces = data
        data = bpy.data.meshes.new(name)
        data.from_pydata(np.asarray(vertices).tolist(), [], faces)
    obj = bpy.data.objects.new(name, data)
    (into or bpy.context.scene.collection).objects.link(obj)
    obj.location, obj.rotation_euler, obj.scale = at, np.radians(turn), scale
    if parent:
        bpy.context.view_layer.update()
        obj.parent, obj.matrix_parent_inverse = parent, parent.matrix_world.inverted()
    return obj


def block(name, size=(1, 1, 1), at=(0, 0, 0), **placement):
    return add(name, cuboid(size), at, **placement)


def lamp(name, kind="POINT", energy=100, at=(0, 0, 3), **placement):
    data = bpy.data.lights.new(name, kind)
    data.energy = energy
    return add(name, data, at, **placement)


def collection(name, linked=True):
    made = bpy.data.collections.new(name)
    if linked:
        bpy.context.scene.collection.children.link(made)
    return made


def instancer(name, source, **placement):
    obj = add(name, **placement)
    obj.instance_type, obj.instance_collection = "COLLECTION", source
    return obj


def scatter(name, source, points):
    """An object whose geometry nodes put an instance of `source` on each point."""
    obj = add(name, (np.array(points, float), []))
    tree = bpy.data.node_groups.new(name, "GeometryNodeTree")
    for side in "INPUT", "OUTPUT":
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = "NodeGroupInput GeometryNodeObjectInfo GeometryNodeInstanceOnPoints NodeGroupOutput"
    start, info, place, end = map(tree.nodes.new, kinds.split())
    info.inputs["Object"].default_value = source
    tree.links.new(start.outputs[0], place.inputs["Points"])
    tree.links.new(info.outputs["Geometry"], place.inputs["Instance"])
    tree.links.new(place.outputs[0], end.inputs[0])
    obj.modifiers.new("Scatter", "NODES").node_group = tree
    source.hide_render = True
    return obj


def coat(obj, name):
    material = bpy.data.materials.get(name) or bpy.data.materials.new(name)
    if material.node_tree is None:
        material.use_nodes = True
    obj.data.materials.append(material)
    return material


def evaluate(*entries, **task):
    return scenecheck.evaluate({"objects": list(entries), **task})


def labels(report, severity="error"):
    """The findings as sorted "Object:check" strings."""
    return sorted(f"{f.object}:{f.check}" for f in report.findings if f.severity == severity)


def of_check(report, check):
    return [finding for finding in report.findings if finding.check == check]


def only(report, check):
    (finding,) = of_check(report, check)
    return finding
