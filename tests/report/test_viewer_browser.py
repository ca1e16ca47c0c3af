"""`coarm view` in Chromium, used as a person would."""

import contextlib
import io
import re
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from piles import trained

import coarm

pytest.importorskip("viser")
playwright = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")

PATIENCE = 90_000  # ms
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=[*QUIET, "--enable-unsafe-swiftshader"]
        )


@contextlib.contextmanager
def viewing(browser, *words):
    command = [sys.executable, "-m", "coarm", "view", *map(str, words), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))
            with browser.new_page(viewport={"width": 900, "height": 500}) as page:
                asked, faults = [], []
                page.set_default_timeout(PATIENCE)
                page.on("request", lambda request: asked.append(request.url))
                page.on("pageerror", lambda fault: faults.append(fault))
                page.goto(url)
                yield page
        finally:
            process.send_signal(signal.SIGINT)
    assert (process.returncode, faults) == (0, [])
    assert [each for each in asked if not each.startswith((url, "blob:", "data:"))] == []


def says(page, pattern):
    line = page.locator(".readout p").filter(has_text=re.compile(pattern))
    return line.inner_text()


def pixels_like(page, colour):
    """Where the scene shows about this colour, as x and y."""
    picture = np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB"), int)[:, :560]
    return np.argwhere(np.abs(picture - colour).max(axis=2) < 45)[:, ::-1]


def until_drawn(page, colour, least):
    return next(found for _ in range(40) if len(found := pixels_like(page, colour)) >= least)


def test_the_policy_follows_a_dragged_goal(browser, reach_run, tmp_path):
    name = "<img src=x onerror=alert(1)>=1+1"
    with viewing(browser, shutil.copytree(reach_run, tmp_path / name)) as page:
        page.get_by_text(name).wait_for()
        fields = page.locator("input[type=text]:visible")
        for axis, value in enumerate(["-0.8", "-0.3", "0.2"]):
            fields.nth(axis).fill(value)
        says(page, r"Tool at \(-0.800, -0.300, 0.200\)")
        says(page, "At the goal")

        red_arrow = until_drawn(page, (255, 32, 96), 20)
        x, y = (red_arrow[red_arrow[:, 0].argmax()] - (5, 0)).tolist()
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x + 30, y - 5, steps=3)
        page.mouse.up()
        says(page, r"Tool at \(-0\.[4-7]\d\d, -0.300, 0.200\)")
        says(page, "At the goal")


def test_a_trace_plays_beside_its_twin(browser, reach_run, tmp_path):
    coarm.eval(reach_run, episodes=2, trace=tmp_path / "trace.csv")
    with viewing(browser, reach_run, "--trace", tmp_path / "trace.csv") as page:
        says(page, r"Episode 1, t = \d")
        assert 0 < float(re.search(r"([\d.]+) mm at most", says(page, "mm at most"))[1]) < 100
        until_drawn(page, (240, 195, 150), 300)


def test_a_pick_is_shown_and_made(browser, tmp_path_factory):
    with viewing(browser, trained(tmp_path_factory).run, "--objects", "cubes") as page:
        says(page, "10 objects are left")
        until_drawn(page, (245, 225, 35), 5)  # the top of the Q map's scale
        page.get_by_text("Make this pick").click()
        says(page, "Lifted. 9 objects are left")
