import json

import bpy
import numpy as np
import pytest
from scenes import (
    add,
    block,
    coat,
    collection,
    cuboid,
    cylinder,
    instancer,
    inverted,
    joined,
    labels,
    opened,
    plane,
    sphere,
    torus,
    unwelded,
)

import scenecheck
from scenecheck.operators import state
from scenecheck.operators.fixing.offers import FIXES
from scenecheck.operators.fixing.outcome import outcomes

pytestmark = pytest.mark.usefixtures("add_on")


def set_task(*entries, **task):
    text = bpy.data.texts.new("task")
    text.write(json.dumps({"objects": entries, **task}))
    bpy.context.scene.scenecheck.task_text = text


def current():
    return state.state_of(bpy.context.scene)


def faults():
    report = current().result.report
    return sorted(labels(report) + labels(report, "warning"))


def told():
    return str(outcomes[current().result].summary)


def reasons():
    return " ".join(map(str, outcomes[current().result].reasons.values()))


def choose(name, check):
    result, listing = state.evaluate_now(bpy.context.scene), current().failures
    for _ in result.report.findings:
        finding = listing.step(1).finding
        if (finding.object, finding.check) == (name, check):
            return
    pytest.fail(f"no {check} failure of {name} in {faults()}")


def fix(name, check, kind, **options):
    choose(name, check)
    assert bpy.ops.scenecheck.fix(fix=kind, **options) == {"FINISHED"}


def fix_all():
    assert bpy.ops.scenecheck.fix_all() == {"FINISHED"}


def values(items, name, width=3):
    found = np.empty(len(items) * width, np.float32)
    items.foreach_get(name, found)
    return found.reshape(-1, width)


def surface(obj):
    """Its vertices in the world, after modifiers, as Blender evaluates them."""
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    points = values(evaluated.to_mesh().vertices, "co") if obj.type != "EMPTY" else np.zeros((1, 3))
    matrix = np.array(evaluated.matrix_world)
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def everything():
    return {
        obj.name: (surface(obj).tobytes(), repr(obj.matrix_basis[:]), obj.parent, obj.data)
        for obj in bpy.context.scene.objects
    }, len(bpy.data.meshes)


def declined(name, check, kind, reason):
    before = everything()
    choose(name, check)
    with pytest.raises(RuntimeError, match=reason):
        bpy.ops.scenecheck.fix(fix=kind)
    assert everything() == before


def same(a, b):
    return np.allclose(a, b, atol=1e-4)


def with_loose(shape):
    return np.vstack([shape[0], [(0, 0, 0.01)]]), shape[1]


SHAPES = cuboid((0.4, 0.4, 0.4)), sphere(0.2, detail=2), cylinder(0.2, 0.4), torus(0.2, 0.05)
MESH_FAULTS = {
    "WELD": ("manifold", unwelded),
    "FILL": ("manifold", opened),
    "LOOSE": ("degenerate", with_loose),
    "NORMALS": ("normals", lambda shape: inverted(shape, len(shape[1]) // 3)),
    "SHELL": ("inner_shell", lambda shape: joined(shape, cuboid([0.02] * 3, (0.17, 0, 0)))),
}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", FIXES)
def test_each_fix_clears_its_finding_and_moves_no_other_object(kind, seed):
    random = np.random.default_rng([seed, *kind.encode()])
    unit = bpy.context.scene.unit_settings.scale_length = (1, 1, 0.5, 2)[seed]
    table = block("Table", (3, 3, 1), (0, 0, 0.5))
    check, spoil = MESH_FAULTS.get(kind, (None, lambda shape: shape))
    scale = random.uniform(0.5, 2, 3) if seed % 2 else (1, 1, 1)
    holder = add("Holder", at=random.normal(size=3), turn=random.uniform(0, 360, 3), scale=scale)
    shape = SHAPES[(seed + len(kind)) % 4]
    thing = add("Thing", spoil(shape), turn=random.uniform(0, 360, 3), parent=holder)
    thing.location = *random.uniform(-0.5, 0.5, 2), 0
    thing.location.z = 1 - surface(thing)[:, 2].min()
    add("Twin", thing.data, (9, 0, 0), scale=(2, 2, 2))
    block("Tag", (0.1, 0.1, 0.1), (-9, 0, 0.05), parent=thing)
    entry, others = {"name": "Thing"}, [{"name": "Table"}, {"name": "Holder", "type": "EMPTY"}]
    others.append({"name": "Tag", "location": [-9 * unit, 0, 0.05 * unit]})
    if kind == "SCALE":
        check, thing.scale = "scale", random.uniform(0.5, 3, 3) * random.choice([-1, 1], 3)
        holder.keyframe_insert("scale")
    elif kind == "RESIZE":
        check, entry["dimensions"] = "dimensions", random.uniform(1.2, 1.9, 3).tolist()
    elif kind == "MOVE":
        check, entry["location"] = "location", [*random.uniform(3, 5, 2).tolist(), None]
    elif kind == "TURN":
        check, entry["rotation"] = "rotation", random.uniform(-90, 90, 3).tolist()
    elif kind == "DROP":
        check, entry["on"] = "relation", "Table"
        thing.location.z += random.uniform(0.05, 1)
    elif kind == "LIFT":
        check = "overlap"
        thing.location.z -= random.uniform(0.03, 0.05)
    elif kind in ("PARENT", "UNPARENT"):
        check, entry["parent"] = "parent", "Table" if kind == "PARENT" else None
        table.rotation_euler.z = random.uniform(0, 3)
    bpy.context.view_layer.update()
    others[-1]["location"] = (np.array(bpy.data.objects["Tag"].matrix_world)[:3, 3] * unit).tolist()
    set_task(entry, *others)
    still = [table, holder, bpy.data.objects["Tag"]]
    still += [] if kind in MESH_FAULTS else [bpy.data.objects["Twin"]]
    still += [thing] if kind in ("SCALE", "PARENT", "UNPARENT", "NORMALS") else []
    before = [surface(obj) for obj in still]

    fix("Thing", check, kind)

    assert f"Thing:{check}" not in faults()
    assert not current().result.stale
    assert all(same(surface(obj), old) for obj, old in zip(still, before, strict=True))


def dressed(shape, **placement):
    """With UVs, two materials, a shape key, weights and custom normals that all follow position."""
    obj = add("Thing", shape, **placement)
    mesh, points = obj.data, values(obj.data.vertices, "co")
    corners = points[[loop.vertex_index for loop in mesh.loops]]
    mesh.uv_layers.new().data.foreach_set("uv", corners[:, :2].ravel())
    coat(obj, "Red"), coat(obj, "Blue")
    for face in mesh.polygons:
        face.material_index, face.use_smooth = face.center.x > 0, True
    obj.shape_key_add(name="Basis")
    key = obj.shape_key_add(name="Tall")
    key.data.foreach_set("co", (points * (1, 1, 2)).ravel())
    key.value = 0
    group = obj.vertex_groups.new(name="Top")
    group.add(np.flatnonzero(points[:, 2] > 0.01).tolist(), 0.5, "REPLACE")
    tilted = corners + np.array([0, 0, 0.1])
    mesh.normals_split_custom_set(tilted / np.linalg.norm(tilted, axis=1, keepdims=True))
    return obj


def wardrobe(obj):
    """By face and corner, in the world."""
    bpy.context.view_layer.update()
    mesh, matrix, found = obj.data, obj.matrix_world, {}
    for face in mesh.polygons:
        for index in face.loop_indices:
            vert = mesh.vertices[mesh.loops[index].vertex_index]
            key = tuple(np.round([*(matrix @ face.center), *(matrix @ vert.co)], 2) + 0.0)
            normal = matrix.to_3x3().inverted().transposed() @ mesh.corner_normals[index].vector
            found[key] = [
                *mesh.uv_layers[0].data[index].uv,
                face.material_index,
                *(matrix @ mesh.shape_keys.key_blocks["Tall"].data[vert.index].co),
                sum(group.weight for group in vert.groups),
                *normal.normalized(),
            ]
    return found


@pytest.mark.parametrize("kind", [*MESH_FAULTS, "SCALE"])
def test_what_a_mesh_wears_is_kept(kind):
    check, spoil = MESH_FAULTS.get(kind, ("scale", lambda shape: shape))
    obj = dressed(
        spoil(sphere(0.4137, detail=2)), scale=(-1, 2, 3) if kind == "SCALE" else (1, 1, 1)
    )
    mesh, before = obj.data, wardrobe(obj)
    fix("Thing", check, kind)
    after = wardrobe(obj)
    assert faults() == []
    assert len(shared := before.keys() & after.keys()) >= 237
    assert np.allclose([after[key] for key in shared], [before[key] for key in shared], atol=0.01)
    assert list(bpy.data.meshes) == [mesh]
    assert not [each for each in mesh.attributes if "scenecheck" in each.name]


def test_a_cavity_stays_a_cavity():
    obj = add("Ball", inverted(joined(cuboid(), inverted(cuboid((0.5, 0.5, 0.5))))))
    fix_all()
    assert [face.normal.dot(face.center) > 0 for face in obj.data.polygons] == [True] * 6 + [
        False
    ] * 6


def test_welding_keeps_a_crease_and_declines_to_blend_colours():
    obj = add("Box", unwelded(cuboid()))
    obj.data.shade_smooth()
    colours = obj.data.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    colours.data[0].color = 1, 0, 0, 1
    declined("Box", "manifold", "WELD", "Paint differs")
    obj.data.color_attributes.remove(obj.data.color_attributes[0])
    fix("Box", "manifold", "WELD")
    assert same(np.abs(values(obj.data.corner_normals, "vector")).max(axis=1), 1)


def test_like_scales_keep_sharing_a_mesh_and_a_scattering_is_left():
    first = block("A", scale=(2, 2, 2))
    second, third = (
        add(n, first.data, (x, 0, 0), scale=[s] * 3) for n, x, s in (("B", 5, 2), ("C", 9, 3))
    )
    rock = block("Rock", at=(0, 9, 0))
    for i in range(12):
        add("Rock", rock.data, (5 + 4 * i, 9, 0), scale=[1.1 + i / 10] * 3)
    fix_all()
    assert first.data == second.data != third.data
    assert same(third.dimensions, 3) and same(third.scale, 1)
    assert rock.data.users == 13 and "each needing a copy" in reasons()


def test_a_scaled_family_is_applied_from_its_root():
    root = add("Root", scale=(0.01, 0.01, 0.01), turn=(90, 0, 0))
    parts = [block(f"Part{i}", (50, 50, 50), (100 * i, 25, 0)) for i in range(5)]
    for part in parts:
        part.parent = root
    parts[0].hide_viewport = True
    before = [surface(part) for part in parts[1:]]
    fix("Root", "scale", "SCALE")
    assert faults() == []
    assert same([surface(part) for part in parts[1:]], before)
    assert same([obj.scale for obj in (root, *parts)], 1)
    assert same(parts[2].location, (2, 0.25, 0)) and same(parts[2].matrix_parent_inverse, np.eye(4))


def test_modifiers_give_the_same_result_or_the_fix_declines():
    obj = block("Box", scale=(1, 2, 3))
    obj.modifiers.new("Bevel", "BEVEL")
    declined("Box", "scale", "SCALE", "what the modifiers of Box make")
    obj.scale = 2, 2, 2
    before = surface(obj)
    fix("Box", "scale", "SCALE")
    assert same(surface(obj), before) and same(obj.modifiers[0].width, 0.2)


@pytest.mark.parametrize("kind", ["curve", "text"])
def test_curves_and_texts_take_their_scale(kind):
    (bpy.ops.object.text_add if kind == "text" else bpy.ops.curve.primitive_bezier_circle_add)()
    obj = bpy.context.object
    obj.data.bevel_depth, obj.scale = 0.01, (2, 2, 2)
    before = surface(obj)
    fix(obj.name, "scale", "SCALE")
    assert same(surface(obj), before) and same(obj.scale, 1)


def _object_coordinates(obj):
    tree = coat(obj, "Wood").node_tree
    source, noise = map(tree.nodes.new, ("ShaderNodeTexCoord", "ShaderNodeTexNoise"))
    tree.links.new(source.outputs["Object"], noise.inputs[0])


def _projects_a_texture(obj):
    tree = coat(block("Wall", at=(9, 0, 0)), "Decal").node_tree
    tree.nodes.new("ShaderNodeTexCoord").object = obj


def _copied_by_another(obj):
    block("Follower", at=(9, 0, 0)).constraints.new("COPY_SCALE").target = obj


@pytest.mark.parametrize(
    ("tie", "reason"),
    [
        (lambda obj: obj.keyframe_insert("scale"), "is animated"),
        (lambda obj: obj.driver_add("location", 0), "is driven"),
        (lambda obj: obj.constraints.new("LIMIT_SCALE"), "constraint holds"),
        (lambda obj: obj.modifiers.new("Hair", "PARTICLE_SYSTEM"), "depends on the mesh"),
        (lambda obj: setattr(obj, "scale", (1, 0, 1)), "scaled to nothing"),
        (_object_coordinates, "Wood is laid out by the scale"),
        (_projects_a_texture, "Decal reads the transform of Box"),
        (_copied_by_another, "also move or reshape Follower"),
    ],
)
def test_scale_that_something_depends_on_is_left(tie, reason):
    tie(block("Box", scale=(2, 2, 2)))
    declined("Box", "scale", "SCALE", reason)


def test_generated_coordinates_stay_through_a_mirror():
    obj = add("Box", with_loose(cuboid(centre=(1, 0, 0))), scale=(-2, 1, 1))
    tree = coat(obj, "Wood").node_tree
    tree.links.new(tree.nodes.new("ShaderNodeTexNoise").outputs[0], tree.nodes[0].inputs[0])

    def generated():
        mesh = obj.data
        return (values(mesh.vertices, "co")[:8] - mesh.texspace_location) / mesh.texspace_size

    before = generated()
    fix_all()
    assert faults() == [] and same(generated(), before)


@pytest.fixture
def linked_box(tmp_path):
    path = str(tmp_path / "library.blend")
    source = add("Box", inverted(cuboid()), scale=(2, 2, 2))
    bpy.data.libraries.write(path, {source})
    bpy.data.batch_remove([source, source.data])
    with bpy.data.libraries.load(path, link=True) as (_, wanted):
        wanted.objects = ["Box"]
    return wanted.objects[0]


def test_linked_data_is_never_edited(linked_box):
    bpy.context.scene.collection.objects.link(linked_box)
    add("Local", linked_box.data, (5, 0, 0), scale=(2, 2, 2))
    before = everything()
    fix_all()
    assert everything() == before and len(faults()) == 4
    assert "Box is linked" in reasons()


def test_an_override_is_never_edited(linked_box):
    bpy.context.scene.collection.objects.link(linked_box.override_create())
    block("Shelf", at=(9, 0, 0))
    box = {"name": "Box", "location": [3, 0, 0], "dimensions": [1, 1, 1], "parent": "Shelf"}
    set_task(box, {"name": "Shelf"})
    fixes = {"normals": "NORMALS", "scale": "SCALE", "location": "MOVE", "parent": "PARENT"}
    for check, kind in (fixes | {"dimensions": "RESIZE"}).items():
        declined("Box", check, kind, "library override")


def test_a_lock_holds_only_its_own_axis():
    box = block("Box")
    set_task({"name": "Box", "location": [3, 0, 0], "rotation": [0, 0, 30]})
    box.lock_location = True, False, False
    declined("Box", "location", "MOVE", "is locked")
    box.lock_rotation = False, False, True
    declined("Box", "rotation", "TURN", "is locked")
    box.lock_location, box.lock_rotation = (False, True, True), (True, True, False)
    fix_all()
    assert faults() == []


@pytest.mark.parametrize("kind", ["VERTEX", "VERTEX_3"])
def test_a_child_of_vertices_stays_put(kind):
    box = add("Box", with_loose(inverted(cuboid())), scale=(2, 3, 2))
    pin = add("Pin", at=(1, 2, 3), parent=box)
    pin.parent_type, pin.parent_vertices = kind, (1, 2, 4)
    before = surface(pin)
    fix_all()
    assert same(surface(pin), before)
    assert "Pin is parented to vertices of Box" in reasons()
    assert "Box:normals" not in faults()


def test_faults_of_modifiers_and_instances_are_named():
    add("Wall", cuboid(), (5, 0, 0)).modifiers.new("Split", "EDGE_SPLIT")
    declined("Wall", "manifold", "WELD", "The Split modifier of Wall")
    kit = collection("Kit", linked=False)
    add("Crate", inverted(cuboid()), into=kit)
    instancer("Copy", kit)
    declined("Copy", "normals", "NORMALS", "in Crate, which Copy instances")


def test_a_stale_row_is_measured_again():
    obj = block("Box", at=(1, 0, 0))
    set_task({"name": "Box", "location": [0, 0, 0]})
    choose("Box", "location")
    obj.location = 0, 7, 0
    bpy.ops.scenecheck.fix(fix="MOVE")
    assert same(obj.location, 0)
    obj.location.x = 3
    choose("Box", "location")
    obj.location.x = 0.01
    with pytest.raises(RuntimeError, match="changed or is gone"):
        bpy.ops.scenecheck.fix(fix="MOVE")


def test_edit_mode_changes_are_fixed_too():
    obj = bpy.context.view_layer.objects.active = block("Box")
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.mesh.flip_normals()
    fix_all()
    assert told() == "Turned the normals of Box. Nothing is left"
    assert all(face.normal.dot(face.center) > 0 for face in obj.data.polygons)


def laid_table():
    add("Table", cuboid((2, 2, 1), (0, 0, 0.5)), (5, 0, 0))
    set_task({"name": "Table", "location": [0, 0, 0]}, {"name": "Cup", "on": "Table"})
    return block("Cup", (0.1, 0.1, 0.1), (5.5, 0, 1.05))


def test_what_a_move_leaves_behind_is_told():
    laid_table()
    fix("Table", "location", "MOVE")
    assert "Now Cup is not on Table" in told()


def test_a_load_can_be_carried():
    cup = laid_table()
    fix("Table", "location", "MOVE", carry=True)
    assert faults() == [] and same(cup.location, (0.5, 0, 1.05))
    assert told() == "Moved Table. Took along Cup"


def test_fix_all_mends_a_scene_broken_in_many_ways():
    add("Table", unwelded(cuboid((1, 1, 1), (0, 0, 0.5))), (5, 0, 0), (0, 0, 30), (2, 2, 1))
    add("Tray", inverted(cuboid((0.5, 0.5, 0.1))), (5, 0, 1.02))
    add("Cup", with_loose(cuboid((0.1, 0.1, 0.1))), (5, 0, 1.5))
    set_task(
        {"name": "Table", "location": [0, 0, 0], "rotation": [0, 0, 0]},
        {"name": "Tray", "on": "Table", "parent": "Table"},
        {"name": "Cup", "on": "Tray", "parent": "Tray"},
    )
    fix_all()
    assert faults() == []
    assert same(surface(bpy.data.objects["Cup"]).mean(axis=0), (0, 0, 1.15))
    assert [len(mesh.polygons) for mesh in bpy.data.meshes] == [6, 6, 6]


def test_fix_all_leaves_what_may_be_meant():
    add("Floor", plane())
    block("Lamp", (0.3, 0.3, 0.3), (0, 0, 2))
    block("Rock", at=(3, 0, 0.3))
    add("Vase", opened(cuboid()), (-3, 0, 0.5))
    before = everything()
    fix_all()
    assert everything() == before
    assert told().endswith("Left: 3 with their own buttons, 1 to mend by hand")


def test_fix_all_causes_no_fault():
    block("Crate", at=(0, 0, 0.5)), block("Barrel", at=(5, 0, 0.5)), block("Box", at=(9, 0, 0.5))
    places = {"Crate": [0, 0, 0.5], "Barrel": [0.2, 0, 0.5], "Box": [-5, 0, 0.5]}
    set_task(*({"name": name, "location": place} for name, place in places.items()))
    fix_all()
    assert faults() == ["Barrel:location"]
    assert "would cause another fault" in reasons()


def test_things_side_by_side_are_not_stacked():
    block("Bed", (2, 2, 0.4), (0, 0, 0.2)), block("Chair", (0.5, 0.5, 1), (1.2, 0, 0.5))
    declined("Chair", "overlap", "LIFT", "lifting won't settle it")


def test_a_chair_is_lifted_out_of_a_rug():
    block("Rug", (2, 2, 0.02), (0, 0, 0.01))
    chair = block("Chair", (0.5, 0.5, 1), (0, 0, 0.5))
    fix("Chair", "overlap", "LIFT")
    assert faults() == [] and same(chair.location.z, 0.52)


def test_a_floating_stack_drops_as_one():
    add("Floor", plane())
    top, _ = block("Top", at=(0, 0, 2.5)), block("Base", at=(0, 0, 1.5))
    fix("Base", "floating", "DROP")
    assert same(top.location.z, 1.5)


def test_evaluations_do_not_grow_with_the_faults(monkeypatch):
    from scenecheck import evaluation

    runs, steps = [], evaluation.Evaluation.steps
    monkeypatch.setattr(evaluation.Evaluation, "steps", lambda e: runs.append(1) or steps(e))
    for i in range(30):
        add("Box", inverted(cuboid()), (3 * i, 0, 0), scale=(2, 2, 2))
    fix_all()
    assert faults() == [] and len(runs) <= 4
    runs.clear()
    fix_all()
    assert len(runs) <= 2  # before and after: a kind with nothing to do costs none


def test_a_body_is_resized_where_it_stands_and_its_twin_is_not():
    top = block("Table", (1, 1, 0.1), (0, 0, 0.95), turn=(0, 0, 30))
    leg = block("Leg", (0.1, 0.1, 0.9), (0, 0, 0.45), turn=(0, 0, 30), parent=top)
    twin = add("Post", leg.data, (5, 0, 0.45))
    set_task({"name": "Table", "dimensions": [None, None, 0.5]}, {"name": "Post"})
    fix("Table", "dimensions", "RESIZE")
    assert faults() == [] and "separate copy" in told()
    assert same(top.dimensions, (0.5, 0.5, 0.05)) and same(surface(leg)[:, 2].min(), 0)
    assert same(twin.dimensions, (0.1, 0.1, 0.9))


def test_a_hole_is_filled_but_not_a_mirror_s_plane():
    vertices, faces = cuboid(centre=(0.5, 0, 0))
    obj = add("Half", (vertices, faces[1:-1]))
    obj.modifiers.new("Mirror", "MIRROR")
    bpy.context.view_layer.update()
    declined("Half", "manifold", "FILL", "wouldn't mend it")
    obj.data = add("Other", (vertices, [faces[5], *faces[2:5]]), (9, 0, 0)).data
    fix("Half", "manifold", "FILL")
    assert "Half:manifold" not in faults() and len(obj.data.polygons) == 5


def test_a_parent_and_child_the_wrong_way_round_are_swapped():
    cup = block("Cup", (0.1, 0.1, 0.1), (0, 0, 1.05))
    table = block("Table", at=(0, 0, 0.5), parent=cup)
    set_task({"name": "Table", "parent": None}, {"name": "Cup", "parent": "Table"})
    declined("Cup", "parent", "PARENT", "Clear its parent first")
    fix_all()
    assert faults() == [] and cup.parent == table


def test_fix_all_keeps_to_the_selection():
    add("A", inverted(cuboid())).select_set(True)
    add("B", inverted(cuboid()), (5, 0, 0))
    bpy.context.window_manager.scenecheck_options.scope = "SELECTION"
    bpy.ops.scenecheck.evaluate()
    fix_all()
    assert labels(scenecheck.evaluate()) == ["B:normals"]


def test_a_declined_fix_leaves_no_copy_of_an_animated_shape_key():
    obj = dressed(cuboid(), scale=(1, 2, 3))
    obj.data.shape_keys.key_blocks["Tall"].keyframe_insert("value")
    obj.modifiers.new("Bevel", "BEVEL")
    declined("Thing", "scale", "SCALE", "modifiers")
    assert len(bpy.data.actions) == len(bpy.data.shape_keys) == 1


def test_every_fix_has_an_icon_in_this_blender():
    icons = bpy.types.UILayout.bl_rna.functions["label"].parameters["icon"].enum_items.keys()
    assert {each.icon for each in FIXES.values()} <= set(icons)
