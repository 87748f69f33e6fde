import json
from pathlib import Path

import bpy
import pytest
import tea_table
from jsonschema import Draft7Validator
from scenes import labels

import scenecheck

EXAMPLES = Path(tea_table.__file__).parent


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.json")), ids=lambda path: path.name)
def test_an_editor_finds_the_schema_and_accepts_the_task(path):
    task = json.loads(path.read_text())
    schema = json.loads((EXAMPLES / task["$schema"]).read_text())
    Draft7Validator.check_schema(schema)
    assert list(Draft7Validator(schema).iter_errors(task)) == []


@pytest.mark.parametrize(
    ("task", "tier"),
    [
        ("l1_table", "L1_single"),
        ("l2_tea_table", "L2_composite"),
        ("l3_dining_corner", "L3_complex"),
    ],
)
def test_the_sound_scene_passes_each_tier(task, tier):
    tea_table.build(furnished=tier == "L3_complex")
    if tier == "L1_single":
        bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.name != "Table"])
    report = scenecheck.evaluate(EXAMPLES / f"{task}.json")
    assert (report.tier, labels(report), labels(report, "warning")) == (tier, [], [])


def test_the_mistakes_are_found():
    tea_table.build()
    tea_table.add_mistakes()
    found = labels(scenecheck.evaluate(EXAMPLES / "l2_tea_table.json"))
    assert {"Bowl:manifold", "Cup_01:parent", "Shade:normals", "Table:dimensions"} <= set(found)
