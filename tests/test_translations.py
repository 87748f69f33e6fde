import runpy
from pathlib import Path

import pytest

from scenecheck.translations import catalogues

TOOL = runpy.run_path(str(Path(__file__).parents[1] / "tools/list_messages.py"))
SOURCE = """
class Button:
    bl_label = "Label"
    bl_idname = "scenecheck.button"
    kind: EnumProperty(name="Name", description="Tip", items=(("A", "Item", "Item tip"),))
layout.prop(data, "path", text="Yes" if on else "No", icon="X")
Check(id="id", title="Title", finds=Text("For the docs"), fix=Text("Advice"))
Text("{n} of {m}", n=counted(n, "{n} cup", "{n} cups"), m="value")
"""


def test_every_kind_of_message_is_found():
    assert sorted(TOOL["messages_in"](SOURCE, draws=True)) == [
        *("Advice", "Item", "Item tip", "Label", "Name", "No", "Tip", "Title", "Yes"),
        *("{n} cup", "{n} cups", "{n} of {m}"),
    ]


def test_a_catalogue_s_faults_are_found():
    catalogue = {"Old": "旧", "{n} cups": "{m} 个杯子", "Blank": ""}
    assert TOOL["faults"](catalogue, ["New", "{n} cups", "Blank"]) == {
        "missing": ["New", "Blank"],
        "unused": ["Old"],
        "other placeholders": ["{n} cups"],
    }


@pytest.mark.parametrize("locale", catalogues())
def test_the_catalogue_matches_the_source(locale):
    faults = TOOL["faults"](catalogues()[locale], TOOL["messages"]())
    assert faults == {}, "run `python tools/list_messages.py --tidy`"
