"""Builds a small data set in BlenderGym's layout, with edits: python make_gym.py FOLDER

In the Blender program: blender --background --python make_gym.py -- FOLDER

It has one task in each category. The edits are synthetic, and their faults are planted.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

CAMERAS = (5, -6, 4), (-6, -4, 3), (1, 7, 5)
SCRIPTS = {
    "blendshape": 'bpy.data.shape_keys[0].key_blocks["Tall"].value = {}\n',
    "geometry": 'bpy.data.objects["Box"].modifiers["Row"].count = {}\n',
    "lighting": 'bpy.data.lights["Sun"].energy = {}\n',
    "material": (
        'shader = bpy.data.materials["Paint"].node_tree.nodes["Principled BSDF"]\n'
        'shader.inputs["Base Color"].default_value = {}\n'
    ),
    "placement": 'bpy.data.objects["Box"].location.y = {}\n',
}
RED, BLUE, VIOLET = (0.8, 0.1, 0.05, 1), (0.05, 0.2, 0.8, 1), (0.2, 0.2, 0.7, 1)
# Category: its number, the start's value, the goal's, each edit's, and the edit selected.
TASKS = {
    "blendshape": (1, 0, 1, {"near": 0.8, "exact": 1}, "exact"),
    "geometry": (2, 1, 3, {"near": 2, "broken": "three"}, "broken"),
    "lighting": (1, 2, 4, {"dark": 0.5}, "dark"),
    "material": (4, RED, BLUE, {"near": VIOLET}, "near"),
    "placement": (7, 0, 1.5, {"near": 1.2, "far": -2}, "far"),
}


def build_scene(path):
    """A red box on a floor, under a sun, seen by three cameras."""
    import bpy
    from mathutils import Vector

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene = bpy.context.scene
    bpy.ops.mesh.primitive_plane_add(size=9)
    bpy.context.object.name = "Floor"
    bpy.ops.mesh.primitive_cube_add(size=1.4, location=(-0.8, 0, 0.7))
    box = bpy.context.object
    box.name = "Box"
    box.shape_key_add(name="Basis")
    tall = box.shape_key_add(name="Tall")
    tall.value = 0
    for point in tall.data:
        point.co.z += 1.2 * (point.co.z > 0)
    row = box.modifiers.new("Row", "ARRAY")
    row.count, row.relative_offset_displace = 1, (1.15, 0, 0)
    paint = bpy.data.materials.new("Paint")
    if not paint.node_tree:
        paint.use_nodes = True
    paint.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = RED
    box.data.materials.append(paint)
    scene.world = bpy.data.worlds.new("World")
    sun = bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy, sun.rotation_euler = 2, (0.7, 0.2, 0.5)
    scene.collection.objects.link(sun)
    for number, place in enumerate(CAMERAS, 1):
        camera = bpy.data.objects.new(f"Camera{number}", bpy.data.cameras.new("Camera"))
        camera.location = place
        camera.rotation_euler = (
            (Vector(place) - Vector((0, 0, 1))).to_track_quat("Z", "Y").to_euler()
        )
        scene.collection.objects.link(camera)
    scene.render.engine, scene.cycles.use_denoising = "CYCLES", False
    path.parent.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, compress=True)


def write_script(path, category, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(SCRIPTS[category].format(value))
    return str(path)


def make_gym(folder):
    """Writes bench_data/, edits/ and metadata.json, and gives the last one's path."""
    folder = Path(folder).absolute()
    metadata = {"output_dir_name": "synthetic"}
    for category, (number, start, goal, edits, selected) in TASKS.items():
        name = f"{category}{number}"
        blend = folder / "bench_data" / "blender_files" / f"{category}_1_10.blend"
        task, own = folder / "bench_data" / name, folder / "edits" / name
        build_scene(blend)
        entry = {
            "blender_file_path": str(blend),
            "start_script_path": write_script(task / "start.py", category, start),
            "goal_script_path": write_script(task / "goal.py", category, goal),
            "proposal_edits_paths": [
                write_script(own / f"{edit}.py", category, value) for edit, value in edits.items()
            ],
            "selected_edit_path": str(own / f"{selected}.py"),
        }
        metadata[category] = {name: entry}
    path = folder / "metadata.json"
    path.write_text(json.dumps(metadata, indent=2) + "\n")
    return path


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as user_folder:
        # A factory reset would otherwise clear out the user's own extensions.
        os.environ["BLENDER_USER_RESOURCES"] = user_folder
        print(make_gym(sys.argv[-1]))
