import csv
import json

import bpy
import pytest
from scenes import add, block, coat, collection, cuboid, only, opened

import scenecheck
from scenecheck.operators import live, runner, state
from scenecheck.operators.framing import scene_of_fault
from scenecheck.operators.select import obstacle
from scenecheck.operators.voice import voice_of

CRATE = {"task_id": "crate", "prompt": "A crate", "objects": [{"name": "Crate"}]}
BIG_CRATE = {"task_id": "big", "objects": [{"name": "Crate", "dimensions": [2, 2, 2]}]}


pytestmark = pytest.mark.usefixtures("add_on")


@pytest.fixture
def use_task(tmp_path):
    def use(task):
        path = tmp_path / "task.json"
        path.write_text(task if isinstance(task, str) else json.dumps(task))
        settings().task_path = str(path)
        return path

    return use


@pytest.fixture
def crate(use_task):
    """A crate of the wrong size, evaluated."""
    made = block("Crate", at=(0, 0, 0.5))
    use_task(BIG_CRATE)
    evaluate()
    return made


def settings():
    return bpy.context.scene.scenecheck


def current():
    return state.state_of(bpy.context.scene)


def view():
    return state.view_of(bpy.context.scene)


def evaluate():
    assert bpy.ops.scenecheck.evaluate() == {"FINISHED"}
    return current().result.report


def listed():
    return [row.finding.check if row.finding else row.name for row in current().failures.rows]


def click(label):
    view().failures_index = listed().index(label)
    return sorted(obj.name for obj in bpy.context.selected_objects)


def why_not(name):
    return str(obstacle(bpy.context, current().result.tracker, name))


def table(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return [(row["object"], row["check"]) for row in csv.DictReader(file)]


def test_a_path_is_all_that_a_script_needs(crate, tmp_path):
    bpy.ops.scenecheck.export_csv(filepath=str(tmp_path / "out.csv"))
    bpy.ops.scenecheck.export_json(filepath=str(tmp_path / "out.json"))
    assert table(tmp_path / "out.csv") == [("Crate", "dimensions")]
    assert json.loads((tmp_path / "out.json").read_text())["failure_type"] == "wrong_size"
    assert not bpy.context.selected_objects


def test_with_no_task_the_general_checks_run():
    add("Bin", opened(cuboid()), at=(0, 0, 0.5))
    evaluate()
    assert listed() == ["Bin", "manifold"]


def test_the_source_follows_what_was_set_last(use_task):
    text = bpy.data.texts.new("task")
    text.write(json.dumps(CRATE))
    settings().task_text = text
    assert evaluate().task_id == "crate"
    use_task(BIG_CRATE)
    assert evaluate().task_id == "big"


def test_the_prompt_follows_the_file_and_the_text(use_task):
    path = use_task(CRATE)
    assert not state.refresh_choice(bpy.context.scene)
    path.write_text('{"prompt": "A barrel"}')
    assert state.refresh_choice(bpy.context.scene)
    assert current().choice.task.prompt == "A barrel"
    settings().task_text = text = bpy.data.texts.new("task")
    text.write('{"prompt": "A keg"}')
    assert state.refresh_choice(bpy.context.scene)
    assert current().choice.task.prompt == "A keg"


def test_a_list_needs_a_pick_and_a_single_task_ignores_it(use_task):
    use_task([CRATE, BIG_CRATE])
    with pytest.raises(RuntimeError, match="2 tasks"):
        evaluate()
    bpy.ops.scenecheck.pick_task(task_id="big")
    assert evaluate().task_id == "big"
    use_task(CRATE)
    assert evaluate().task_id == "crate"


@pytest.mark.parametrize("typed", ["//task.json", ' "//task.json" ', "//.\\task.json"])
def test_relative_paths(use_task, tmp_path, typed):
    use_task(CRATE)
    settings().task_path = typed
    with pytest.raises(RuntimeError, match="isn't saved yet"):
        evaluate()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    assert evaluate().task_id == "crate"
    bpy.ops.scenecheck.export_csv(filepath="//out.csv")
    assert table(tmp_path / "out.csv")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Can't read"),
        ("", "empty"),
        ('{\n"objects": [}', "line 2, column 13"),
        ('{"objcts": []}', "objects"),
        ('{"units": "cubit"}', "cubit"),
        ('{"objects": [{"dimensions": [-1, 1, 1]}]}', r"objects\[0\].dimensions"),
    ],
)
def test_a_bad_task_gets_a_message_and_takes_the_old_pass_away(use_task, content, message):
    block("Crate", at=(0, 0, 0.5))
    path = use_task(CRATE)
    assert evaluate().status == "pass"
    path.unlink() if content is None else path.write_text(content)
    with pytest.raises(RuntimeError, match=message) as raised:
        evaluate()
    assert "Traceback" not in str(raised.value)
    assert current().result is None
    assert not bpy.ops.scenecheck.export_csv.poll()


def test_export_adds_the_extension_but_replaces_nothing_by_it(crate, tmp_path):
    (tmp_path / "kept.csv").write_text("mine")
    with pytest.raises(RuntimeError, match="exists"):
        bpy.ops.scenecheck.export_csv(filepath=str(tmp_path / "kept"))
    assert (tmp_path / "kept.csv").read_text() == "mine"
    for typed, written in ("a.v2", "a.v2.csv"), ("B.CSV", "B.CSV"), ("kept.csv", "kept.csv"):
        bpy.ops.scenecheck.export_csv(filepath=str(tmp_path / typed))
        assert table(tmp_path / written) == [("Crate", "dimensions")]


@pytest.mark.parametrize(
    ("name", "message"),
    [("gone/out.json", "Can't write"), ("task.json", "the task itself"), ("", "a name")],
)
def test_a_bad_export_path_changes_no_file(crate, tmp_path, name, message):
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.scenecheck.export_json(filepath=f"{tmp_path}/{name}")
    assert [json.loads(path.read_text()) for path in tmp_path.iterdir()] == [BIG_CRATE]


def test_info_rows_are_an_option_and_a_pair_is_selected_together(use_task, tmp_path):
    block("A", at=(0, 0, 0.5))
    block("B", at=(0.5, 0, 0.5))
    use_task({"checks": {"overlap": "info"}})
    (finding,) = evaluate().findings
    for include, rows in (False, 0), (True, 1):
        bpy.ops.scenecheck.export_csv(filepath=str(tmp_path / "out.csv"), include_info=include)
        assert len(table(tmp_path / "out.csv")) == rows
    assert listed() == []
    view().show_info = True
    assert click(finding.check) == ["A", "B"]


def test_filters(crate):
    add("Bin", opened(cuboid()), at=(3, 0, 0.5))
    evaluate()
    assert listed() == ["Crate", "dimensions", "Bin", "extra", "manifold"]
    view().failures_search = "MANIFOLD bin"
    assert listed() == ["Bin", "manifold"]
    view().failures_search = ""
    view().show_warning = False
    assert listed() == ["Crate", "dimensions"]
    assert len(view().failures) == 2
    assert not bpy.context.selected_objects


def test_a_row_follows_its_object_not_the_name(crate):
    crate.name = "Box"
    block("Crate")
    assert click("dimensions") == ["Box"]
    bpy.data.objects.remove(crate)
    assert click("dimensions") == []
    assert why_not("Crate") == "Box has been deleted"


def test_undo_brings_a_deleted_object_back_to_its_row(crate):
    bpy.ops.ed.undo_push()
    bpy.data.objects.remove(crate)
    bpy.ops.ed.undo_push()
    assert "deleted" in why_not("Crate")
    bpy.ops.ed.undo()
    assert click("dimensions") == ["Crate"]


def test_a_click_leaves_edit_mode(crate):
    bpy.context.view_layer.objects.active = block("Other")
    bpy.ops.object.mode_set(mode="EDIT")
    evaluate()
    assert bpy.context.mode == "EDIT_MESH"
    assert click("dimensions") == ["Crate"]
    assert (bpy.context.mode, bpy.context.object) == ("OBJECT", crate)


def test_hidden_and_unselectable_objects_stay_so(crate):
    crate.hide_set(True)
    assert click("dimensions") == []
    assert "hidden" in why_not("Crate")
    crate.hide_set(False)
    locked = collection("Locked")
    locked.objects.link(crate)
    bpy.context.scene.collection.objects.unlink(crate)
    locked.hide_select = True
    assert click("dimensions") == []
    assert "unselectable" in why_not("Crate")


def test_the_hierarchy_lists_children_under_their_parent():
    block("Apple", at=(0, 0, 2), parent=block("Table", at=(0, 0, 0.5)))
    block("Chair", at=(3, 0, 0.5))
    evaluate()
    rows = state.hierarchy_of(bpy.context.scene).rows
    assert [(row.name, row.depth) for row in rows] == [("Chair", 0), ("Table", 0), ("Apple", 1)]
    assert list(rows[2].measured["location"]) == pytest.approx([0, 0, 2])
    view().hierarchy_index = 2
    assert bpy.context.object.name == "Apple"


def test_a_result_belongs_to_its_scene(crate):
    assert state.state_of(bpy.context.scene.copy()).result is None
    assert current().result is not None


def test_the_file_keeps_the_task_and_no_result(crate, tmp_path):
    path = tmp_path / "scene.blend"
    view().failures_search = "not for the file"
    bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=False)
    assert b"not for the file" not in path.read_bytes()
    bpy.ops.wm.open_mainfile(filepath=str(path))
    assert not list(state.results())
    assert evaluate().task_id == "big"


def test_disabling_and_enabling(crate):
    scenecheck.unregister()
    assert not hasattr(bpy.context.scene, "scenecheck")
    assert not [h for h in bpy.app.handlers.load_post if "scenecheck" in h.__module__]
    scenecheck.register()
    assert current().result is None
    assert evaluate().failure_type == "wrong_size"


@pytest.mark.parametrize(
    ("system", "unit", "metres", "spoken"),
    [
        ("METRIC", "METERS", 1.2, "1.2 m"),
        ("METRIC", "METERS", 100, "100 m"),
        ("METRIC", "METERS", -0.00042, "-0.00042 m"),
        ("METRIC", "METERS", -1e-9, "0 m"),
        ("METRIC", "CENTIMETERS", 0.755, "75.5 cm"),
        ("METRIC", "MILLIMETERS", 1.2, "1200 mm"),
        ("METRIC", "ADAPTIVE", 0.02, "2.0 cm"),
        ("IMPERIAL", "FEET", 0.762, "2.5 ft"),
        ("IMPERIAL", "ADAPTIVE", 0.0508, "2 in"),
    ],
)
def test_lengths_are_in_the_scene_units(system, unit, metres, spoken):
    units = bpy.context.scene.unit_settings
    units.system, units.length_unit = system, unit
    assert voice_of(bpy.context.scene).length(metres) == spoken


def options():
    return bpy.context.window_manager.scenecheck_options


def is_stale():
    bpy.context.view_layer.update()
    return current().result.stale


def bins(count, name="Bin"):
    return [add(f"{name}.{i:03}", opened(cuboid()), at=(3 * i, 5, 0.5)) for i in range(count)]


def news():
    result = current().result
    new = [f.object for f in result.report.findings if result.is_new(f)]
    return [finding.object for finding in result.news.fixed], new


@pytest.fixture
def box():
    made = block("Box", at=(0, 0, 0.5))
    coat(made, "Wood")
    made.modifiers.new("Bevel", "BEVEL").show_viewport = False
    collection("Props").objects.link(block("Hidden", at=(3, 0, 0.5)))
    bpy.data.objects["Hidden"].hide_viewport = True
    bpy.context.view_layer.objects.active = made
    evaluate()
    assert not is_stale()
    return made


EDITS = {
    "move": lambda box: setattr(box.location, "x", 1),
    "rename": lambda box: setattr(box, "name", "Chest"),
    "delete": lambda box: bpy.data.objects.remove(box),
    "add": lambda box: block("New"),
    "render switch": lambda box: setattr(box, "hide_render", True),
    "modifier": lambda box: setattr(box.modifiers[0], "show_render", False),
    "material": lambda box: setattr(box.active_material, "name", "Steel"),
    "frame": lambda box: bpy.context.scene.frame_set(9),
    "units": lambda box: setattr(bpy.context.scene.unit_settings, "scale_length", 2),
    "exclude": lambda box: setattr(
        bpy.context.view_layer.layer_collection.children["Props"], "exclude", True
    ),
    "undo": lambda box: (bpy.ops.ed.undo_push(), bpy.ops.ed.undo_push(), bpy.ops.ed.undo()),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_dates_the_result(box, edit):
    EDITS[edit](box)
    assert is_stale()
    evaluate()
    assert not is_stale()


def test_selecting_hiding_and_changing_mode_are_no_edits(box):
    box.hide_set(True)
    box.hide_set(False)
    box.select_set(True)
    bpy.context.scene.cursor.location.x = 1
    options().scope = "SELECTION"
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_mode(type="FACE")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.object.mode_set(mode="EDIT")
    assert not is_stale()
    bpy.ops.mesh.subdivide()
    assert is_stale()


def test_selecting_is_no_edit_in_a_scene_with_a_compositor(box):
    scene = bpy.context.scene
    if bpy.app.version < (5, 0):
        scene.use_nodes = True
    else:
        scene.compositing_node_group = bpy.data.node_groups.new("Grade", "CompositorNodeTree")
        scene.compositing_node_group.nodes.new("CompositorNodeRLayers")
    evaluate()
    box.select_set(True)
    assert not is_stale()


def test_the_frame_holds_the_wanted_place_or_the_smaller_side_of_an_overlap(use_task):
    block("Crate", at=(0, 0, 0.5))
    block("Slab", (20, 20, 1), at=(0, 0, -0.3))
    use_task({"objects": [{"name": "Crate", "location": [4, 0, 0.5]}]})
    report = evaluate()
    for check, right in ("location", 4.5), ("overlap", 0.5):
        framed = scene_of_fault(current().result, only(report, check))
        assert framed.ravel() == pytest.approx([-0.5, -0.5, 0, right, 0.5, 1])


def test_a_click_on_a_row_is_no_edit_where_a_driver_reads_the_scene(crate):
    target = crate.driver_add("location", 0).driver.variables.new().targets[0]
    target.id_type, target.id, target.data_path = "SCENE", bpy.context.scene, "frame_current"
    evaluate()
    bpy.ops.scenecheck.step()
    assert crate.select_get() and not is_stale()
    crate.location.y = 1
    bpy.ops.scenecheck.step()
    assert is_stale()


def test_another_task_dates_the_result(crate, use_task):
    use_task(CRATE)
    assert is_stale()


def test_a_stale_result_is_not_exported(crate, tmp_path):
    crate.name = "Barrel"
    bpy.ops.scenecheck.export_csv(filepath=str(tmp_path / "out.csv"))
    assert ("Crate", "presence") in table(tmp_path / "out.csv")


def test_news_ignores_renames_and_outlives_a_run_that_brings_none():
    first, second = bins(2)
    evaluate()
    view().failures_index = 3
    second.name = "Ashcan"
    state.evaluate_now(bpy.context.scene)
    assert news() == ([], [])
    assert current().failures.active.finding.object == "Ashcan"
    bpy.data.objects.remove(first)
    bins(1, "Tub")
    for _ in range(2):
        state.evaluate_now(bpy.context.scene)
        assert news() == (["Bin.000"], ["Tub.000"])
    evaluate()
    assert news() == ([], [])


def test_a_selection_holds_its_descendants_and_outlives_a_click():
    parent, child, other = bins(3)
    child.parent = parent
    child.matrix_parent_inverse = parent.matrix_basis.inverted()
    options().scope = "SELECTION"
    with pytest.raises(RuntimeError, match="Nothing is selected"):
        evaluate()
    parent.select_set(True)
    assert evaluate().scope == "selection"
    other.select_set(True)
    report = state.evaluate_now(bpy.context.scene).report
    assert {finding.object for finding in report.findings} == {"Bin.000", "Bin.001"}


def test_live_runs_once_per_edit(box, monkeypatch):
    monkeypatch.setattr(live, "QUIET_SECONDS", 0)
    monkeypatch.setattr(runner, "QUICK_SECONDS", 1e9)
    options().live = True
    before = current().result
    live.follow()
    assert current().result is before
    box.scale.x = 2
    assert is_stale()
    live.follow()
    after = current().result
    assert not is_stale() and "scale" in listed()
    live.follow()
    assert current().result is after


@pytest.fixture
def under_way(box, monkeypatch):
    monkeypatch.setattr(runner, "QUICK_SECONDS", 0)
    before = current().result
    assert runner.start(bpy.context.scene, None, keep_news=False)
    return before


def test_stopping_keeps_the_previous_result(under_way):
    bpy.ops.scenecheck.stop()
    assert runner.work() is None
    assert current().result is under_way and not is_stale()


def test_an_edit_during_a_run_dates_its_result(under_way, box):
    bpy.data.objects.remove(box)
    while runner.work():
        pass
    assert current().result is not under_way and is_stale()


def test_loading_or_disabling_ends_a_run(under_way):
    bpy.ops.wm.read_homefile(use_empty=True)
    assert not runner.is_running()
    runner.start(bpy.context.scene, None, keep_news=False)
    scenecheck.unregister()
    assert not bpy.app.timers.is_registered(runner.work)
    assert not [h for h in bpy.app.handlers.undo_post if "scenecheck" in h.__module__]
    scenecheck.register()


def test_like_objects_fold_into_a_row_that_selects_them_all():
    names = [obj.name for obj in bins(5)]
    evaluate()
    assert listed() == ["Bin"]
    assert click("Bin") == names
    bpy.ops.scenecheck.toggle_fold(index=0)
    evaluate()
    assert listed()[:3] == ["Bin", "Bin.000", "manifold"] and len(view().failures) == 11


@pytest.mark.parametrize("direction", [1, -1])
def test_stepping_visits_every_finding_and_wraps(direction):
    names = [obj.name for obj in bins(5)][::direction]
    evaluate()
    visited = [current().failures.step(direction).name for _ in range(6)]
    assert visited == [*names, names[0]]
    assert view().failures_index == current().failures.index < len(view().failures)


@pytest.mark.parametrize("copy", [False, True])
def test_a_relative_task_survives_saving_elsewhere(use_task, tmp_path, copy):
    (tmp_path / "task.json").write_text(json.dumps(CRATE))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    settings().task_path = "//task.json"
    evaluate()
    (tmp_path / "v2").mkdir()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "v2/scene.blend"), copy=copy)
    assert not state.refresh_choice(bpy.context.scene) and not is_stale()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "v2/scene.blend"))
    assert settings().task_path == "//../task.json"
    assert evaluate().task_id == "crate"
