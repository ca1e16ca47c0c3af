import numpy as np
import pytest
from emulated import HOME, emulator, write_cell

from coarm.cell.loading import load_cell
from coarm.control.session import open_session
from coarm.errors import InputError

BOX_ON_THE_ARM = "[[obstacles]]\nmin = [-0.2, -0.9, 0.0]\nmax = [0.3, -0.4, 1.0]\n"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with emulator(write_cell(tmp_path_factory.mktemp("checks") / "cell.toml")) as robot:
        yield robot


@pytest.fixture
def robot(served):
    """Whatever is refused, nothing may be written to the controller."""
    yield served.reset()
    status = served.press()
    assert not status["commands"]
    assert "dashboard: stop" not in status["events"]


def failures(cli, robot, cell=None):
    done = cli("doctor", "--robot", robot.address, "--cell", cell or robot.cell, "--json")
    assert done.code == (0 if done.json["ready"] else 1)
    return {check["name"]: check["detail"] for check in done.json["checks"] if not check["passed"]}


def test_a_ready_robot_passes(cli, robot):
    assert failures(cli, robot) == {}


@pytest.mark.parametrize(
    ("action", "check", "words"),
    [
        ("protective-stop", "safety", "protective stop"),
        ("safeguard-stop", "safety", "safeguard stop"),
        ("emergency-stop", "safety", "emergency stop"),
        ("power-off", "safety", "Power it on"),
        ("local", "remote control", "Remote Control"),
        ("slider 0.45", "speed slider", "45%"),
        ("play", "program", "is playing"),
        ("payload 4", "payload", "4 kg"),
        ("jog 0 -1.57 1.57 -1.57 -1.57 6.2", "position", "wrist_3 is 355 degrees"),
    ],
)
def test_each_unready_state_is_named_and_refused(cli, robot, action, check, words):
    before = robot.press(action)
    ((name, detail),) = failures(cli, robot).items()
    assert (name, words in detail) == (check, True)
    with pytest.raises(InputError, match=words), open_session(robot.address, load_cell(robot.cell), yes=True):
        pass
    assert robot.press()["program"] == before["program"]


@pytest.mark.parametrize(("arm", "words"), [("ur10", "is a UR10e"), ("ur5e", "for a UR5e")])
def test_another_arm_is_refused(cli, robot, tmp_path, arm, words):
    assert words in failures(cli, robot, write_cell(tmp_path / "cell.toml", arm))["model"]


def test_another_tool_is_refused_with_the_pendants_tcp(cli, robot, tmp_path):
    found = failures(cli, robot, write_cell(tmp_path / "cell.toml", tool="epick"))
    assert "seems to be (0, 0, 0), and tool.tcp is (0, 0, 0.146)" in found["tool pose"]
    assert "URCap" in found["gripper"]


def test_an_arm_inside_an_obstacle_is_refused(cli, robot, tmp_path):
    robot.jog(HOME + np.eye(6)[0] * 1.5)
    assert (
        "touches obstacles[0]"
        in failures(cli, robot, write_cell(tmp_path / "c.toml", more=BOX_ON_THE_ARM))["position"]
    )


def test_a_cell_must_state_its_tool_and_table(cli, robot, reach_run):
    done = cli("run", reach_run, "--robot", robot.address, "--goal", -0.7, 0, 0.3, "--yes")
    assert (done.code, "tool.kind and table.height" in done.err) == (2, True)


@pytest.mark.parametrize(
    ("meanwhile", "words"), [("play", "is playing"), ("jog 0.1 -1.57 1.57 -1.57 -1.57 0", "moved")]
)
def test_the_checks_are_made_again_after_the_question(robot, monkeypatch, meanwhile, words):
    monkeypatch.setattr("builtins.input", lambda: robot.press(meanwhile) and "y")
    with (
        pytest.raises(InputError, match=words),
        open_session(robot.address, load_cell(robot.cell)) as session,
    ):
        session.start("move.")
