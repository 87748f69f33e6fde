"""A small lit scene with two cameras, which renders in a moment."""

import bpy
from mathutils import Vector
from scenes import add, block, lamp


def camera(name, at):
    obj = add(name, bpy.data.cameras.new(name), at)
    obj.rotation_euler = Vector(at).to_track_quat("Z", "Y").to_euler()
    return obj


def room():
    scene = bpy.context.scene
    block("Floor", (4, 4, 0.1), (0, 0, -0.05))
    block("Crate", at=(0, 0, 0.5))
    lamp("Lamp", energy=500, at=(2, -2, 3))
    scene.camera = camera("Camera1", (3, -4, 3))
    camera("Camera3", (-4, 2, 3))
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 2, False
    scene.render.resolution_x, scene.render.resolution_y = 32, 24
    bpy.context.view_layer.update()
    return scene


def save(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    return str(path)


def inventory():
    """All that a comparison might leave changed."""
    data, scene = bpy.data, bpy.context.scene
    kinds = data.scenes, data.objects, data.cameras, data.lights, data.worlds, data.images
    placed = [(tuple(obj.location), obj.hide_render, obj.hide_viewport) for obj in scene.objects]
    own = scene.camera, scene.world, scene.frame_current, scene.render.engine, scene.cycles.samples
    return [kind.keys() for kind in kinds], placed, own, data.filepath, data.is_dirty
