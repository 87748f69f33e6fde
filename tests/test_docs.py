import re
import runpy
from pathlib import Path

import pytest

from scenecheck.checks import CHECKS
from scenecheck.task.loading import tasks_from_text

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_generated_files_are_current():
    for path, generate in runpy.run_path(str(ROOT / "tools/generate_docs.py"))["GENERATED"].items():
        assert (ROOT / path).read_text("utf-8") == generate(), f"run `make docs` to update {path}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", ["README.md", "docs/tasks.md"])
def test_the_tasks_shown_are_valid(name):
    blocks = re.findall(r"```json\n(.*?)```", (ROOT / name).read_text("utf-8"), re.DOTALL)
    assert blocks
    assert all(tasks_from_text(block, name, CHECKS)[0].entries for block in blocks)
