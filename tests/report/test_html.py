"""The HTML report, in a real browser."""

import base64
import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from support import CORE_RUNS, GOOD_SCRIPT, HOSTILE, ROOT, printing, replace_in, write_suite
from toy_logs import write_matrix

from accuracy.report.plots import ACTUAL

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    assert program, "These tests need Chromium or Chrome on PATH."
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--no-first-run", *OFFLINE]
        yield playwright.chromium.launch(executable_path=program, args=flags, chromium_sandbox=os.geteuid() != 0)


@pytest.fixture
def opened(browser):
    """Open a report. It must ask for no other file, log no error and show every picture."""
    page, trouble = browser.new_page(viewport={"width": 1200, "height": 900}, offline=True), []
    page.on("request", lambda request: request.url.startswith("data:") or trouble.append(request.url))
    page.on("console", lambda message: trouble.append(message.text))

    def open_report(path):
        page.goto(uri := Path(path).absolute().as_uri())
        assert trouble == [uri]
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        return page

    yield open_report
    page.close()


def picture(section):
    return base64.b64decode(section.locator("img").get_attribute("src").partition(",")[2]).decode()


def test_a_green_night(night, opened):
    night.check("--html", "report.html")
    page = opened("report.html")
    assert page.inner_text("#verdict") == "PASS"
    assert page.locator("#matrix a").all_inner_texts() == [f"{name}: pass" for name in CORE_RUNS]
    assert page.locator("section.run img").count() == len(CORE_RUNS)
    assert "first bad step" not in picture(page.locator("#run-1"))


def test_a_red_night_leads_with_its_failures(red_night, opened):
    red_night.edit(lambda text: re.sub(r"env paddlepaddle=\S+", "env paddlepaddle=9.9", text), "acc_dp_static")
    red_night.check("--html", "report.html")
    page = opened("report.html")
    page.get_by_role("link", name="acc_dp_static: REGRESSION").click()
    moved, crashed = page.locator(":target"), page.locator("section.run").nth(1)
    assert moved.inner_text() == page.locator("section.run").first.inner_text()
    assert all(words in moved.inner_text() for words in ("Likely stage", "9.9", "--task acc_dp_static"))
    assert "INFO] - global step 2," in moved.locator("mark").inner_text()
    assert all(words in picture(moved) for words in ("first bad step 2", "limit", "expected", "Gradient norm"))
    assert HOSTILE in crashed.locator("mark").inner_text()
    assert page.locator("script, b").count() == 0


def test_the_nights_folder_has_every_report_and_the_history(cli, tmp_path, opened):
    for script in GOOD_SCRIPT, "exit 1", printing(0.8, float("nan"), 0.6):
        cli("check", "--suite", write_suite(tmp_path, {"a": script}), "--reports")
    assert {path.name for path in Path("logs/latest").glob("*.*")} >= {"result.json", "junit.xml", "report.md"}
    page = opened("logs/latest/report.html")
    assert page.locator("#history .night").all_inner_texts() == [".", "B", "R"]
    assert "not finite" in picture(page.locator("#run-1"))


def test_update_shows_the_new_curve_over_the_old(night, opened):
    night.shift(1e-3, steps=range(5, 21))
    assert night.update("--html", "update.html", "--reason", HOSTILE).code == 0
    page = opened("update.html")
    assert "first bad step 5" in picture(page.locator("#run-1"))
    assert page.locator("script, b").count() == 0


def test_a_million_steps_stay_small_and_keep_a_spike(cli, opened):
    losses = np.random.RandomState(0).uniform(2, 3, 10**6)
    for name, spike in ("a.log", 0), ("b.log", 50):
        losses[[123_456, 777_777]] += spike
        Path(name).write_text("".join(f"step={step} loss={loss:.4f}\n" for step, loss in enumerate(losses, 1)))
    assert cli("compare", "a.log", "b.log", "--html", "report.html").code == 1
    assert Path("report.html").stat().st_size < 2e6
    curve = max(re.findall(rf'<path d="([^"]+)"[^>]*stroke: {ACTUAL}', picture(opened("report.html"))), key=len)
    heights = -np.array(re.findall(r"[ML] \S+ (\S+)", curve), float)
    assert (heights > (heights.min() + heights.max()) / 2).sum() == 2


def test_the_picture_of_a_step_marks_the_first_wrong_tensor(cli, opened, monkeypatch):
    cli("init", "--", sys.executable, ROOT / "tests" / "fingerprinting.py")
    replace_in(Path("accuracy.yaml"), "    steps: 40\n", "    steps: 40\n    fingerprints: true\n")
    cli("update", "--reason", "Why")
    monkeypatch.setenv("PYTHONPATH", f"{ROOT}:bug.2")
    cli("check", "--locate", "--html", "report.html")
    source = opened("report.html").locator("img.layers").get_attribute("src")
    labels = re.findall(r">([^<>]+)</text>", base64.b64decode(source.partition(",")[2]).decode())
    assert labels[:5] == ["weights", "forward", "backward", "gradient", "update"]
    assert "first wrong: forward, second" in labels


def test_a_matrix_is_a_grid_with_its_cause_marked(cli, opened):
    write_matrix()
    assert cli("update", "--reason", "First", "--task", "modes+plain").code == 0
    Path("bug").write_text("--stage1 --overlap")
    cli("check", "--locate", "--html", "report.html")
    page = opened("report.html")
    assert page.locator(".grid th[scope=row]").count() == 9
    assert page.locator(".grid .cause").get_attribute("title").startswith("overlap=on with sharding=stage1")
    assert page.locator(".grid td.pass").count() > 20
