"""The demo scene, two cups on a table under a lamp: python tea_table.py OUT.blend [--sound]"""

import argparse
import math
from pathlib import Path

import bpy  # isort: skip  (it must load before bmesh and mathutils)
import bmesh
from mathutils import Matrix

TABLE_HEIGHT = 0.75
# Outlines to spin about Z, as (radius, height), up the outside and down the inside.
CUP = [(0, 0), (0.03, 0), (0.046, 0.03), (0.05, 0.1), (0.045, 0.1), (0.04, 0.032), (0, 0.012)]
BOWL = [(0, 0), (0.06, 0), (0.12, 0.04), (0.14, 0.08), (0.132, 0.08), (0.11, 0.042), (0, 0.012)]
SHADE = [(0.18, 0), (0.14, 0.09), (0.03, 0.15), (0.005, 0.18), (0.005, 0.7), (0, 0.7)]
SHADE_INSIDE = [(0, 0.14), (0.03, 0.14), (0.132, 0.085), (0.172, 0)]


def build(furnished=False):
    """Adds the scene to the open file. `furnished` adds the floor and the chairs of the L3 task."""
    wood = material("Wood", (0.42, 0.22, 0.09), roughness=0.5)
    glaze = material("Glaze", (0.1, 0.35, 0.55), roughness=0.15)
    brass = material("Brass", (0.8, 0.55, 0.2), roughness=0.3)

    table = place("Table", legged((1.2, 0.8), TABLE_HEIGHT, leg=0.06), wood)
    for name, x, y, turn in ("Cup_01", -0.35, -0.15, 200), ("Cup_02", 0.35, -0.1, -20):
        mesh = spun(CUP)
        add_handle(mesh)
        place(name, mesh, glaze, (x, y, TABLE_HEIGHT), turn).parent = table
    place("Bowl", spun(BOWL), glaze, (0, 0.12, TABLE_HEIGHT)).parent = table
    place("Shade", spun(SHADE_INSIDE + SHADE), brass, (0, 0, 1.35))
    place("Lamp", bpy.data.lights.new("Lamp", "POINT"), at=(0, 0, 1.38)).data.energy = 60

    camera = place("Camera", bpy.data.cameras.new("Camera"), at=(2.1, -2.9, 2.0))
    camera.rotation_euler = math.radians(72), 0, math.radians(36)
    bpy.context.scene.camera = camera
    if furnished:
        floor = bmesh.new()
        add_box(floor, (4, 4, 0.05), (0, 0, -0.025))
        place("Floor", floor, material("Stone", (0.5, 0.5, 0.47), roughness=0.8))
        for number, (x, turn) in enumerate([(-0.9, 90), (0.9, -90)], 1):
            chair = legged((0.42, 0.42), 0.45, leg=0.04)
            add_box(chair, (0.42, 0.03, 0.45), (0, 0.195, 0.675))
            place(f"Chair_{number:02}", chair, wood, (x, 0, 0), turn)
    bpy.context.view_layer.update()


def add_mistakes():
    """Spoils the scene that `build` made, in ways that are hard to see."""
    objects = bpy.data.objects
    objects["Cup_01"].parent = None
    objects["Cup_02"].location.z -= 0.02
    objects["Table"].data.transform(Matrix.Diagonal((1, 0.8, 1, 1)))
    objects["Shade"].data.flip_normals()
    bowl = bmesh.new()
    bowl.from_mesh(objects["Bowl"].data)
    bowl.faces.remove(min(bowl.faces, key=lambda face: face.calc_center_median().y))
    bowl.to_mesh(objects["Bowl"].data)
    bpy.context.view_layer.update()


def material(name, colour, roughness):
    made = bpy.data.materials.new(name)
    if made.node_tree is None:
        made.use_nodes = True
    shader = made.node_tree.nodes["Principled BSDF"]
    shader.inputs["Base Color"].default_value = made.diffuse_color = (*colour, 1)
    shader.inputs["Roughness"].default_value = made.roughness = roughness
    return made


def place(name, data, surface=None, at=(0, 0, 0), turn=0):
    if isinstance(data, bmesh.types.BMesh):
        shape, data = data, bpy.data.meshes.new(name)
        bmesh.ops.recalc_face_normals(shape, faces=shape.faces)
        shape.to_mesh(data)
        data.shade_smooth()
        data.set_sharp_from_angle(angle=math.radians(50))
        data.materials.append(surface)
    obj = bpy.data.objects.new(name, data)
    obj.location, obj.rotation_euler.z = at, math.radians(turn)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def add_box(mesh, size, centre):
    bmesh.ops.create_cube(mesh, size=1, matrix=Matrix.LocRotScale(centre, None, size))


def legged(top, height, leg, thickness=0.04):
    mesh = bmesh.new()
    add_box(mesh, (*top, thickness), (0, 0, height - thickness / 2))
    length = height - thickness
    for x in leg - top[0] / 2, top[0] / 2 - leg:
        for y in leg - top[1] / 2, top[1] / 2 - leg:
            add_box(mesh, (leg, leg, length), (x, y, length / 2))
    return mesh


def spun(outline):
    mesh = bmesh.new()
    points = [mesh.verts.new((radius, 0, height)) for radius, height in outline]
    edges = [mesh.edges.new(pair) for pair in zip(points, points[1:], strict=False)]
    bmesh.ops.spin(mesh, geom=points + edges, axis=(0, 0, 1), angle=math.tau, steps=32)
    bmesh.ops.remove_doubles(mesh, verts=mesh.verts, dist=1e-5)
    return mesh


def add_handle(cup):
    start = Matrix.Translation((0.046, 0, 0.088)) @ Matrix.Rotation(math.pi / 2, 4, "Y")
    ring = bmesh.ops.create_circle(cup, segments=10, radius=0.005, matrix=start)["verts"]
    edges = [edge for edge in cup.edges if edge.verts[0] in ring]
    bmesh.ops.spin(cup, geom=edges, cent=(0.046, 0, 0.064), axis=(0, 1, 0), angle=math.pi, steps=12)
    bmesh.ops.holes_fill(cup, edges=cup.edges)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Builds the demo scene.")
    parser.add_argument("out", type=Path, help="the .blend file to write")
    parser.add_argument("--sound", action="store_true", help="leave the mistakes out")
    parser.add_argument("--furnished", action="store_true", help="add a floor and two chairs")
    options = parser.parse_args()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    build(options.furnished)
    if not options.sound:
        add_mistakes()
    options.out.parent.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(options.out.resolve()))
