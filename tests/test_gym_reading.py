import json
from pathlib import Path

import pytest

from scenecheck import SceneCheckError
from scenecheck.batch.gym.folders import read_data, read_folders
from scenecheck.batch.gym.metadata import read_metadata
from scenecheck.batch.gym.model import Instance
from scenecheck.batch.gym.naming import instance_folders

SOURCES = {
    "blender_file_path": "p/scene.blend",
    "start_script_path": "p/start.py",
    "goal_script_path": "p/goal.py",
}


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(name)


def read(document, encoding="utf-8"):
    Path("run.json").write_text(json.dumps(document), encoding)
    return read_metadata(Path("run.json"))


def task(paths, selected=None):
    entry = {**SOURCES, "proposal_edits_paths": paths, "selected_edit_path": selected}
    return read({"placement": {"placement1": entry}}).instances[0]


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["e/a.v2.py", "e/b.py", "e/b.py"], ["a", "b"]),
        (["e/goal.py", "e/Start.py", "e/best_pl.py"], ["goal-2", "Start-2", "best_pl-2"]),
        (["e/a.1.py", "e/a.2.py"], ["a.1", "a.2"]),
        (["1/a.py", "2/A.py", "3/a.py", "a-2.py"], ["a", "A-3", "a-4", "a-2"]),
        (["p/start.py", "e\\a.py", None], ["a"]),
        ("e/a.py", ["a"]),
    ],
)
def test_proposals_keep_blendergyms_names_unless_they_collide(paths, names):
    assert [proposal.name for proposal in task(paths).proposals] == names


@pytest.mark.parametrize(
    ("selected", "name", "note"),
    [
        ("e/a.2.py", "a.2", ""),
        ("elsewhere/b.py", "b", ""),
        ("elsewhere/a.1.py", "a.1", ""),
        ("elsewhere/a.py", None, "fits 2 proposals"),
        ("p/start.py", "start", ""),
        ("c.py", "c", "not among the proposals"),
        ("other/b.py", "b-2", "not among the proposals"),
    ],
)
def test_the_selected_edit_is_found_by_path_then_by_name(selected, name, note):
    touch("e/b.py", "other/b.py")
    instance = task(["e/a.1.py", "e/a.2.py", "e/b.py"], selected)
    assert instance.selected == name
    assert note in " ".join(instance.notes)


def test_a_faulty_entry_stays_as_a_task_with_its_problem():
    entries = {"a": {}, "b": None, "c": 3, "d": {"proposal_edits_paths": ["x.py"]}, "e": SOURCES}
    entries["f"] = {**SOURCES, "proposal_edits_paths": [5]}
    run = read({"Lighting": entries, "tree_dims": "3x4", "sculpt": {"s": entries["d"]}}, "utf-16")
    assert [instance.problem for instance in run.instances] == [
        *["Its entry is empty: inference failed"] * 2,
        "Its entry must be an object",
        "Its entry has no blender_file_path",
        "Its entry has no proposal_edits_paths",
        "proposal_edits_paths holds 5, which is no path",
    ]
    assert run.notices == ("These are no BlenderGym category, and are not scored: sculpt",)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ([], "one JSON object"),
        ({"a": 1}, "no task under"),
        ({"material": [1]}, "must be an object"),
    ],
)
def test_a_file_that_is_no_metadata_is_refused(document, cause):
    with pytest.raises(SceneCheckError, match=f"run.json: .*{cause}"):
        read(document)


def test_every_instance_gets_a_folder_of_its_own_inside_the_run():
    ids = ["placement1", "../x", "..", "", "1", "summary.json", "Placement1"]
    instances = [*(Instance("placement", name) for name in ids), Instance("material", "1")]
    folders = instance_folders(instances, ["summary.json"])
    assert folders[0] == "placement1"
    assert (folders[4], folders[7]) == ("placement-1", "material-1")
    assert len({"summary.json", *map(str.lower, folders)}) == 9
    assert all(Path(name).resolve().parent == Path.cwd() for name in folders)


def test_the_data_folder_as_unzipped():
    shared = "placement_1_5", "placement_6_20", "material_1_20", "._placement_1_5"
    touch(*(f"zip/bench_data/blender_files/{name}.blend" for name in shared))
    touch(*(f"zip/bench_data/placement{number}/start.py" for number in (2, 5, 6, 10, 30)))
    touch("zip/bench_data/placement10/blender_file.blend")
    tasks = read_data(Path("zip"))
    assert [(t.id, t.sources.blend.stem) for t in tasks[:4]] == [
        ("placement2", "placement_1_5"),
        ("placement5", "placement_1_5"),
        ("placement6", "placement_6_20"),
        ("placement10", "blender_file"),
    ]
    assert "no file in blender_files covers it" in tasks[4].problem

    touch("e/placement2.py", "e/placement/Placement5/a.py", "e/placement/Placement5/selected.py")
    touch("e/placement6/a.py", "e/placement6/b.py", "e/placement6/._a.py", "e/placement99.py")
    run = read_folders(Path("zip"), Path("e"))
    assert [(len(i.proposals), i.selected) for i in run.instances] == [
        *[(1, "placement2"), (2, "selected"), (2, None)],
        *[(0, None)] * 2,
    ]
    assert "placement99.py" in run.notices[0]
    with pytest.raises(SceneCheckError, match="holds no edit"):
        read_folders(Path("zip"), Path("zip/bench_data"))
