"""Hold the engine to a folder of real files: python tools/check_corpus.py FOLDER

The folder's index.csv gives each file's object and triangle counts. Non-manifold edges and
volumes are compared with bmesh. Then Task from Scene is held to each file.
"""

import csv
import math
import os
import sys
import tempfile
from pathlib import Path

USER_FOLDER = tempfile.TemporaryDirectory()
os.environ["BLENDER_USER_RESOURCES"] = USER_FOLDER.name

import bpy  # noqa: E402  # isort: skip  (it must load before bmesh)
import bmesh  # noqa: E402
from prove_drafts import unfaithful  # noqa: E402

import scenecheck  # noqa: E402
from scenecheck.scene.opening import open_scene  # noqa: E402


def by_bmesh():
    """By object: non-manifold edges, each distinct mesh once, and the volume of a lone mesh."""
    found = {}
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        obj = instance.object
        if obj.type == obj.original.type == "MESH":
            meshes = found.setdefault((instance.parent or obj).name, {})
            if (key := obj.data.as_pointer()) not in meshes:
                bm = bmesh.new()
                bm.from_mesh(obj.to_mesh())
                obj.to_mesh_clear()
                volume = bm.calc_volume() * abs(instance.matrix_world.determinant())
                meshes[key] = sum(not edge.is_manifold for edge in bm.edges), volume
                bm.free()
    return {name: list(meshes.values()) for name, meshes in found.items()}


def miscounts(row, report):
    triangles = sum(obj["triangles"] for obj in report.objects)
    if triangles != int(row["evaluated_triangles"]) and not report.not_rendered:
        shown = bpy.context.evaluated_depsgraph_get().object_instances
        own = sum(len(i.object.data.loop_triangles) for i in shown if i.object.type == "MESH")
        if triangles == own:  # this Blender's geometry nodes build another scene than the index's
            return
    if (instances := sum(obj["instances"] for obj in report.objects)) != int(row["instances"]):
        yield f"{instances} instances, not {row['instances']}"
    # The index counts the triangles of objects that are disabled for render, too.
    if not report.not_rendered and triangles != int(row["evaluated_triangles"]):
        yield f"{triangles} triangles, not {row['evaluated_triangles']}"


def disagreements(row, report):
    yield from (finding.message for finding in report.findings if finding.cause == "crash")
    objects = len(report.objects) + len(report.not_rendered)
    if row["file"].endswith(".blend") and objects != int(row["objects"]):
        yield f"{objects} objects, not {row['objects']}"
    yield from miscounts(row, report)
    turned = {f.object for f in report.findings if f.check in ("normals", "inner_shell")}
    oracle = by_bmesh()
    for obj in report.objects:
        meshes = oracle.get(obj["name"], [])
        if (edges := sum(count for count, _ in meshes)) != obj["non_manifold_edges"]:
            yield f"{obj['name']}: {obj['non_manifold_edges']} non-manifold edges, not {edges}"
        if meshes and obj["volume"] and not obj["instances"] and obj["name"] not in turned:
            volume = meshes[0][1] * bpy.context.scene.unit_settings.scale_length**3
            # A bent n-gon has no one volume: it depends on the triangulation.
            if not math.isclose(obj["volume"], volume, rel_tol=0.02):
                yield f"{obj['name']}: volume {obj['volume']}, not {volume}"


def main(folder):
    passed = failed = 0
    with open(folder / "index.csv", encoding="utf-8") as index:
        for row in csv.DictReader(index):
            try:
                open_scene(folder / row["file"])
            except scenecheck.SceneCheckError as error:
                if bpy.app.version >= (4, 5):
                    raise
                print(f"Too new for this Blender: {error}")
                continue
            problems = list(disagreements(row, scenecheck.evaluate()))
            problems += unfaithful(Path(USER_FOLDER.name, f"{row['file']}.json"))
            for problem in problems:
                print(f"FAIL {row['file']}: {problem}")
            passed, failed = passed + (not problems), failed + bool(problems)
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0 or not passed)


if __name__ == "__main__":
    scenecheck.register()
    try:
        sys.exit(main(Path(sys.argv[1])))
    finally:
        scenecheck.unregister()
