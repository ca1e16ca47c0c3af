"""Real rclpy, against a driver whose joint states come prefixed and in a new order each time."""

import os

import numpy as np
import pytest
import rclpy
from emulated import HOME, eventually, ros_driver, write_cell
from faults import (
    COMMAND_FAULTS,
    CONTROLLER_FAULTS,
    Command,
    assert_stopped_for_good,
    children,
    has_ended,
    once_moving,
    peaks,
    received,
    run_words,
    wait_for_motion,
)
from std_msgs.msg import Float64MultiArray

from coarm.cell.loading import load_cell
from coarm.control.session import open_session
from coarm.errors import CoarmError

WIRING = "[robot.gripper]\ntimeout = 0.5\nvalve_pin = 16\nswitch_pin = 2\n"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with ros_driver(write_cell(tmp_path_factory.mktemp("ros") / "cell.toml")) as robot:
        yield robot


@pytest.fixture
def robot(served):
    served.reset().press("play")
    return served


def test_goals_are_reached_by_a_stream_within_the_limits(robot, reach_run, cli):
    began, goal = robot.press()["time"], (-0.6, -0.4, 0.3)
    where = ["--robot", robot.address, "--cell", robot.cell]
    done = cli(
        "run", reach_run, *where, "--goal", -0.8, 0.2, 0.2, "--goal", *goal, "--speed", 1, "--yes", "--json"
    )
    assert (done.code, done.json["stop_reason"]) == (0, None)
    assert np.linalg.norm(np.subtract(robot.press()["tool"], goal)) < 0.001
    targets = received(robot.cell.with_suffix(".csv"), began)
    assert targets[0] == pytest.approx(HOME, abs=2e-4)
    assert np.all(np.array(peaks(targets, 0.002)) <= [1, 5, 200])


@pytest.mark.parametrize(
    "fault", [f for f in CONTROLLER_FAULTS if f not in ("drop-link", "protective-stop 1")]
)
def test_a_fault_that_the_driver_shows_stops_the_run_for_good(robot, reach_run, cli, tmp_path, fault):
    ours = children(os.getpid())
    with once_moving(robot, lambda: robot.press(fault)):
        done = cli(*run_words(reach_run, robot, tmp_path / "out", "--ik"))
    assert done.code == 1
    assert CONTROLLER_FAULTS[fault] in done.json["stop_reason"]
    assert children(os.getpid()) == ours
    assert_stopped_for_good(robot, done.json["trace"])


@pytest.mark.parametrize("fault", ["ctrl_c", "kill", "kill_stream"])
def test_a_fault_of_the_command_stops_the_run_for_good(reach_run, tmp_path, fault):
    with (
        ros_driver(write_cell(tmp_path / "cell.toml")) as robot,
        Command(run_words(reach_run, robot, tmp_path / "out", "--ik"), tmp_path) as command,
    ):
        wait_for_motion(robot)
        stream = command.stream
        getattr(command, fault)()
        command.process.wait(30)
        eventually(lambda: has_ended(stream))
        if reason := COMMAND_FAULTS[fault]:
            assert (command.process.returncode, reason in command.result()["stop_reason"]) == (1, True)
        assert_stopped_for_good(robot, tmp_path / "out" / "trace.csv")


def test_a_driver_that_dies_stops_the_run(reach_run, cli, tmp_path):
    with ros_driver(write_cell(tmp_path / "cell.toml")) as robot, once_moving(robot, robot.process.kill):
        done = cli(*run_words(reach_run, robot, tmp_path / "out", "--ik"))
    assert (done.code, "link to the driver was lost" in done.json["stop_reason"]) == (1, True)


@pytest.mark.parametrize(("action", "words"), [("stop", "External Control"), ("slider 0.45", "45%")])
def test_an_unready_driver_is_refused(robot, reach_run, cli, tmp_path, action, words):
    robot.press(action)
    done = cli(*run_words(reach_run, robot, tmp_path / "out"))
    assert (done.code, words in done.err) == (2, True)


@pytest.mark.parametrize(
    ("arm", "omissions", "words"),
    [
        ("ur10e", ["no-status"], "never moves without it"),
        ("ur10", ["no-pose"], "the robot is a UR10,"),
        ("ur10", ["no-description"], "from where the cell has it"),
        ("ur10", ["no-pose", "no-description"], "cannot be told from another arm"),
    ],
)
def test_a_driver_that_says_too_little_or_is_another_arm_is_refused(
    reach_run, cli, tmp_path, arm, omissions, words
):
    with ros_driver(write_cell(tmp_path / "theirs.toml", arm), *omissions) as robot:
        robot.cell = write_cell(tmp_path / "ours.toml")
        done = cli(*run_words(reach_run, robot, tmp_path / "out"))
    assert (done.code, words in done.err) == (2, True)
    assert len((tmp_path / "theirs.csv").read_text().splitlines()) == 1


def test_no_driver_is_refused(cli):
    done = cli("doctor", "--robot", "ros2://")
    assert (done.code, "no UR driver" in done.err) == (2, True)


def test_a_vacuum_is_switched_through_the_driver(tmp_path):
    with ros_driver(write_cell(tmp_path / "cell.toml", "ur10", "vacuum", WIRING)) as robot:
        with open_session(robot.address, load_cell(robot.cell), yes=True, out=tmp_path / "out") as session:
            assert session.robot.identity.period == 0.008
            mover = session.start("grip.", grips=True)
            assert not mover.grip()
            mover.release()
            robot.press("object 1")
            assert mover.grip()
        assert robot.press()["holding"]


def test_a_second_commander_is_refused(robot, tmp_path):
    context = rclpy.Context()
    rclpy.init(context=context)
    try:
        node = rclpy.create_node("rival", namespace=robot.address.removeprefix("ros2://"), context=context)
        node.create_publisher(Float64MultiArray, "forward_position_controller/commands", 1)
        with (
            pytest.raises(CoarmError, match="another node publishes"),
            open_session(robot.address, load_cell(robot.cell), yes=True, out=tmp_path / "out") as session,
        ):
            session.start("hold still.")
        node.destroy_node()
    finally:
        rclpy.shutdown(context=context)
