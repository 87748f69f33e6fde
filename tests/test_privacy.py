import os
import subprocess
import sys

import pytest
from suite_records import finding, row, run_folder

from scenecheck.batch.logs import read_log
from scenecheck.batch.pages import write_report
from scenecheck.batch.privacy import without_secrets

VALUE = "a1" * 12


@pytest.mark.parametrize(
    "form",
    ["Authorization: Bearer {}", '{{"api_key": "{}"}}', "HF_TOKEN={}", "https://me:{}@host/x"],
)
def test_a_labelled_secret_is_hidden(form):
    assert without_secrets(form.format(VALUE)) == form.format("[hidden]")


@pytest.mark.parametrize(
    "text", ["token = next_token", "max_tokens: 100000000", "desk-with-two-drawers-and-a-lamp"]
)
def test_other_text_stays(text):
    assert without_secrets(text) == text


@pytest.mark.parametrize("form", ["{}", '{{"step": 1, "code": "x", "error": "{}"}}'])
def test_an_excerpt_holds_no_secret(tmp_path, monkeypatch, form):
    monkeypatch.setenv("SOME_API_KEY", "open sesame")
    (tmp_path / "log").write_text(form.format(f"Refused open sesame and sk-{VALUE}"))
    assert read_log(tmp_path / "log").excerpt.endswith("Refused [hidden] and [hidden]")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_variable_that_is_taken_no_longer_shows_in_proc():
    code = (
        "from scenecheck.batch.privacy import take_variable;"
        "print(take_variable('MY_KEY'), open('/proc/self/environ', 'rb').read())"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | {"MY_KEY": VALUE}
    )
    assert printed.startswith(VALUE.encode()) and printed.count(VALUE.encode()) == 1


def test_the_pages_name_no_folder_of_the_user(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", "/net/ann")
    paths = {"blend_path": "/data/ann/out/a.blend", "log_path": "/net/ann/a.log"}
    log = r'File "C:\Users\Jo ann\agent.py"'
    findings = [finding("/home/ann/wood.png is gone")]
    rows = [row("a", failure="overlap", findings=findings, log_excerpt=log, **paths)]
    page, markdown = write_report(run_folder(tmp_path, rows, outputs="/data/ann/out"))
    assert all(path in page.read_text() for path in (">out/a.blend", "~/a.log", r"~\agent.py"))
    assert "ann/" not in page.read_text() + markdown.read_text()
