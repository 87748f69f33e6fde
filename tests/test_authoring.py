import json
import math
import runpy
from pathlib import Path

import bpy
import pytest
from scenes import add, block, coat, collection, cuboid, instancer, labels, lamp, opened, scatter

import scenecheck
from scenecheck.operators import state
from scenecheck.operators.authoring.sheet import sheet_of
from scenecheck.operators.authoring.store import Document, Store

unfaithful = runpy.run_path(Path(__file__).parents[1] / "tools/prove_drafts.py")["unfaithful"]
ops = bpy.ops.scenecheck


pytestmark = pytest.mark.usefixtures("add_on")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "task.json"


def shown():
    return state.current_result(bpy.context.scene)


def entries():
    return {entry["name"]: entry for entry in shown().task.source["objects"]}


def use(path, task):
    path.write_text(task if isinstance(task, str) else json.dumps(task))
    bpy.context.scene.scenecheck.task_path = str(path)


def activate(obj):
    bpy.context.view_layer.objects.active = obj


def allow(name, check):
    shown()
    listing = state.state_of(bpy.context.scene).failures
    found = [row.finding and (row.name, row.finding.check) for row in listing.rows]
    listing.index = found.index((name, check))
    ops.allow()


def tea_table():
    table = block("Table", (2, 1, 0.75), (0, 0, 0.375))
    coat(table, "Oak")
    for i, name in enumerate(("Cup", "Cup.001", "cup_2", "Cup*")):
        block(name, (0.1, 0.1, 0.1), (0.3 * i - 0.5, 0, 0.8), parent=table)
    block("Nail", (0.02, 0.02, 0.1), (0.8, 0, 0.75))
    lamp("Lamp")


def stools():
    block("Floor", (20, 4, 0.1), (0, 0, -0.05))
    return [block("Stool", at=(2 * i, 0, 0.5)) for i in range(4)]


def oddities():
    group = add("Group", at=(1, 2, 0), turn=(0, 0, 30))
    first = block("Stone", at=(0, 0, 0.5), turn=(0, 0, 20), scale=(1, -2, 1), parent=group)
    add("Stone.001", first.data, at=(0, 0, 0.5), parent=group)
    kit = collection("Kit", linked=False)
    block("Part", into=kit)
    instancer("Prop", kit, at=(5, 0, 0.5))
    scatter("Grass", block("Blade"), [(9, 0, 0), (9, 3, 0)])
    block(" ", at=(0, 9, 0.5))
    block("*", at=(3, 9, 0.5))
    lamp("Off", energy=0)
    lamp("Shadow", "SPOT", energy=-5)
    add("Camera", bpy.data.cameras.new("Camera"), turn=(80, 0, 45))


def in_millimetres():
    units = bpy.context.scene.unit_settings
    units.scale_length, units.length_unit = 0.001, "MILLIMETERS"
    block("Screw", (2, 2, 8), (1, 0, 4), scale=(2, 2, 1))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("build", [tea_table, stools, oddities, in_millimetres])
def test_the_task_passes_and_catches_changes(build, seed, path):
    build()
    assert list(unfaithful(path, seed)) == []


def test_what_hangs_is_accepted_where_it_is(path):
    block("Crate", at=(0, 0, 0.5))
    for x in 3, 6:
        block("Lantern", at=(x, 0, 3))
    ops.task_from_scene(filepath=str(path))
    assert labels(shown().report) == []
    assert entries()["Lantern"]["checks"] == {"floating": "off"}
    assert entries()["Lantern"]["count"] == 2
    assert "checks" not in entries()["Crate"]
    bpy.data.objects["Lantern"].location.z += 1
    assert labels(shown().report) == ["Lantern:location"]


def test_what_it_writes(path):
    tea_table()
    ops.task_from_scene(filepath=str(path))
    assert (
        '\n    {"name": "Cup", "count": 3, "type": "MESH", "dimensions": [0.1, 0.1, 0.1], '
        '"parent": "Table", "on": "Table", '
        '"locations": [[-0.5, 0, 0.8], [-0.2, 0, 0.8], [0.1, 0, 0.8]]},\n'
    ) in path.read_text()
    assert entries()["Table"]["materials"] == ["Oak"]
    assert entries()["Nail"]["may_overlap"] == ["Table"]
    assert entries()["Lamp"]["light"] == {"type": "POINT", "energy": 100, "color": [1, 1, 1]}
    assert shown().report.count("warning") == 0
    block("Cup.002", at=(5, 0, 0.5))
    assert shown().report.failure_type == "missing_object"


def test_counted_objects_each_keep_a_place(path):
    first, second, third, fourth = stools()
    ops.task_from_scene(filepath=str(path))
    assert list(entries()) == ["Floor", "Stool"]
    first.location.x = 9  # past its fellows
    assert labels(shown().report) == ["Stool:location"]
    ops.fix_all()
    assert first.location.x == 0
    activate(third)
    third.location.y = 1
    line = next(line for line in sheet_of(shown(), third).lines if line.key == "location")
    assert (line.expected, line.actual, line.fails) == ([4, 0, 0.5], [4, 1, 0.5], True)
    ops.use_current(key="location")
    ops.use_current(key="name")
    assert labels(shown().report) == []
    with pytest.raises(RuntimeError, match="all three axes"):
        ops.set_value(key="location", value="")
    bpy.data.objects.remove(second)
    (missing,) = shown().report.findings
    assert missing.marks().wanted_lines.mean(axis=(0, 1)).tolist() == pytest.approx([2, 0, 0.5])
    ops.remove_key(key="location")
    fourth.location.y = 1
    assert labels(shown().report) == ["Stool:presence"]


@pytest.mark.parametrize("number", [5, 310])
def test_a_crowd_that_moved_together_goes_back_in_order(number, path):
    places = [[i % 20, i // 20, 0] for i in range(number)]
    for x, y, _ in places[::-1]:
        add("Mark", at=(x + 7.5, y - 0.5, 0))
    use(path, {"objects": [{"name": "Mark", "type": "EMPTY", "locations": places}]})
    ways = [
        (f.actual[0] - f.expected[0], f.actual[1] - f.expected[1]) for f in shown().report.findings
    ]
    assert ways == [(7.5, -0.5)] * number


@pytest.mark.parametrize(
    "single_out",
    [
        lambda stool: block("Hat", (0.2, 0.2, 0.2), (stool.location.x, 0, 1.1)),
        lambda stool: add("Tag", parent=stool),
        lambda stool: coat(stool, "Red"),
    ],
)
def test_objects_that_can_be_told_apart_are_not_counted(single_out, path):
    single_out(stools()[1])
    ops.task_from_scene(filepath=str(path))
    assert [name for name, entry in entries().items() if "count" in entry] == []


@pytest.mark.parametrize("alike", [True, False])
def test_renewing_keeps_what_was_written_by_hand(alike, path):
    if not alike:
        coat(stools()[0], "Red")
    else:
        stools()
    block("Couch", at=(-4, 0, 0.5))
    stool = {"right_of": "Sofa", "distance": {"to": "Sofa", "min": 1}, "may_overlap": ["Floor"]}
    sofa = {"name": "Sofa", "aliases": ["Couch"], "parts": ["Cushion*"], "dimensions": [9, 9, 9]}
    use(path, {"objects": [{"name": "Stool", "count": 2} | stool, sofa, {"name": "Floor"}]})
    for _ in range(2):
        ops.task_from_scene(filepath=str(path))
        assert labels(shown().report) == []
        assert entries()["Stool" if alike else "Stool.002"].items() >= stool.items()
        couch = entries()["Couch"]
        assert (couch["aliases"], couch["parts"]) == (["Couch", "Sofa"], ["Cushion*"])
    before = json.loads(path.read_text())
    bpy.data.objects.remove(bpy.data.objects["Couch"])
    ops.task_from_scene(filepath=str(path))
    assert json.loads(path.read_text())[0] == before | {"task_id": "task"}


def test_a_new_namesake_inherits_no_waiver(path):
    stools()
    use(path, {"objects": [{"name": "Stool", "checks": {"manifold": "off"}}]})
    ops.task_from_scene(filepath=str(path))
    assert [name for name, entry in entries().items() if "checks" in entry] == ["Stool"]


def test_renewing_keeps_a_ban(path):
    block("Crate")
    use(path, {"objects": [{"name": "Crate"}, {"name": "Cube", "count": 0}]})
    ops.task_from_scene(filepath=str(path))
    assert [len(task["objects"]) for task in json.loads(path.read_text())] == [2, 1]


def test_small_things_in_the_scenes_units(path):
    in_millimetres()
    ops.task_from_scene(filepath=str(path))
    assert (shown().task.units, entries()["Screw"]["dimensions"]) == ("mm", [4, 4, 8])
    bpy.data.objects["Screw"].location.x += 2
    assert labels(shown().report) == ["Screw:location"]


def test_own_faults_remain_and_numbers_stay_finite():
    add("Open", opened(cuboid()))
    block("Lost", at=(5, 0, 0)).data.vertices[0].co.x = math.nan
    block("Far").location.x = math.inf
    ops.task_from_scene(as_text=True)
    assert "Open:manifold" in labels(shown().report)
    assert {f.failure_type for f in shown().report.findings if f.severity == "error"} == {
        "bad_geometry"
    }
    assert "dimensions" not in entries()["Lost"]


@pytest.mark.parametrize("name", ["Cup", "Cup*", "Table", "Nail"])
def test_a_selection_leaves_the_rest_free(name, path):
    tea_table()
    add("Cup.007", opened(cuboid()), at=(9, 0, 0.5))
    bpy.data.objects[name].select_set(True)
    ops.task_from_scene(filepath=str(path), selected_only=True)
    assert labels(shown().report) == []
    bpy.data.objects.remove(bpy.data.objects["Cup.007"])
    assert labels(shown().report) == []
    bpy.data.objects[name].location.y += 5
    assert f"{name}:location" in labels(shown().report)


def test_other_tasks_and_meta_stay(path):
    block("Crate")
    brief = {"meta": {"by": "Li"}, "objects": [{"name": "Barrel"}]}
    path.write_text(json.dumps(brief, indent=1))
    ops.task_from_scene(filepath=str(path))
    first, second = json.loads(path.read_text())
    assert first == brief | {"task_id": "task"}
    second["meta"], second["objects"][0]["meta"] = 1, 2
    use(path, [first, second])
    block("Lid", at=(3, 0, 0))
    ops.task_from_scene(filepath=str(path))
    assert (shown().task.source["meta"], entries()["Crate"]["meta"]) == (1, 2)
    assert [len(task["objects"]) for task in json.loads(path.read_text())] == [1, 2]
    bpy.data.objects.remove(bpy.data.objects["Crate"])
    ops.task_from_scene(filepath=str(path))
    assert [len(task["objects"]) for task in json.loads(path.read_text())] == [1, 2, 1]


def test_a_file_that_is_no_task_is_left(path):
    block("Crate")
    path.write_text('{"version": 2}')
    with pytest.raises(RuntimeError, match="unknown key"):
        ops.task_from_scene(filepath=str(path))
    assert path.read_text() == '{"version": 2}'


@pytest.mark.parametrize(
    "task", [None, {"meta": 1}, {"objects": [{"name": "Box", "count": 3}]}], ids=str
)
def test_allowing_one_failure_leaves_the_others(task, path):
    for i in range(3):
        add(f"Box.{i}", opened(cuboid()), at=(0.7 * i, 0.2 * i, 0.5))
    if task:
        use(path, task)
    before, tier = labels(shown().report), shown().report.tier
    overlap = next(label for label in before if label.endswith("overlap"))
    for label in "Box.1:manifold", overlap:
        allow(*label.split(":"))
        before.remove(label)
        assert (labels(shown().report), shown().report.tier) == (before, tier)


def test_waivers_go_into_entries_where_they_can(path):
    tea_table()
    lamp("Desk_Light")
    bpy.data.objects["Cup*"].name = "Cup 3"
    table = {"name": "Table", "dimensions": [1, 1, 1]}
    others = [{"name": "Cup", "count": 9}, {"name": "Nail"}, {"name": "Light"}, {"name": "Cat"}]
    use(path, {"objects": [table, *others]})
    for label in labels(shown().report) + labels(shown().report, "warning"):
        allow(*label.split(":"))
    assert labels(shown().report) == labels(shown().report, "warning") == []
    assert entries()["Table"]["checks"] == {"dimensions": "off"}
    assert entries()["Nail"]["may_overlap"] == ["Table"]
    assert entries()["Cup"]["count"] == {"min": 4, "max": 9}
    assert entries()["Light"]["aliases"] == ["Desk_Light"]
    assert shown().task.allowed == {("Cat", "presence", None), ("Lamp", "extra", None)}


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("dimensions", "75 cm", ["75 cm", None, None]),
        ("location", "-1,5", [-1.5, None, None]),
        ("rotation", "90°", [90, None, None]),
        ("count", "1-4", {"min": 1, "max": 4}),
        ("count", "1+", {"min": 1}),
        ("materials", 'Oak, "Red, dark"', ["Oak", "Red, dark"]),
        ("parent", "", None),
        ("type", "mesh", "MESH"),
        ("procedural", "Yes", True),
        ("procedural", "否", False),
        ("count", "1～4", {"min": 1, "max": 4}),
        ("materials", "橡木，Red\nBlue", ["橡木", "Red", "Blue"]),
        ("distance", "Lid, 10 cm, 2", {"to": "Lid", "min": "10 cm", "max": 2}),
        ("distance", "Lid，，2", {"to": "Lid", "max": 2}),
        ("offset", "Lid，0, , -75 cm", {"from": "Lid", "by": [0, None, "-75 cm"]}),
    ],
)
def test_typed_values(key, typed, value, path):
    activate(block("Crate"))
    use(path, {"objects": [{"name": "Crate"}, {"name": "Lid"}]})
    ops.set_value(key=key, value=typed)
    assert entries()["Crate"][key] == value
    assert sheet_of(shown(), bpy.data.objects["Crate"]).lines


@pytest.mark.parametrize(
    ("key", "typed", "told"),
    [
        ("dimensions", "big", '"big" is not a length'),
        ("dimensions", "-1", "Dimensions: -1 is negative"),
        ("on", "Cat", 'On: no entry is named "Cat"; nearest: Crate'),
        ("count", "1.5", 'Count can\'t be "1.5". A number'),
        ("count", "4-2", "Count: min is more than max"),
        ("light.color", "1 2", 'Color can\'t be "1 2"'),
        ("checks.scale", "maybe", 'Check: scale can\'t be "maybe"'),
        ("distance", "Crate", 'Distance can\'t be "Crate"'),
        ("offset", "Crate, 1", 'Offset can\'t be "Crate, 1"'),
        ("colour", "red", 'An entry has no key "colour"'),
    ],
)
def test_a_bad_value_saves_nothing(key, typed, told, path):
    activate(block("Crate"))
    use(path, {"objects": [{"name": "Crate"}]})
    before = path.read_bytes()
    with pytest.raises(RuntimeError, match=f"^Error: {told}"):
        ops.set_value(key=key, value=typed)
    assert path.read_bytes() == before


def test_editing_an_entry(path):
    tea_table()
    table = bpy.data.objects["Table"]
    use(path, {"units": "mm", "objects": [{"name": "Table", "dimensions": [5, None, "1 cm"]}]})
    line = sheet_of(shown(), table).lines[1]
    assert (line.expected, line.actual, line.fails) == ([0.005, None, 0.01], [2, 1, 0.85], True)
    activate(bpy.data.objects["Cup"])
    ops.add_entry()
    ops.use_current(key="on")
    activate(table)
    ops.use_current(key="dimensions")
    assert entries()["Table"]["dimensions"] == [2000, None, "85 cm"]  # with Cup*, its part
    assert labels(shown().report) == ["Nail:overlap"]
    before = path.read_bytes()
    ops.remove_entry()
    assert "Table" not in path.read_text()
    ops.undo_task_edit()
    assert path.read_bytes() == before
    ops.remove_key(key="dimensions")
    assert entries()["Table"] == {"name": "Table"}


def test_pointers_follow_an_entrys_new_name(path):
    tea_table()
    ops.task_from_scene(filepath=str(path))
    activate(bpy.data.objects["Table"])
    ops.set_value(key="name", value="Desk")
    cup, nail = entries()["Cup"], entries()["Nail"]
    assert (cup["parent"], cup["on"], nail["may_overlap"]) == ("Desk", "Desk", ["Desk"])


def test_a_change_made_elsewhere_is_never_overwritten(path):
    activate(block("Crate"))
    use(path, {"objects": [{"name": "Crate"}]})
    shown()
    path.write_text(json.dumps({"prompt": "New", "objects": [{"name": "A"}, {"name": "Crate"}]}))
    ops.use_current(key="type")
    assert (shown().task.prompt, entries()["Crate"]["type"]) == ("New", "MESH")
    document = Document(Store(str(path), is_file=True))
    document.sources[0]["prompt"] = "Mine"
    path.write_text("{}")
    with pytest.raises(scenecheck.SceneCheckError, match="changed elsewhere"):
        document.save(bpy.context.scene)
    with pytest.raises(RuntimeError, match="changed elsewhere"):
        ops.undo_task_edit()
    assert path.read_text() == "{}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_saving_changes_only_the_value(encoding, path):
    activate(block("Crate"))
    text = '{"meta":[1e999,"é"],\r\n\t"objects" : [ {"max_faces":1,"name":"Crate"} ] }\r\n'
    use(path, "")
    path.write_bytes(text.encode(encoding))
    ops.use_current(key="max_faces")
    assert path.read_bytes() == text.replace(":1,", ":6,").encode(encoding)
