"""What people use in place of Scene Check. Each works on the open scene."""

import importlib
import shutil
import subprocess
import sys
from pathlib import Path

import bpy  # isort: skip  (it must load before bmesh and mathutils)
import bmesh
import numpy as np
import trimesh
from mathutils import Vector

from scenecheck.scene.arrays import read_mesh

DOWNLOADS = Path(__file__).resolve().parent.parent / "build" / "peers"


def mesh_objects():
    return [obj for obj in bpy.context.scene.objects if obj.type == "MESH"]


def bmesh_script():
    """Per object an is_manifold loop, volume and recalculated normals; then each pair's boxes."""
    depsgraph, results, boxes = bpy.context.evaluated_depsgraph_get(), [], []
    for obj in mesh_objects():
        bm = bmesh.new()
        bm.from_object(obj, depsgraph)
        open_edges = sum(not edge.is_manifold for edge in bm.edges)
        volume = bm.calc_volume(signed=True)
        before = [face.normal.copy() for face in bm.faces]
        bmesh.ops.recalc_face_normals(bm, faces=bm.faces)
        flipped = sum(face.normal.dot(old) < 0 for face, old in zip(bm.faces, before, strict=True))
        results.append((open_edges, volume, flipped))
        bm.free()
        x, y, z = zip(*(obj.matrix_world @ Vector(corner) for corner in obj.bound_box), strict=True)
        boxes.append((min(x), max(x), min(y), max(y), min(z), max(z)))
    pairs = [
        (a, b)
        for i, a in enumerate(boxes)
        for b in boxes[i + 1 :]
        if a[0] < b[1]
        and b[0] < a[1]
        and a[2] < b[3]
        and b[2] < a[3]
        and a[4] < b[5]
        and b[4] < a[5]
    ]
    return results, pairs


def fcl():
    """trimesh's CollisionManager finding the pairs that collide. Reading the meshes isn't timed."""
    if len(mesh_objects()) < 2:
        return None
    meshes = []
    for obj in mesh_objects():
        vertices = np.empty(3 * len(obj.data.vertices), np.float32)
        faces = np.empty(3 * len(obj.data.loop_triangles), np.int32)
        obj.data.vertices.foreach_get("co", vertices)
        obj.data.loop_triangles.foreach_get("vertices", faces)
        mesh = trimesh.Trimesh(vertices.reshape(-1, 3), faces.reshape(-1, 3), process=False)
        meshes.append((obj.name, mesh, np.array(obj.matrix_world, float)))

    def run():
        manager = trimesh.collision.CollisionManager()
        for name, mesh, matrix in meshes:
            manager.add_object(name, mesh, matrix)
        return manager.in_collision_internal(return_names=True)

    return run


def toolbox(folder):
    """The Solid and Degenerate checks of Blender's 3D-Print Toolbox, on each object."""
    if not (folder := folder or _download_toolbox()):
        print("The 3D-Print Toolbox is left out: give its folder with --toolbox.")
        return lambda: None
    sys.path.append(str(Path(folder).parent))
    add_on = importlib.import_module(Path(folder).name)
    add_on.register()
    checks = (
        add_on.operators.MESH_OT_print3d_check_solid,
        add_on.operators.MESH_OT_print3d_check_degenerate,
    )
    return lambda: lambda: [check.main_check(obj, []) for obj in mesh_objects() for check in checks]


def _download_toolbox():
    """Debian 12 ships it in blender-data."""
    if not DOWNLOADS.exists() and shutil.which("apt-get"):
        DOWNLOADS.mkdir(parents=True)
        subprocess.run(["apt-get", "download", "blender-data"], cwd=DOWNLOADS, capture_output=True)
        for package in DOWNLOADS.glob("*.deb"):
            subprocess.run(["dpkg-deb", "-x", package, DOWNLOADS], check=True)
    return next(DOWNLOADS.rglob("object_print3d_utils"), None)


def read_arrays():
    """The limit: no checker in Python can take less than getting the meshes out of Blender."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    return [read_mesh(obj.evaluated_get(depsgraph).data) for obj in mesh_objects()]
