import pytest
from scenes import add, block, collection, evaluate, labels, lamp, of_check, only


def row(*names, **placement):
    return [block(name, at=(3 * i, 0, 0), **placement) for i, name in enumerate(names)]


@pytest.mark.parametrize(
    ("wanted", "name", "fit"),
    [
        ("Coffee Table", "coffee-table_02.001", "name"),
        ("coffee_table", "CoffeeTable", "name"),
        ("Cup", "Cup (2)", "name"),
        ("Cup 2", "cup_2.001", "name"),
        ("Leg*", "leg_front", "name"),
        ("Straße", "STRASSE", "name"),
        ("杯子", "杯子１", "name"),
        ("Table", "OakTable_top", "words"),
        ("杯子", "红色杯子", "words"),
        ("Cup", "Cupboard", None),
        ("Cup 1", "Cup 12", None),
        ("Cup_02", "Cup", None),
    ],
)
def test_names_as_people_type_them(wanted, name, fit):
    block(name)
    severities = [f.severity for f in of_check(evaluate({"name": wanted}), "presence")]
    assert severities == {"name": [], "words": ["warning"], None: ["error"]}[fit]


def test_an_exact_name_goes_to_its_own_entry():
    row("Box.001")
    assert labels(evaluate({"name": "Box"}, {"name": "Box.001"})) == ["Box:presence"]


def test_the_closer_name_wins_and_the_rest_go_to_the_wider_entry():
    row("cup_2", "cup_1", "cup_3")
    report = evaluate({"name": "Cup", "count": 2}, {"name": "Cup 2", "location": [3, 0, 0]})
    assert labels(report) == ["cup_2:location"]


def test_like_entries_take_the_assignment_with_the_fewest_failures():
    row(*["Box"] * 40)
    entries = [{"name": "Box", "location": [3 * i, 0, 0]} for i in reversed(range(40))]
    entries[5]["location"][1] = 1
    assert labels(evaluate(*entries)) == ["Box.034:location"]


def test_like_entries_are_told_apart_by_their_parents():
    shelf, table = row("Shelf", "Table")
    block("Cup", at=(0, 3, 0), parent=shelf), block("Cup", at=(3, 3, 0), parent=table)
    cups = [{"name": "Cup", "parent": parent} for parent in ("Table", "Shelf")]
    assert labels(evaluate({"name": "Table"}, {"name": "Shelf"}, *cups)) == []


def test_namesakes_under_a_match_are_its_parts_unless_the_count_needs_them():
    row("Table_1", "Table_2", parent=add("Table"))
    assert labels(evaluate({"name": "Table", "dimensions": [4, 1, 1]})) == []
    assert labels(evaluate({"name": "Table", "count": 2, "dimensions": [1, 1, 1]})) == []


def test_a_collection_is_a_body():
    row("Top", "Leg", into=collection("Dining Table"))
    report = evaluate({"name": "dining_table", "dimensions": [4, 1, 1], "location": [1.5, 0, None]})
    assert report.findings == []


def test_loose_parts_go_to_the_nearest_body():
    row("Tap", "Spout", "Tap", "Spout")[2].location.x = 12
    entry = {"name": "Tap", "count": 2, "parts": ["Spout*"], "dimensions": [4, 1, 1]}
    assert evaluate(entry).findings == []


def test_a_table_lamp_is_a_lamp():
    row("Table_Lamp")
    assert labels(evaluate({"name": "Table"}, {"name": "Lamp"})) == ["Table:presence"]


def test_a_namesake_of_another_type_is_not_one_too_many():
    block("Lamp"), lamp("Lamp")
    report = evaluate({"name": "Lamp", "type": "LIGHT"})
    assert (labels(report), labels(report, "warning")) == ([], ["Lamp:extra"])


@pytest.mark.parametrize(
    ("count", "passes"),
    [(3, True), ({"min": 2}, True), ({"max": 2}, False), (0, False), (4, False)],
)
@pytest.mark.parametrize("entry", [{"name": "Cup"}, {"type": "MESH"}])
def test_counts(entry, count, passes):
    row("Cup", "Cup", "Cup")
    report = evaluate({**entry, "count": count})
    assert [(f.check, f.actual) for f in report.findings] == [("presence", 3)] * (not passes)


def test_nameless_entries_share_out_a_grouped_scene():
    root = add("Root")
    for y, group in enumerate((add("A", parent=root), add("B", parent=root))):
        for x in range(2):
            block("Part", at=(3 * x, 3 * y, 0), parent=group)
    for wanted in range(1, 5):
        assert labels(evaluate(*[{"type": "MESH"}] * wanted)) == []
    assert len(labels(evaluate(*[{"type": "MESH"}] * 5))) == 1


def test_a_missing_entry_says_what_came_nearest():
    block("Tabel"), block("Thing", (2, 1, 0.5), (5, 0, 0)), block("Rug", (9, 9, 0.1), (20, 0, 0))
    finding = only(evaluate({"name": "Table", "dimensions": [2, 1, 0.5]}), "presence")
    assert finding.message == "Table is missing; the nearest unmatched: Tabel, Thing"


def test_a_missing_entry_says_when_it_is_only_disabled():
    row("Cup", "Table")[0].hide_render = True
    assert "disabled for render" in only(evaluate({"name": "Cup"}), "presence").message


def test_a_missing_parent_is_one_finding():
    row("Cup")
    assert labels(evaluate({"name": "Table"}, {"name": "Cup", "parent": "Table"})) == [
        "Table:presence"
    ]


def test_an_unlisted_assembly_is_one_extra():
    row("Cup", "Wheel", "Door", parent=add("Car"))[0].parent = None
    assert (
        only(evaluate({"name": "Cup"}), "extra").message == "Car, with 2 parts, is not in the task"
    )


def test_severities_follow_the_entry_then_the_task():
    row("A", "B", "C", "Unlisted", scale=(2, 2, 2))
    entries = (
        {"name": "A"},
        {"name": "B", "checks": {"scale": "info"}},
        {"name": "C", "checks": {"scale": "off"}},
    )
    report = evaluate(*entries, checks={"scale": "error"})
    assert {f.object: f.severity for f in of_check(report, "scale")} == {
        "A": "error",
        "B": "info",
        "Unlisted": "warning",
    }


@pytest.mark.parametrize(
    ("entries", "tier"),
    [
        ([{"name": "A", "materials": ["wood", "Wood"]}], "L1_single"),
        ([{"type": "LIGHT"}], "L2_composite"),
        ([{"name": "A", "count": {"min": 8}}], "L2_composite"),
        ([{"name": "A", "count": 9}], "L3_complex"),
        ([{"type": "LIGHT", "count": 3}], "L3_complex"),
        ([], "unknown"),
    ],
)
def test_tiers(entries, tier):
    report = evaluate(*entries)
    assert (report.tier, report.failure_type) == (tier, "no_output")


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"name": "Mug", "count": 0}, "The task allows no Mug, but the scene has Mug1, Mug2"),
        (
            {"name": "Mug", "count": {"max": 1}},
            "The task asks for at most 1 of Mug, but the scene has 2: Mug1, Mug2",
        ),
        (
            {"name": "Cups", "count": 2},
            "The task asks for 2 of Cups, but the scene has 1; a collection counts as one: Cups",
        ),
    ],
)
def test_a_wrong_count_in_words(entry, message):
    row("Mug1", "Mug2", into=collection("Cups"))
    assert only(evaluate(entry), "presence").message == message
