"""The pages in Chromium."""

import os
import shutil

import pytest
from PIL import Image
from playwright.sync_api import sync_playwright
from suite_records import L1, L2, L3, finding, row, run_folder

from scenecheck.cli.main import main

pytestmark = pytest.mark.slow
PAGES = ["report", "comparison"]
MARKUP = '"></pre></details><img src="cup.png"><script>document.title = "ran"</script>'


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if not program:
        stop = pytest.fail if os.environ.get("SCENECHECK_BROWSER_REQUIRED") else pytest.skip
        stop("needs chromium on PATH")
    with sync_playwright() as playwright:
        # Playwright itself turns off background networking, updates and sync.
        flags = ["--disable-gpu", "--disable-quic"]
        with playwright.chromium.launch(executable_path=program, args=flags) as browser:
            yield browser


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    Image.new("RGB", (40, 30), "teal").save(folder / "cup.png")
    sunk = {"findings": [finding("Cup is sunk")], "log_excerpt": "KeyError: Cup"}
    marked = {"findings": [finding(MARKUP)], "log_excerpt": MARKUP, "prompt": MARKUP}
    rows = [
        row("sunk", L2, "overlap", render_path="cup.png", **sunk),
        row(MARKUP, L3, "overlap", render_path="cup.png", **marked),
        row("long" * 60, "unknown", "no_output"),
        row("fine", L1),
    ]
    run_folder(folder, rows, task_set=MARKUP)
    assert main(["report", str(folder)]) == main(["report", str(folder), str(folder)]) == 0
    (folder / "cup.png").unlink()
    return folder


@pytest.fixture
def visit(browser, folder):
    """Opens a page, and checks afterwards that it asked for nothing else."""
    pages, requests, complaints = [], [], []

    def visit(name, **options):
        page = browser.new_page(offline=True, **options)
        pages.append(page)
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto((folder / f"{name}.html").as_uri())
        return page

    yield visit
    for page in pages:
        page.close()
    assert len([url for url in requests if not url.startswith("data:")]) == len(pages)
    assert not complaints


def open_everything(page):
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")


@pytest.mark.parametrize("name", PAGES)
def test_a_task_opens_without_javascript(visit, name):
    page = visit(name, java_script_enabled=False)
    if name == "comparison":
        page.get_by_text("Fails in both, in the same way").click()
    task = page.locator(".task", has_text="KeyError")
    parts = [task.locator(part).first for part in ("li", "pre", "img")]
    assert not any(part.is_visible() for part in parts)
    task.locator("summary").click()
    assert "Cup is sunk" in parts[0].inner_text() and parts[1].is_visible()
    parts[2].evaluate("picture => picture.decode()")
    assert parts[2].evaluate("picture => picture.naturalWidth") == 40


def test_the_evidence_leads_to_its_task(visit):
    page = visit("report", java_script_enabled=False)
    page.get_by_role("link", name="sunk").click()
    assert page.get_by_text("KeyError: Cup").is_visible()


@pytest.mark.parametrize("name", PAGES)
def test_markup_stays_text_and_the_page_fits_a_phone(visit, name):
    page = visit(name, viewport={"width": 340, "height": 700}, bypass_csp=True)
    open_everything(page)
    assert page.title() != "ran" and not page.locator("script, img:not([src^=data])").count()
    for place in "bdi", "pre", "dd":
        assert MARKUP in page.locator(place).all_inner_texts()
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_dark_on_screen_but_light_and_unfolded_in_print(visit):
    page = visit("report", color_scheme="dark")
    red_of_text = "Number(getComputedStyle(document.body).color.match(/\\d+/))"
    passed = page.get_by_text("fine", exact=True)
    assert page.evaluate(red_of_text) > 200 and not passed.evaluate("e => e.checkVisibility()")
    page.emulate_media(media="print")
    assert page.evaluate(red_of_text) < 50 and passed.evaluate("e => e.checkVisibility()")
