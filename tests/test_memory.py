"""An evaluation that reuses the last one's work gives what a fresh one gives."""

import subprocess
import sys

import numpy as np
import pytest
from scenes import (
    add,
    block,
    bmesh,
    bpy,
    coat,
    collection,
    cuboid,
    desk,
    instancer,
    lamp,
    opened,
    scatter,
    sphere,
)

from scenecheck import evaluation
from scenecheck.geometry import penetration
from scenecheck.scene import reader

EDITS = """vertex flip edit_mode modifier setting move scale parent material slot frame undo task
    hide eye rename delete copy data units lamp"""


def furnish(rng):
    block("Room", (6, 6, 4), (1, 1, 1.9)), lamp("Lamp", at=(0, 0, 3))
    shapes = cuboid((0.6,) * 3), sphere(0.4, detail=2), desk(), opened(cuboid((0.5,) * 3))
    for i in range(10):
        thing = add(f"Thing{i}", shapes[i % 4], rng.uniform(0, 2, 3), rng.uniform(0, 90, 3))
        coat(thing, "Wood")
    add("Twin", bpy.data.objects["Thing0"].data, (1, 0, 0.3))
    source = collection("Asset")
    block("Seat", (0.4,) * 3, (2, 2, 0.2), into=source), instancer("Copy", source, at=(-1, 0, 0))
    scatter("Field", block("Pebble", (0.2,) * 3), rng.uniform(0, 2, (8, 3)))
    bpy.data.objects["Thing1"].modifiers.new("Wave", "WAVE")
    bpy.data.objects["Thing4"].modifiers.new("Cut", "BOOLEAN").object = bpy.data.objects["Thing8"]
    bpy.ops.ed.undo_push()


def edit(rng, task):
    meshes = [
        obj for obj in bpy.context.scene.objects if obj.type == "MESH" and obj.name != "Field"
    ]
    obj, other = (meshes[i] for i in rng.choice(len(meshes), 2, replace=False))
    kind = rng.choice(EDITS.split())
    if kind == "vertex":
        obj.data.vertices[0].co += type(obj.location)(rng.normal(0, 0.3, 3))
    elif kind == "flip":
        obj.data.flip_normals()
        obj.data.update()
    elif kind == "edit_mode" and obj.visible_get():
        bpy.context.view_layer.objects.active = obj
        bpy.ops.object.mode_set(mode="EDIT")
        bm = bmesh.from_edit_mesh(obj.data)
        bmesh.ops.translate(bm, verts=bm.verts[:][:3], vec=(0, 0.2, 0.3))
        bmesh.update_edit_mesh(obj.data)
    elif kind == "modifier":
        obj.modifiers.new("Added", rng.choice(["SOLIDIFY", "DISPLACE", "MIRROR"]))
    elif kind == "setting" and obj.modifiers:
        switch = rng.choice(["show_render", "show_viewport"])
        setattr(obj.modifiers[0], switch, not getattr(obj.modifiers[0], switch))
    elif kind == "move":
        obj.location = rng.uniform(0, 2, 3)
    elif kind == "scale":
        obj.scale = rng.choice([-1, 0.5, 2], 3)
    elif kind == "parent" and not other.parent:
        obj.parent = other
    elif kind == "material":
        obj.data.materials.append(None)
        obj.data.polygons[0].material_index = 1
    elif kind == "slot" and obj.data.materials:
        obj.data.materials.pop(index=0)
    elif kind == "frame":
        bpy.context.scene.frame_set(int(rng.integers(1, 50)))
    elif kind == "undo" and bpy.ops.ed.undo.poll():
        bpy.ops.ed.undo()
    elif kind == "task":
        task["objects"] = [
            {"name": obj.name, rng.choice(["on", "inside"]): other.name},
            {"name": other.name},
        ]
        task["tolerance"] = {"contact": rng.choice([0.001, 0.05])}
    elif kind == "hide":
        obj.hide_render = not obj.hide_render
    elif kind == "eye":
        obj.hide_set(True)
    elif kind == "rename":
        obj.name = f"Renamed{rng.integers(99)}"
    elif kind == "delete" and len(meshes) > 5:
        bpy.data.objects.remove(obj)
    elif kind == "copy":
        bpy.context.scene.collection.objects.link(obj.copy())
    elif kind == "data":
        obj.data = other.data
    elif kind == "units":
        bpy.context.scene.unit_settings.scale_length = rng.choice([1, 0.5])
    elif kind == "lamp":
        bpy.data.objects["Lamp"].location.z = rng.choice([3, 9])
    return kind


def rounded(value):
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [rounded(item) for item in value]
    return pytest.approx(value, abs=1e-5) if isinstance(value, float) else value


def assert_as_fresh(task, history):
    resolved = evaluation.resolve_task(task)
    remembered = evaluation.evaluate(resolved).to_dict()
    fresh = evaluation.Evaluation(resolved, remember=False).run().to_dict()
    assert remembered == rounded(fresh), history
    assert "could not run" not in str(remembered)
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")


@pytest.mark.parametrize("seed", range(4))
def test_after_any_edit_the_remembered_result_equals_a_fresh_one(seed):
    rng = np.random.default_rng(seed)
    furnish(rng)
    task, history = {}, []
    for _ in range(30):
        history.append(edit(rng, task))
        assert_as_fresh(task, history)
        bpy.ops.ed.undo_push()


@pytest.mark.parametrize("seed", range(4))
def test_a_move_hides_no_other_edit(seed):
    rng = np.random.default_rng(seed)
    for _ in range(20):
        bpy.ops.wm.read_homefile(use_empty=True)
        lamp("Lamp"), block("Room", (6, 6, 4), (1, 1, 1.9))
        for i in range(6):
            thing = block(f"Thing{i}", at=rng.uniform(0, 2, 3))
            coat(thing, "Wood"), thing.modifiers.new("Thick", "SOLIDIFY")
        task = {}
        evaluation.evaluate(evaluation.resolve_task(task))
        kind = edit(rng, task)
        for obj in bpy.data.objects:
            obj.location.x += rng.normal(0, 0.1)
        assert_as_fresh(task, kind)


def label():
    curve = bpy.data.curves.new("Label", "FONT")
    curve.body = "a"
    return add("Label", curve, (0, 5, 0)).data


def shape_key(box):
    box.shape_key_add()
    key = box.shape_key_add()
    key.data[0].co.z, key.value = -3, 0
    return key


def in_collection(linked):
    asset = collection("Asset", linked)
    block("Seat", at=(0, 5, 0), into=asset), instancer("Copy", asset, at=(5, 0, 0))
    return asset


def layer_of(asset):
    return bpy.context.view_layer.layer_collection.children[asset.name]


def other_scene():
    scene = bpy.data.scenes.new("Set")
    scene.collection.objects.link(bpy.data.objects.new("Far", bpy.data.objects["Box"].data))
    return scene


def driven(owner, switch):
    """Gives the location whose X sets the switch."""
    driver = owner.driver_add(switch).driver
    target = driver.variables.new().targets[0]
    target.id, target.data_path, driver.expression = block("Handle"), "location.x", "var > 1"
    return target.id.location


def copying(box):
    constraint = box.constraints.new("COPY_LOCATION")
    constraint.target = block("Target", at=(0, 5, 5))
    return constraint


SETTINGS = {
    "shape key": lambda box: (shape_key(box), "value", 1),
    "text": lambda box: (label(), "body", "longer"),
    "excluded": lambda box: (layer_of(in_collection(True)), "exclude", True),
    "collection": lambda box: (in_collection(True), "hide_render", True),
    "instanced": lambda box: (in_collection(False).objects[0], "hide_render", True),
    "energy": lambda box: (lamp("Lamp").data, "energy", 0),
    "constraint": lambda box: (copying(box), "influence", 0),
    "driver": lambda box: (driven(box, "hide_render"), "x", 3),
    "set": lambda box: (bpy.context.scene, "background_set", other_scene()),
}


@pytest.mark.parametrize("moved", [False, True])
@pytest.mark.parametrize("kind", SETTINGS)
def test_a_setting_is_seen_alone_and_with_a_move(kind, moved):
    box = block("Box")
    setting = SETTINGS[kind](box)
    before = evaluation.evaluate(evaluation.resolve_task({})).to_dict()
    setattr(*setting)
    if moved:
        box.location.y += 0.1
    assert_as_fresh({}, kind)
    assert evaluation.evaluate(evaluation.resolve_task({})).to_dict() != before


def test_a_move_reads_no_mesh_and_measures_only_its_own_pairs(monkeypatch):
    for i in range(6):
        block(f"Box{i}", at=(0.9 * i, 0, 0))
    task, seen = evaluation.resolve_task(None), []
    evaluation.evaluate(task)
    run = penetration._Examination.run
    monkeypatch.setattr(
        penetration._Examination, "run", lambda self: seen.append(self.count) or run(self)
    )
    monkeypatch.setattr(reader, "read_mesh", lambda mesh: seen.append("read"))
    bpy.data.objects["Box0"].location.x = 0.1
    assert evaluation.evaluate(task).findings[0].actual == pytest.approx(0.2)
    assert seen == [1]


def test_what_another_handler_changes_is_seen():
    moved, reshaped = block("Moved"), block("Reshaped", at=(5, 0, 0))

    def follow(*_):
        reshaped.data.vertices[0].co.z = -moved.location.y - 0.5

    task = evaluation.resolve_task(None)
    evaluation.evaluate(task)
    bpy.app.handlers.depsgraph_update_post.append(follow)
    try:
        moved.location.y = 2
        assert evaluation.evaluate(task).objects[1]["dimensions"] == [1, 1, 3]
    finally:
        bpy.app.handlers.depsgraph_update_post.remove(follow)


@pytest.mark.parametrize("start", ["pass", "scenecheck.register(); bpy.ops.scenecheck.evaluate()"])
def test_a_script_that_evaluates_can_exit(start):
    script = f"import bpy, scenecheck; {start}; print(scenecheck.evaluate().status)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 0 and "pass" in done.stdout.splitlines()


def test_the_findings_can_be_limited_to_some_objects():
    for i in range(3):
        add(f"Box{i}", opened(cuboid()), (3 * i, 0, 0))
    report = evaluation.Evaluation(evaluation.resolve_task(None), only=["Box1"]).run()
    assert ([f.object for f in report.findings], report.scope) == (["Box1"], "selection")
