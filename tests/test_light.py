import bpy
import pytest
from scenes import add, block, collection, evaluate, instancer, labels, lamp, of_check, only


@pytest.mark.parametrize("setting", [("energy", 0), ("energy", -5), ("color", (0, 0, 0))])
@pytest.mark.parametrize("entries", [[], [{"name": "Key"}], [{"type": "LIGHT"}]])
def test_a_dark_light(setting, entries):
    setattr(lamp("Key").data, *setting)
    finding = only(evaluate(*entries), "light")
    assert finding.message.startswith("Key gives no light")
    assert finding.severity == "error"


def test_a_spare_light_that_is_off_only_warns():
    lamp("Key"), lamp("Fill", energy=0)
    assert only(evaluate(), "light").severity == "warning"


@pytest.mark.parametrize(
    ("spec", "fits"),
    [
        ({"energy": 104}, True),
        ({"energy": 110}, False),
        ({"energy": {"min": 100}}, True),
        ({"energy": {"max": 99}}, False),
        ({"type": "SUN"}, False),
        ({"type": "POINT", "color": [1, 0.98, 1]}, True),
        ({"color": [1, 0.5, 0]}, False),
    ],
)
def test_settings(spec, fits):
    lamp("Key")
    assert labels(evaluate({"name": "Key", "light": spec})) == ([] if fits else ["Key:light"])


def test_a_light_may_be_asked_to_be_off():
    lamp("Key", energy=0)
    assert not of_check(evaluate({"name": "Key", "light": {"energy": 0}}), "light")


@pytest.mark.skipif(bpy.app.version < (4, 5), reason="lights have no exposure")
def test_exposure_counts():
    lamp("Key").data.exposure = 2
    assert only(evaluate({"name": "Key", "light": {"energy": 100}}), "light").actual == {
        "energy": 400
    }


def test_nodes_count_in_cycles_alone():
    light = lamp("Key").data
    light.use_nodes = True
    scene = bpy.context.scene
    eevee, scene.render.engine = scene.render.engine, "CYCLES"
    assert not of_check(evaluate(), "light")
    light.node_tree.nodes["Emission"].inputs["Strength"].default_value = 0
    assert "nodes" in only(evaluate(), "light").message
    scene.render.engine = eevee
    assert not of_check(evaluate(), "light")


def test_lights_in_instances_and_children():
    asset = collection("Asset", linked=False)
    lamp("Bulb", energy=0, into=asset)
    instancer("Pendant", asset)
    lamp("Tube", "AREA", parent=block("Desk"))
    report = evaluate(
        {"name": "Pendant", "type": "LIGHT"}, {"name": "Desk", "light": {"type": "SPOT"}}
    )
    assert sorted(f.message for f in of_check(report, "light")) == [
        "Bulb in Pendant gives no light: it is set to 0 W",
        "Tube in Desk is of type AREA, not SPOT",
    ]


def test_one_fitting_light_in_a_rig_is_enough():
    rig = add("Rig")
    lamp("A", energy=0, parent=rig), lamp("B", "SPOT", parent=rig)
    assert not labels(evaluate({"name": "Rig", "light": {"type": "SPOT"}}))


def test_matching_chooses_the_fitting_light():
    lamp("A", "SUN", 3), lamp("B", "AREA"), lamp("C", energy=0), lamp("D")
    specs = {"type": "POINT"}, {"type": "AREA"}, {"energy": 3}
    assert not labels(evaluate(*({"light": spec} for spec in specs)))


@pytest.mark.parametrize("cycles", [False, True])
def test_a_light_that_reaches_nothing(cycles):
    light = lamp("Lamp")
    if cycles:
        bpy.context.scene.render.engine = "CYCLES"
    for kind in "diffuse", "glossy", "transmission", "volume_scatter":
        setattr(light, f"visible_{kind}", False)
    assert labels(evaluate()) == ["Lamp:light"] * cycles
    light.visible_glossy = True
    for kind in "diffuse", "specular", "transmission", "volume":
        setattr(light.data, f"{kind}_factor", 0)
    assert labels(evaluate()) == ["Lamp:light"] * (not cycles)
