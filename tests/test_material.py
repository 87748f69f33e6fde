import bpy
import pytest
from scenes import (
    add,
    block,
    coat,
    collection,
    evaluate,
    instancer,
    labels,
    of_check,
    only,
    scatter,
)


def faults(name="Cube", **asked):
    return [f.message for f in of_check(evaluate({"name": name, **asked}), "material")]


def test_only_faces_count():
    cube = block("Cube")
    coat(cube, "dark_oak.001"), coat(cube, "Steel")
    assert not faults(materials=["Dark Oak"])
    assert faults(materials=["Steel"]) == ["Cube has Steel in a slot, but on no face"]
    assert faults(materials=["Glass"]) == ["Cube lacks Glass; it uses dark_oak.001"]


def test_a_slot_linked_to_the_object():
    cube = block("Cube")
    coat(cube, "Wood")
    cube.material_slots[0].link = "OBJECT"
    cube.material_slots[0].material = bpy.data.materials.new("Gold")
    assert not faults(materials=["Gold"])
    assert faults(materials=["Wood"])


def test_parts_instances_and_text():
    root, asset = add("Sign"), collection("Asset", linked=False)
    coat(block("Post", into=asset), "Wood")
    instancer("Stand", asset, parent=root)
    text = add("Words", bpy.data.curves.new("Words", "FONT"), parent=root)
    text.data.body = "Hi"
    coat(text, "Paint")
    assert not faults("Sign", materials=["Wood", "Paint"])


def test_set_material():
    obj = scatter("Field", block("Stone"), [(0, 0, 0)])
    tree = obj.modifiers[0].node_group
    node = tree.nodes.new("GeometryNodeSetMaterial")
    node.inputs["Material"].default_value = bpy.data.materials.new("Moss")
    tree.links.new(tree.nodes["Instance on Points"].outputs[0], node.inputs[0])
    tree.links.new(node.outputs[0], tree.nodes["Group Output"].inputs[0])
    assert not faults("Field", materials=["Moss"])


def test_faces_on_an_empty_slot_warn():
    cube = block("Cube")
    coat(cube, "Wood")
    cube.data.materials.append(None)
    assert not of_check(evaluate(), "material")
    cube.data.polygons[2].material_index = 1
    finding = only(evaluate(), "material")
    assert (finding.severity, finding.elements["FACE"].tolist()) == ("warning", [2])


@pytest.mark.parametrize("mode", ["INDEX", "TRANSFER"])
def test_a_boolean_on_an_unpainted_object_is_no_fault(mode):
    cut = block("Cube").modifiers.new("Cut", "BOOLEAN")
    cut.object, cut.material_mode = block("Cutter", at=(0.5, 0.5, 0.5)), mode
    assert not of_check(evaluate(), "material")


def test_procedural_follows_live_links_through_groups():
    tree = coat(block("Cube"), "Brick").node_tree
    group = bpy.data.node_groups.new("Maps", "ShaderNodeTree")
    for name in "Photo", "Plain":
        group.interface.new_socket(name, in_out="OUTPUT", socket_type="NodeSocketColor")
    picture = group.nodes.new("ShaderNodeTexImage")
    picture.image = bpy.data.images.new("Bricks", 1, 1)
    group.links.new(picture.outputs[0], group.nodes.new("NodeGroupOutput").inputs[0])
    node = tree.nodes.new("ShaderNodeGroup")
    node.node_tree = group
    colour = tree.nodes["Principled BSDF"].inputs[0]
    tree.links.new(node.outputs["Plain"], colour)
    assert not faults(procedural=True)
    link = tree.links.new(node.outputs["Photo"], colour)
    assert faults(procedural=True) == ["Cube should be procedural, but uses Bricks in Brick"]
    link.is_muted = True
    assert not faults(procedural=True)
    link.is_muted, picture.mute = False, True
    assert not faults(procedural=True)


def test_matching_goes_by_material():
    coat(block("Cup.001"), "Red"), coat(block("Cup.002", at=(2, 0, 0)), "Blue")
    assert not labels(evaluate(*({"name": "Cup", "materials": m} for m in ("Blue", "Red"))))


def test_a_crowd_of_bare_objects_shares_a_finding():
    for index in range(12):
        block("Stone", at=(2 * index, 0, 0)).data.materials.append(None)
    assert len(only(evaluate(), "material").targets) == 12


@pytest.mark.parametrize(
    ("name", "wanted", "severities"),
    [
        ("Wood_Material", ["Wood"], ["warning"]),
        ("WoodMat", ["Wood"], ["warning"]),
        ("Plywood", ["Wood"], ["error"]),
        ("Dark Wood", ["Wood", "Dark Wood"], ["error"]),
    ],
)
def test_a_whole_word_will_do_with_a_warning(name, wanted, severities):
    coat(block("Cube"), name)
    report = evaluate({"name": "Cube", "materials": wanted})
    assert [finding.severity for finding in report.findings] == severities
