import csv
import json
import os
import stat

import numpy as np
import pytest

from scenecheck import SceneCheckError
from scenecheck.cli.table import table
from scenecheck.cli.terminal import width
from scenecheck.common.text import Text
from scenecheck.report.finding import Finding
from scenecheck.report.report import Report
from scenecheck.report.writers import write_csv, write_json
from scenecheck.task.model import Task
from scenecheck.task.tiers import Counts, tier_of


def finding(name="Cup", severity="error", **details):
    text = Text("{name} is the wrong size", name=name)
    return Finding(name, "dimensions", severity, "wrong_size", text, Text("Scale it"), **details)


def report_of(*findings):
    return Report("t", tier_of(Task(), Counts(objects=1)), list(findings), list)


def rows(tmp_path, *findings, **options):
    write_csv(report_of(*findings), tmp_path / "out.csv", **options)
    with open(tmp_path / "out.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_pass_writes_only_the_header_with_a_byte_order_mark(tmp_path):
    assert rows(tmp_path) == []
    assert (tmp_path / "out.csv").read_bytes() == (
        b"\xef\xbb\xbftask_id,tier,object,check,severity,failure_type,other,expected,actual,message\r\n"
    )


def test_info_rows_are_optional(tmp_path):
    findings = [finding(severity=level) for level in ("info", "warning", "error")]
    assert [row["severity"] for row in rows(tmp_path, *findings)] == ["error", "warning"]
    assert len(rows(tmp_path, *findings, include_info=True)) == 3


@pytest.mark.parametrize("name", ['a,"b"', "two\nlines", "茶杯", "a;b"])
def test_names_come_back_unchanged(tmp_path, name):
    assert rows(tmp_path, finding(name))[0]["object"] == name


@pytest.mark.parametrize("name", ["=SUM(A1)", "+1", "-1", "@x", " =1", "\t=1", "＝1+1"])
def test_no_cell_is_a_formula(tmp_path, name):
    (row,) = rows(tmp_path, finding(name, other=name))
    assert row["object"] == row["other"] == f"'{name}" and row["message"].startswith("'")


def test_numbers_stay_numbers(tmp_path):
    (row,) = rows(tmp_path, finding(expected=[1.2, None, 0.75], actual=np.float32(-0.1)))
    assert (row["expected"], row["actual"], row["other"]) == ("[1.2, null, 0.75]", "-0.1", "")


def test_json_is_strict(tmp_path):
    write_json(report_of(finding("茶\udc80", actual=np.array([np.nan, np.inf, 1]))), tmp_path / "r")
    written = json.loads((tmp_path / "r").read_bytes(), parse_constant=pytest.fail)
    assert (written["format"], written["status"]) == (1, "fail")
    assert written["findings"][0]["actual"] == [None, None, 1]


@pytest.mark.parametrize("write", [write_csv, write_json])
def test_a_path_that_cannot_be_written_leaves_nothing_behind(tmp_path, write):
    for path in tmp_path, tmp_path / "gone" / "out", tmp_path / ("x" * 300):
        with pytest.raises(SceneCheckError, match="Can't write"):
            write(report_of(), path)
    assert os.listdir(tmp_path) == []


def test_a_file_is_replaced_through_its_link_and_keeps_its_mode(tmp_path):
    real = tmp_path / "real.csv"
    real.write_text("old")
    real.chmod(0o600)
    (tmp_path / "out.csv").symlink_to(real)
    assert len(rows(tmp_path, finding())) == 1
    assert b"Cup" in real.read_bytes() and stat.S_IMODE(real.stat().st_mode) == 0o600


def test_the_terminal_table_fits_lines_up_and_is_harmless():
    names = ["Cup", "茶杯", "很长的名字" * 6, "x" * 63, "a\x1b[2J\nb\u202e"]
    lines = table(report_of(*map(finding, names)), 80, False, False).splitlines()
    assert all(width(line) <= 80 and line.isprintable() for line in lines)
    starts = {width(line.partition("dimensions")[0]) for line in lines if "dimensions" in line}
    assert starts == {lines[0].index("Check")}
    assert lines[-2] == "FAIL (wrong_size): 5 errors, 0 warnings"


def test_the_terminal_table_does_not_flood():
    report = report_of(*(finding(f"Cup {n}") for n in range(500)))
    short = table(report, 100, False, False)
    assert len(short.splitlines()) < 20 and "490 more dimensions" in short
    assert table(report, 100, False, True).count("wrong size") == 500
