"""The real `ur_rtde` client against an emulated CB3, through each of its known pitfalls."""

import contextlib
import socket
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from emulated import HOME, emulator, eventually, own_host, write_cell
from faults import peaks, received

from coarm.cell.loading import default_cell, load_cell
from coarm.control.follower import Follower
from coarm.control.paths import joint_line
from coarm.control.recording import TraceFile
from coarm.control.session import open_session
from coarm.errors import InputError
from coarm.robots.connect import connect
from coarm.robots.emulator.server import Emulator
from coarm.robots.state import RobotStopped
from coarm.robots.ur.wire import RTDE_PORT
from coarm.robots.world import World

AWAY = HOME + np.array([0.4, 0.1, -0.1, 0.1, 0.1, 0.3])


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cb3")
    with emulator(
        write_cell(folder / "cell.toml", "ur10"), "--log", folder / "log.csv", "--lag-ms", 60
    ) as robot:
        yield robot


@pytest.fixture
def robot(served):
    return served.reset()


@pytest.fixture
def session(robot, tmp_path):
    with open_session(
        robot.address, load_cell(robot.cell), speed=1, yes=True, out=tmp_path / "out"
    ) as session:
        yield session


def stream_of(robot, since):
    return received(robot.cell.with_name("log.csv"), since)


def test_a_run_is_one_script_of_servo_targets_that_starts_where_the_arm_is(robot, tmp_path):
    start = HOME + 0.05
    robot.jog(start)
    before = robot.press()
    with open_session(
        robot.address, load_cell(robot.cell), speed=1, yes=True, out=tmp_path / "out"
    ) as session:
        session.start("move.").move_joints(AWAY)
    after, targets = robot.press(), stream_of(robot, before["time"])

    assert session.robot.identity.period == 0.008
    assert targets[0] == pytest.approx(start, abs=2e-4)
    assert after["joints"] == pytest.approx(AWAY, abs=1e-4)
    assert np.all(np.array(peaks(targets, 0.008)) <= [1, 5, 200])
    sent = {int(code): count - before["commands"].get(code, 0) for code, count in after["commands"].items()}
    # No move of the controller's own, and no clearing beyond the handshake's and each blocking command's.
    assert sent == {0: 4, 35: 1, 11: len(targets), 16: 1, 255: 1}
    assert after["events"]["program started"] == before["events"].get("program started", 0) + 1
    assert after["program"] == "stopped"


def test_a_late_plan_is_dropped_and_the_move_goes_on_smoothly(robot, session):
    began, mover = robot.press()["time"], session.start("move.")
    follower, decisions = Follower(session.cell.limiter, joint_line(mover.commanded, AWAY)), iter(range(1000))

    def dawdle(plan, _):
        time.sleep({4: 0.04, 7: 0.12, 12: 0.2}.get(next(decisions), 0))
        return follower.decide(plan)

    mover.drive(dawdle, session.cell.limiter)
    assert session.robot.late_decisions >= 3
    assert np.all(np.array(peaks(stream_of(robot, began), 0.008)) <= [1, 5, 200])
    assert robot.press()["joints"] == pytest.approx(AWAY, abs=5e-4)


def test_a_pause_between_moves_is_fine_and_a_stall_within_one_is_final(robot, session):
    mover = session.start("move.")
    mover.move_joints(HOME + 0.05)
    time.sleep(0.8)
    decisions = iter(range(1000))
    with pytest.raises(RobotStopped, match="no decision came"):
        mover.move_joints(AWAY, until=lambda: time.sleep(1.0 if next(decisions) == 3 else 0))
    assert np.abs(robot.press()["joints"] - AWAY).max() > 0.1


@pytest.mark.parametrize(
    "spoil", [lambda plan: plan * np.nan, lambda plan: plan + 100, lambda plan: plan[:, :5]]
)
def test_bad_targets_never_reach_the_controller(robot, session, spoil):
    began = robot.press()["time"]
    with pytest.raises(RobotStopped, match="not sent"):
        session.start("move.").drive(lambda plan, _: spoil(plan), session.cell.limiter)
    assert np.abs(stream_of(robot, began) - HOME).max() < 3e-4


def test_a_disk_that_stalls_neither_stops_the_arm_nor_loses_rows(robot, session, monkeypatch):
    began, stalls, add = robot.press()["time"], iter([0] * 5 + [1.0]), TraceFile.add
    monkeypatch.setattr(TraceFile, "add", lambda *rows: (time.sleep(next(stalls, 0)), add(*rows)))
    session.start("move.").move_joints(AWAY)
    session.close()
    commanded = np.loadtxt(session.trace.path, delimiter=",", skiprows=1)[:, 8:14]
    assert commanded == pytest.approx(stream_of(robot, began), abs=1e-11)


def test_a_first_try_that_fails_is_repeated(robot, session):
    robot.press("refuse-connections 2")
    session.start("move.").move_joints(HOME + 0.02)
    assert robot.press()["joints"] == pytest.approx(HOME + 0.02, abs=5e-4)


def test_a_program_that_starts_at_the_last_moment_is_left_playing(robot):
    with contextlib.closing(connect(robot.address, load_cell(robot.cell))) as connected:
        robot.press("play")
        eventually(lambda: connected.read().program == 2)
        with pytest.raises(RobotStopped, match="is playing"):
            connected.engage(print)
    assert robot.press()["program"] == "playing"


def test_registers_in_use_name_the_fieldbus(robot, session):
    robot.press("reserve-registers")
    with pytest.raises(RobotStopped, match="EtherNet/IP"):
        session.start("move.")


def test_a_script_that_never_starts_is_reported_and_does_not_hold_our_threads(robot, session):
    robot.press("ignore-scripts")
    waiting, beats = threading.Event(), []

    def beat():
        while not waiting.wait(0.05):
            beats.append(robot.press()["time"])

    threading.Thread(target=beat, daemon=True).start()
    with pytest.raises(RobotStopped, match="could not open"):
        session.start("move.")
    waiting.set()
    assert np.diff(beats).max() < 4  # the constructor waits for five


def test_a_controller_that_never_sends_a_state_does_not_hang_us(robot):
    robot.press("freeze")
    with pytest.raises(InputError, match="stopped answering"):
        connect(robot.address, load_cell(robot.cell))


def test_one_coarm_holds_a_robot_while_others_may_read_it(robot):
    cell = load_cell(robot.cell)
    reader = f"import rtde_receive; print(rtde_receive.RTDEReceiveInterface('{robot.host}').getActualQ()[2])"
    with contextlib.closing(connect(robot.address, cell)):
        with pytest.raises(InputError, match="another coarm"):
            connect(robot.address, cell)
        assert float(subprocess.check_output([sys.executable, "-c", reader])) == pytest.approx(
            HOME[2], abs=1e-3
        )
    connect(robot.address, cell).close()


def test_a_stopped_robot_stays_stopped(robot, session):
    mover = session.start("move.")
    robot.press("safeguard-stop")
    with pytest.raises(RobotStopped, match="safeguard"):
        mover.wait(10)
    eventually(lambda: robot.press()["program"] == "stopped")
    robot.press("clear")
    with pytest.raises(RobotStopped, match="safeguard"):
        mover.move_joints(AWAY)


@pytest.mark.parametrize("listening", [True, False])
def test_a_host_that_does_not_answer_is_refused(cli, listening):
    host = own_host()
    with socket.socket() as silent:
        silent.bind((host, RTDE_PORT))
        if listening:
            silent.listen()
        done = cli("doctor", "--robot", f"ur://{host}")
    assert done.code == 2
    assert "does not answer" in done.err


def test_polyscope_x_is_refused_as_untested():
    host, cell, ended = own_host(), default_cell(), threading.Event()
    with contextlib.closing(Emulator(World(cell), host, (10, 11))) as controller:
        thread = threading.Thread(target=controller.serve, args=[ended.is_set])
        thread.start()
        try:
            with pytest.raises(InputError, match="PolyScope X is untested"):
                connect(f"ur://{host}", cell)
        finally:
            ended.set()
            thread.join()


@pytest.mark.parametrize(
    "address", ["", "robot", "ur://", "ur://a:30004", "ur://a b", "ur://-a", "ros2://a-b"]
)
def test_a_bad_address_is_refused(address):
    with pytest.raises(InputError, match="ur://HOST"):
        connect(address, default_cell())
