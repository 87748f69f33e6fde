from types import SimpleNamespace

import bpy
import pytest

from scenecheck.checks import CHECKS
from scenecheck.common.text import some
from scenecheck.panels import lists, wording
from scenecheck.panels.wrapping import wrap
from scenecheck.report.finding import FAILURE_TYPES, SEVERITIES
from scenecheck.task.tiers import TIERS, UNKNOWN


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("Two cups on a table", ["Two cups", "on a table"]),
        ("It sank 20 cm", ["It sank", "20 cm"]),
        ("one\r\n\r\ntwo", ["one", "", "two"]),
        ("/home/artist/a.json", ["/home/", "artist/", "a.json"]),
        ("A_very_long_name", ["A_very_lon", "g_name"]),
        ("木桌上放着两个白杯子，还有灯", ["木桌上放着两个白杯", "子，还有灯"]),
        ("杯子陷入了20 cm，请移开", ["杯子陷入了", "20 cm，请移开"]),
        ("在编辑模式中请使用“网格”", ["在编辑模式中请使用", "“网格”"]),
    ],
)
def test_wrapping(text, lines):
    assert list(wrap(text, lambda line: len(line) <= 10)) == lines


@pytest.mark.parametrize(
    ("value", "unit", "spoken"),
    [
        (1200, "", "1,200"),
        (1.001, "", "1.001"),
        (-0.01, "angle", "0°"),
        ([1.2, None], "length", "1.20 m, any"),
        ({"min": 2}, "", "at least 2"),
        ({"min": 0, "max": 0.5}, "length", "at most 50.0 cm"),
        ({"min": 2, "max": 4}, "", "2 to 4"),
        ("Table", "", "Table"),
    ],
)
def test_quantities(value, unit, spoken):
    assert str(wording.quantity(value, unit)) == spoken


def test_long_counts_have_separators():
    assert str(wording.and_more(2000)) == "and 2,000 more"
    assert str(some(["Cup"] * 2003)) == "Cup, Cup, Cup and 2,000 more"


def test_every_value_of_a_report_has_its_words():
    assert set(wording.FAILURE_TYPES) == set(FAILURE_TYPES)
    assert set(wording.TIERS) == {*TIERS, UNKNOWN}
    assert set(wording.SEVERITY_ICONS) == set(SEVERITIES)


def test_every_object_type_has_an_icon_in_this_blender():
    icons = bpy.types.UILayout.bl_rna.functions["label"].parameters["icon"].enum_items.keys()
    for kind in bpy.types.Object.bl_rna.properties["type"].enum_items:
        obj = SimpleNamespace(type=kind.identifier, instance_type="NONE")
        assert lists.object_icon(obj) in icons


def test_counts_are_named_for_real_checks():
    assert {"manifold", "normals", "presence"} <= set(wording.COUNTED) <= set(CHECKS)
