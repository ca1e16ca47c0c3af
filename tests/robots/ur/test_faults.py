"""The real `ur_rtde` client against an emulated e-Series, with an object in the gripper.

Most moves here are by `--ik`, which shares the policy's loop and has less to compile.
"""

import contextlib
import os

import jax.numpy as jnp
import numpy as np
import pytest
from emulated import HOME, emulator, eventually, write_cell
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

from coarm.cell.robot import GripperSection
from coarm.robots.grippers.robotiq import EPick
from coarm.runs.folder import Run

# In these the stream lives and the arm obeys, so the stop is the limiter's own.
SMOOTH = ("ctrl_c", "ctrl_z", "close_terminal", "suspend", "fill_disk", "kill", "slider 0.5")


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    with emulator(write_cell(folder / "cell.toml", tool="epick"), "--log", folder / "log.csv") as robot:
        with contextlib.closing(EPick(robot.host, GripperSection())) as gripper:
            gripper.activate()
            gripper.grip()
        yield robot


@pytest.fixture
def robot(served):
    served.reset().press("object 1")
    eventually(lambda: served.press()["holding"])
    yield served
    assert served.press()["holding"]
    eventually(lambda: served.press()["program"] == "stopped", seconds=5)


def assert_smooth(robot, since):
    targets = received(robot.cell.with_name("log.csv"), since)
    assert np.all(np.array(peaks(np.vstack([targets, *[targets[-1]] * 3]), 0.002)) <= [0.25, 5, 200])


@pytest.mark.parametrize("fault", CONTROLLER_FAULTS)
def test_a_fault_of_the_controller_stops_the_run_for_good(robot, reach_run, cli, tmp_path, fault):
    ours, began = children(os.getpid()), robot.press()["time"]
    with once_moving(robot, lambda: robot.press(fault)):
        done = cli(*run_words(reach_run, robot, tmp_path / "out", "--ik"))
    assert (done.code, done.json["reached"]) == (1, False)
    assert CONTROLLER_FAULTS[fault] in done.json["stop_reason"]
    assert children(os.getpid()) == ours
    assert_stopped_for_good(robot, done.json["trace"])
    if fault in SMOOTH:
        assert_smooth(robot, began)


@pytest.mark.parametrize("fault", COMMAND_FAULTS)
def test_a_fault_of_the_command_stops_the_run_for_good(robot, reach_run, tmp_path, fault):
    began = robot.press()["time"]
    with Command(run_words(reach_run, robot, tmp_path / "out", "--ik"), tmp_path) as command:
        wait_for_motion(robot)
        stream = command.stream
        getattr(command, fault)()
        code = command.process.wait(30)
    eventually(lambda: has_ended(stream))
    if reason := COMMAND_FAULTS[fault]:
        assert code == 1
        assert reason in command.result()["stop_reason"]
    assert_stopped_for_good(robot, tmp_path / "out" / "trace.csv")
    if fault in SMOOTH:
        assert_smooth(robot, began)


def test_the_watchdog_stops_the_program_when_both_processes_are_killed(robot, reach_run, tmp_path):
    before = robot.press()["events"].get("program stopped by the watchdog", 0)
    with Command(run_words(reach_run, robot, tmp_path / "out", "--ik"), tmp_path) as command:
        wait_for_motion(robot)
        stream = command.stream
        command.kill()
        os.kill(stream, 9)
    assert_stopped_for_good(robot, tmp_path / "out" / "trace.csv")
    assert robot.press()["events"]["program stopped by the watchdog"] == before + 1


def test_nan_from_the_policy_is_never_sent(robot, reach_run, cli, tmp_path, monkeypatch):
    policy, began = Run.open(reach_run).policy(), robot.press()["time"]

    def fails_far_from_home(observation):
        return jnp.where(jnp.abs(observation[:6]).max() > 0.1, jnp.nan, policy(observation))

    monkeypatch.setattr(Run, "policy", lambda *_: fails_far_from_home)
    rehearsed = cli(*run_words(reach_run, robot, tmp_path / "first"))
    assert rehearsed.code == 1
    assert "nothing has moved" in rehearsed.json["stop_reason"]
    assert robot.press()["joints"] == pytest.approx(HOME, abs=1e-4)

    monkeypatch.setattr("coarm.workflows.run_goals._rehearse", lambda *_: "go unrehearsed.")
    done = cli(*run_words(reach_run, robot, tmp_path / "second"))
    assert done.code == 1
    assert "not a number" in done.json["stop_reason"]
    assert_stopped_for_good(robot, done.json["trace"])
    assert_smooth(robot, began)


def test_a_stop_ends_the_wait_for_an_answer(robot, reach_run, tmp_path):
    with Command(run_words(reach_run, robot, tmp_path / "out", "--ik", "--step"), tmp_path) as command:
        command.read_until("Go on? [y/N]")
        robot.press("emergency-stop")
        assert command.process.wait(30) == 1
    assert "emergency stop" in command.result()["stop_reason"]
    assert robot.press()["joints"] == pytest.approx(HOME, abs=3e-4)
