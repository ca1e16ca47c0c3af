"""The viewer's shows, stepped by hand. test_viewer_browser.py has them in a browser."""

import os
import re

import numpy as np
import pytest

pytest.importorskip("viser")

import viser
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from coarm import Run, default_cell
from coarm.report.viewer.cell_show import CellShow
from coarm.report.viewer.server import local_server
from coarm.report.viewer.trace_show import replay
from coarm.runs.trace import Trace
from coarm.workflows.view_stagings import of_reach


@pytest.fixture
def server():
    with local_server(0, "test") as started:
        yield started


def panel(server):
    handles = server.gui._container_handle_from_uuid["root"]._children.values()
    return " ".join(handle.content for handle in handles if isinstance(handle, viser.GuiHtmlHandle))


def drag(server, point):
    server.scene.get_handle_by_name("/goal").position = point


def flange(server, name="arm"):
    return server.scene.get_handle_by_name(f"/{name}/5").position


def test_the_arm_follows_goal_after_goal_but_not_a_bad_one(server, reach_run):
    run = Run.open(reach_run)
    show = of_reach(run, run.cell(), 0)(server)
    for goal, end in [
        ((-0.6, 0.3, 0.2),) * 2,
        ((-0.9, -0.2, 0.4),) * 2,
        ((-0.7, 0, -0.2), (-0.9, -0.2, 0.4)),
    ]:
        drag(server, goal)
        for _ in range(80):
            show.step()
        assert flange(server) == pytest.approx(end, abs=0.001)
    assert "outside the workspace" in panel(server)


def test_a_policy_that_follows_keeps_up_with_a_drag_and_crosses_the_wall(server, trained_routes):
    run = Run.open(trained_routes.run)
    show = of_reach(run, run.cell(), 0)(server)
    for goal in [(-0.8, -0.3, 0.1)] * 120 + [(-0.8, 0.3, 0.1)] * 160:
        drag(server, goal)
        show.step()
    assert "At the goal" in panel(server)
    for x in np.arange(-0.8, -0.6, 0.005):
        drag(server, (x, 0.3, 0.1))
        show.step()
    assert float(re.search(r"([\d.]+) mm", panel(server))[1]) < 10


def test_a_cell_is_drawn_with_its_fault_and_again_when_saved(server, tmp_path):
    file = tmp_path / "<b>cell.toml"
    file.write_text('[arm]\nmodel = "ur5e"\n[[obstacles]]\nmin = [-0.6, -0.2, 0]\nmax = [-0.4, 0, 0.6]\n')
    show = CellShow(server, file)
    assert "&lt;b&gt;cell.toml: at arm.home_deg" in panel(server)
    assert server.scene.get_handle_by_name("/cell/obstacle-0").position == pytest.approx([-0.5, -0.1, 0.3])

    for number, (text, words) in enumerate(
        [("[arm", "not valid TOML"), ('arm.model = "ur3e"', "Home is clear")]
    ):
        file.write_text(text)
        os.utime(file, (number, number))
        show.step()
        assert words in panel(server)
    assert server.scene.get_handle_by_name("/cell/obstacle-0") is None
    drag(server, (-0.3, 0.1, 0.1))
    show.step()
    assert flange(server) == pytest.approx([-0.3, 0.1, 0.1], abs=1e-5)
    drag(server, (-2, 0, 0.1))
    show.step()
    assert "beyond a UR3e" in panel(server)


@pytest.mark.parametrize(("late", "least_mm", "most_mm"), [(0.06, 0, 3), (0.26, 60, 90)])
def test_the_twin_shows_an_arm_that_lags(late, least_mm, most_mm):
    """The twin is 30 ms of delay and 30 of lag behind. At 0.5 rad/s and 0.71 m, 0.2 s more are 71 mm."""
    cell, times = default_cell(), np.arange(0, 2, 0.008)

    def turning(clock):
        return cell.home + np.outer(0.5 * np.logaddexp(0, 10 * (clock - 1)) / 10, np.eye(6)[0])

    gaps = replay(
        cell, Trace(0, 100 + times, turning(times - late), turning(times), np.zeros((len(times), 3)))
    ).gaps
    assert least_mm <= 1000 * gaps.max() <= most_mm


def test_only_its_own_page_may_connect(server):
    address = f"127.0.0.1:{server.get_port()}"

    def first_message(origin):
        with connect(
            f"ws://{address}", origin=origin, subprotocols=[f"viser-v{viser.__version__}"], proxy=None
        ) as link:
            return link.recv(timeout=10)

    assert server.get_host() == "127.0.0.1"
    assert first_message(f"http://{address}")
    with pytest.raises(ConnectionClosed, match="own page"):
        first_message("http://another-site.invalid")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("nowhere", "not a run folder"),
        ("missing.toml", "cannot be read"),
        ("RUN --depth d.png", "go with a pick run"),
        ("RUN --trace missing.csv", "cannot be read"),
        ("RUN --port 70000", "--port"),
    ],
)
def test_bad_input_exits_2(cli, reach_run, words, cause):
    result = cli("view", *[reach_run if word == "RUN" else word for word in words.split()], "--seconds", 0)
    assert (result.code, cause in result.err) == (2, True)


def test_the_command_serves_on_loopback_and_ends(cli):
    cli("init")
    result = cli("view", "cell.toml", "--port", 0, "--seconds", 0.1, "--json")
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+", result.json["url"])
    assert result.json["url"] in result.err
