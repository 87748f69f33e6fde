import base64
import html
import io
import json
import re

import numpy as np
import pytest
from markdown_it import MarkdownIt
from PIL import Image
from suite_records import L1, L2, L3, finding, row, run_folder

from scenecheck.batch import previews
from scenecheck.batch.figures import percent
from scenecheck.batch.pages import tier_summary, write_report
from scenecheck.cli.main import main

MARKDOWN = MarkdownIt().enable(["table", "strikethrough"])
SYNTAX = "<b>x</b> ![a](b.png) *c* _d_ `e` | \\| ~~f~~ &amp; <https://g.invalid> {{ 1 }} #"


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def texts(folder, name="report"):
    """What a reader sees of the page, and of the Markdown."""
    page, markdown = ((folder / f"{name}.{end}").read_text("utf-8") for end in ("html", "md"))
    return words(page.partition("<body>")[2]), words(MARKDOWN.render(markdown))


def says(folder, name, *sentences):
    for text in texts(folder, name):
        for sentence in sentences:
            assert sentence in text


@pytest.fixture
def run(tmp_path):
    sunk = [finding("Cup floats", "misplaced", "warning"), finding("Cup is sunk into Table")]
    rows = [
        *(row(f"good-{n}") for n in range(27)),
        *(row(f"holed-{n}", L1, "bad_geometry") for n in range(2)),
        row("slow", L1, "timeout", note="Stopped after 60 s"),
        row("sunk", L2, "overlap", findings=sunk, tier_source="scene"),
        row("fine", L2),
        row("nothing", "unknown", "no_output", tier_source="scene"),
    ]
    return run_folder(tmp_path / "run", rows)


def test_each_tier_gets_its_conclusion(run):
    write_report(run)
    says(
        run,
        "report",
        "28 of 33 tasks passed: 85% (95% interval 69% to 93%), observed on this task set.",
        "27 of 30 tasks passed: 90% (95% interval 74% to 97%), observed on this task set. "
        "3 tasks failed, on bad_geometry (2) and timeout (1).",
        "Task set: tasks.jsonl. Tiers came from the task list. Thresholds: L1 up to 1 object, "
        "1 material, 0 lights; L2 up to 8 objects, 6 materials, 2 lights; L3 above that.",
        "1 task failed, on overlap (1). This is a small sample",
        "Tiers came from the task list for 1 task, and from the scenes for 1.",
        "L3_complex This tier is not covered",
        "67% (2)",
        "Cup is sunk into Table",
        "Stopped after 60 s",
    )
    assert [text.count("This is a small sample") for text in texts(run)] == [2, 2]


def test_the_terminal_table(run):
    assert tier_summary(run).splitlines() == [
        "Tier          Passed       Rate  95% interval  Most common failure",
        "L1_single     27 of 30     90%   74% to 97%    bad_geometry",
        "L2_composite  1 of 2       50%   9% to 91%     overlap",
        "L3_complex    not covered",
        "unknown       0 of 1       0%    0% to 79%     no_output",
        "All tasks     28 of 33     85%   69% to 93%    bad_geometry",
    ]


def test_a_failure_that_ties_is_named_too(tmp_path):
    kinds = ["overlap", "material", "crash", "lighting"] * 2 + ["timeout"]
    write_report(run_folder(tmp_path, [row(str(n), L3, kind) for n, kind in enumerate(kinds)]))
    assert tier_summary(tmp_path).endswith("crash, overlap, lighting, material (tied)")
    says(tmp_path, "report", "crash (2), overlap (2), lighting (2), material (2) and 1 rarer type")


def test_a_tail_of_rare_failures_is_summed(tmp_path):
    kinds = ["overlap", "overlap", "material", "crash", "lighting"]
    write_report(run_folder(tmp_path, [row(str(n), L3, kind) for n, kind in enumerate(kinds)]))
    says(tmp_path, "report", "5 tasks failed, on overlap (2) and 3 rarer types (3).")


def test_a_run_of_no_tasks(tmp_path):
    write_report(run_folder(tmp_path, [], tier_filter=L3))
    says(tmp_path, "report", "No task was run.", "Only the tasks of tier L3_complex")


def test_a_run_that_lost_rows_says_so(tmp_path):
    write_report(run_folder(tmp_path, [row("a")], task_count=5))
    says(tmp_path, "report", "Rows are missing: the run has 1 of 5 tasks")


def test_rounding_hides_no_failure():
    assert [*map(percent, (0, 1 / 3000, 2999 / 3000, 1))] == ["0%", "<1%", ">99%", "100%"]


def test_users_text_stays_text(tmp_path):
    name = f"{SYNTAX}\n\n# \x1b[31mred\udcff"
    rows = [row(name, L1, "overlap", findings=[finding(SYNTAX)], log_excerpt=name)]
    run_folder(tmp_path, rows, task_set=SYNTAX, outputs=SYNTAX)
    assert main(["report", str(tmp_path)]) == main(["report", str(tmp_path), str(tmp_path)]) == 0
    for page in "report", "comparison":
        says(tmp_path, page, f"{SYNTAX} # red? ", f"{SYNTAX}, SHA-256")
        rendered = MARKDOWN.render((tmp_path / f"{page}.md").read_text("utf-8"))
        assert not re.search(r"<(a|b|img|em|code|s)\b", rendered)


def test_previews_shrink_to_the_pages_allowance(tmp_path, monkeypatch):
    monkeypatch.setattr(previews, "PAGE_BYTES", 20_000)
    Image.fromarray(np.random.default_rng(0).integers(0, 40, (400, 800, 3), np.uint8)).save(
        tmp_path / "big.png"
    )
    Image.new("RGB", (8, 8)).save(tmp_path / "small.png")
    (tmp_path / "junk.png").write_text("private words")
    names = "big.png", str(tmp_path / "small.png"), "junk.png", "gone.png"
    rows = [row(str(n), render_path=name) for n, name in enumerate(names)]
    page = write_report(run_folder(tmp_path, rows))[0].read_text("utf-8")
    big, small = map(base64.b64decode, re.findall(r'base64,([^"]*)', page))
    assert len(big) <= 5000 and Image.open(io.BytesIO(big)).size == (224, 112)
    assert small == (tmp_path / "small.png").read_bytes()
    assert page.count("The preview can't be read") == 2


def test_the_command_writes_the_same_report_elsewhere(run, tmp_path, capsys):
    out = tmp_path / "new/folder"
    assert main(["report", str(run / "runs.jsonl"), "--out", str(out)]) == 0
    assert tier_summary(run) in capsys.readouterr().out and not (run / "report.md").exists()
    for path in write_report(run):
        assert path.read_bytes() == (out / path.name).read_bytes()


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([row("a"), row("a")], 'task "a" has 2 rows'),
        ([row("a", status="fail")], "row 1 is neither a pass nor a fail"),
        ([row("a", findings=[{}])], "'severity' is missing"),
        ([row("a", elapsed_sec="n/a")], 'wrong type of value for "elapsed_sec"'),
        ([{"task_id": "a"}], "line 1"),
    ],
)
def test_damaged_records_are_refused(tmp_path, capsys, rows, cause):
    assert main(["report", str(run_folder(tmp_path, rows))]) == 2
    assert cause in capsys.readouterr().err and not (tmp_path / "report.html").exists()


def test_blenders_own_command_points_to_pip(run, capsys):
    assert main(["report", str(run)], inside_blender=True) == 2
    assert "pip" in capsys.readouterr().err


def compare(folder, a, b, **about_b):
    run_folder(folder / "a/out", a), run_folder(folder / "b/out", b, **about_b)
    return main(["report", str(folder / "a/out"), str(folder / "b/out"), "--out", str(folder)])


def rows_of(outcomes, family=str):
    """P passes, and F fails."""
    return [
        row(f"t{n}", L1, None if letter == "P" else "overlap", family=family(n))
        for n, letter in enumerate(outcomes)
    ]


@pytest.mark.parametrize(
    ("a", "b", "family", "sentences"),
    [
        ("F" * 20 + "P" * 20, "P" * 40, str, ["B passes more: B − A is +50.0 points (95% in"]),
        ("P" * 40, "F" * 20 + "P" * 20, str, ["A passes more", "0 passed only in B and 20 only"]),
        ("FP" * 20, "PF" * 20, str, ["No clear difference: B − A is 0.0 points (95%"]),
        ("F" * 20 + "P" * 20, "P" * 40, lambda n: n // 10, ["No clear", "at least 5 families"]),
        ("FFFFPP", "PPPPPP", str, ["No clear", "Only 4 families changed", "may be too narrow"]),
        ("PF" * 5, "PF" * 5, str, ["No clear", "resampling gives no interval"]),
        ("F" * 8, "P" * 8, lambda n: None, ["B passes more", "No family is given for 8 tasks"]),
    ],
)
def test_the_verdict_of_a_comparison(tmp_path, a, b, family, sentences):
    assert compare(tmp_path, rows_of(a, family), rows_of(b, family)[::-1]) == 0
    says(tmp_path, "comparison", "a/out (A) and b/out (B)", "is not covered", *sentences)


def test_runs_that_differ_in_more_than_their_outputs(tmp_path, run):
    a = [row("moved", L2), row("empty", "unknown", "no_output"), row("old"), row("reworded")]
    b = [row("moved", L3, "overlap"), row("empty", L3), row("new"), row("reworded", prompt="A jug")]
    b[0]["hashes"] = {"task": "another"}
    thresholds = json.loads((run / "run.json").read_text())["thresholds"]
    thresholds["parent_lifts_to_l3"] = True
    assert compare(tmp_path, a, b, task_set_sha256="cd" * 32, thresholds=thresholds) == 0
    says(
        tmp_path,
        "comparison",
        "Of 2 tasks in 2 families, 1 passed only in B and 1 only in A.",
        "The task sets differ",
        "not equally hard: moved.",
        "1 (only in A), 1 (only in B), 1 (same id, another prompt)",
        "different tier thresholds",
        "disagree on the tier of 2 tasks",
        "moved L2_composite",
        "empty L3_complex",
    )


def test_runs_with_no_task_in_common_are_refused(tmp_path, capsys):
    assert compare(tmp_path, [row("a")], [row("b")]) == 2
    assert "no task with the same id and prompt" in capsys.readouterr().err
