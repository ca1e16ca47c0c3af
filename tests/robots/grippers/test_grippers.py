import contextlib
import socket
import threading

import pytest
from emulated import emulator, eventually, own_host, write_cell

from coarm.cell.loading import load_cell
from coarm.cell.robot import GripperSection
from coarm.control.session import open_session
from coarm.errors import InputError
from coarm.robots.connect import connect
from coarm.robots.grippers.robotiq import EPick, TwoFinger
from coarm.robots.state import RobotStopped
from coarm.robots.ur.wire import ROBOTIQ_PORT

WIRING = (
    "[robot.gripper]\ntimeout = 0.5\nvalve_pin = 16\nswitch_pin = 9\nswitch_level = false\nblow_off_pin = 3\n"
)


@pytest.fixture(scope="module", params=["epick", "2f-85", "vacuum"])
def served(request, tmp_path_factory):
    with emulator(
        write_cell(tmp_path_factory.mktemp("tool") / "cell.toml", "ur10", request.param, WIRING)
    ) as robot:
        yield robot


def test_a_grip_is_detected_outlasts_the_run_and_is_missed_when_lost(served, tmp_path, cli):
    robot, cell = served.reset(), load_cell(served.cell)
    with open_session(robot.address, cell, yes=True, out=tmp_path / "first") as session:
        mover = session.start("grip.", grips=True)
        assert not mover.grip()
        mover.release()
        assert not robot.press("object 1")["gripping"]
        assert mover.grip()
    assert robot.press()["holding"]
    assert robot.press()["outputs"] == (1 << 16 if cell.tool.kind == "vacuum" else 0)

    refused = cli("doctor", "--robot", robot.address, "--cell", robot.cell, "--gripper", "--yes")
    assert (refused.code, "would drop it" in refused.out) == (1, True)
    with open_session(robot.address, cell, yes=True, out=tmp_path / "second") as session:
        mover = session.start("grip.", grips=True)
        assert mover.gripper.holding()
        assert mover.grip()
        robot.press("object 0")
        eventually(lambda: not mover.gripper.holding())
        mover.release()


def test_doctor_tries_a_grip_and_a_release_with_no_program(served, cli):
    before = served.reset().press("object 1")
    done = cli("doctor", "--robot", served.address, "--cell", served.cell, "--gripper", "--yes")
    after = served.press()
    assert (done.code, "an object was detected" in done.out) == (0, True)
    assert not after["gripping"]
    assert after["events"].get("program started") == before["events"].get("program started")


@pytest.mark.parametrize("served", ["vacuum"], indirect=True)
@pytest.mark.parametrize(
    ("wiring", "complaint"),
    [("", "does not guess"), (WIRING.replace("false", "true"), "while the valve is off")],
)
def test_wiring_that_is_unstated_or_inverted_is_refused(served, tmp_path, wiring, complaint):
    cell = load_cell(write_cell(tmp_path / "cell.toml", "ur10", "vacuum", wiring))
    with (
        contextlib.closing(connect(served.reset().address, cell)) as robot,
        pytest.raises(InputError, match=complaint),
    ):
        robot.gripper().activate()


@contextlib.contextmanager
def scripted(kind, **registers):
    """A gripper whose registers are whatever the test says, and which notes each SET."""
    registers = {"STA": 3, "FLT": 0, "PRE": 0, "GTO": 1, "OBJ": 3} | registers
    host, requests = own_host(), []

    def serve():
        with server.accept()[0] as link, link.makefile() as lines:
            for line in lines:
                verb, name, *_ = line.split()
                requests.append(line.strip())
                link.sendall(b"ack" if verb == "SET" else f"{name} {registers[name]}\n".encode())

    with socket.create_server((host, ROBOTIQ_PORT)) as server:
        threading.Thread(target=serve, daemon=True).start()
        with contextlib.closing(kind(host, GripperSection())) as gripper:
            yield gripper, registers, requests


def polled_twice(requests):
    count = requests.count("GET FLT")
    eventually(lambda: requests.count("GET FLT") > count + 2)


def test_the_epick_gets_a_rising_edge_and_an_active_one_no_reset():
    with scripted(EPick) as (gripper, _, requests):
        gripper.activate()
        gripper.grip()
    assert [r for r in requests if "SET" in r] == [
        "SET GTO 0",
        "SET POS 25 MOD 1 FOR 60 SPE 250",
        "SET GTO 1",
    ]


def test_an_object_counts_only_once_the_request_is_echoed_and_running():
    with scripted(TwoFinger) as (gripper, registers, requests):
        gripper.grip()
        for change, held in (
            ({"OBJ": 2}, False),
            ({"GTO": 0, "PRE": 255}, False),
            ({"GTO": 1}, True),
            ({"OBJ": 1}, False),
        ):
            registers |= change
            polled_twice(requests)
            assert gripper.holding() == held


@pytest.mark.parametrize(("fault", "reason"), [("?", "emergency stop"), (8, "too hot")])
def test_a_gripper_in_trouble_says_so(fault, reason):
    with scripted(EPick) as (gripper, registers, _), pytest.raises(RobotStopped, match=reason):
        registers["FLT"] = fault
        eventually(gripper.holding)


def test_a_missing_urcap_is_named():
    with pytest.raises(InputError, match="URCap"):
        EPick(own_host(), GripperSection())
