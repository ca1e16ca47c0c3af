import json
import socket
import subprocess
import sys

import numpy as np
import pytest
from emulated import HOME, emulator, own_host, write_cell

from coarm.cell.loading import default_cell
from coarm.cell.reachability import joints_at
from coarm.robots.emulator.controller import Controller
from coarm.robots.state import Program, Safety
from coarm.robots.ur.wire import DASHBOARD_PORT, RTDE_PORT, ask_dashboard, rtde_packet
from coarm.robots.world import World

CLIENTS = """
import json, os, sys, time
import dashboard_client, rtde_control, rtde_io, rtde_receive
host = sys.argv[1]
state, control = rtde_receive.RTDEReceiveInterface(host), rtde_control.RTDEControlInterface(host)
pins, dashboard = rtde_io.RTDEIOInterface(host), dashboard_client.DashboardClient(host)
dashboard.connect()
try:
    rtde_control.RTDEControlInterface(host)
except RuntimeError as error:
    second = str(error)
pins.setToolDigitalOut(0, True), pins.setConfigurableDigitalOut(1, True), pins.setSpeedSlider(0.5)
control.servoJ([0, -1.5708, 1.5708, -1.5708, -1.5708, 1.0], 0, 0, 0.002, 0.03, 2000)
while not (state.isProtectiveStopped() and state.getTargetSpeedFraction() < 1):
    time.sleep(0.01)
seen = [state.getActualTCPPose(), state.getActualDigitalOutputBits(), state.getTargetSpeedFraction()]
print(json.dumps([*seen, dashboard.getRobotModel(), dashboard.isInRemoteControl(), second]), flush=True)
os._exit(0)
"""


@pytest.fixture(scope="module")
def robot(tmp_path_factory):
    with emulator(write_cell(tmp_path_factory.mktemp("emulator") / "cell.toml", "ur5e")) as robot:
        yield robot


def playing(**servo):
    controller = Controller(World(default_cell(), **servo), 0.002)
    controller.start_program()
    return controller


def test_all_four_unmodified_clients_accept_it_and_a_jump_is_a_protective_stop(robot):
    printed = subprocess.check_output([sys.executable, "-c", CLIENTS, robot.host], timeout=60)
    pose, outputs, slider, model, remote, second = json.loads(printed.splitlines()[-1])
    # From the UR5e's lengths, with the upper arm upright and the tool down.
    assert pose[:3] == pytest.approx([-0.3922 - 0.0997, -0.1333, 0.1625 + 0.425 - 0.0996], abs=1e-4)
    assert np.abs(pose[3:]) == pytest.approx([np.pi / 2**0.5, np.pi / 2**0.5, 0], abs=1e-3)
    assert (outputs, slider, model, remote) == (1 << 16 | 1 << 9, 0.5, "UR5", True)
    assert "already in use" in second
    assert robot.press()["joints"] == pytest.approx(HOME, abs=1e-4)


def test_nonsense_ends_only_its_own_connection(robot):
    random = np.random.default_rng(0)
    packets = [rtde_packet(kind, random.bytes(size)) for kind in "VOIUSx" for size in (0, 3, 40)]
    for port in (RTDE_PORT, DASHBOARD_PORT):
        for packet in [*packets, b"\0\0U", rtde_packet("O", bytes(8) + b"timestamp")]:
            with socket.create_connection((robot.host, port)) as link:
                link.sendall(packet + b"\n")
    assert ask_dashboard(robot.host, "get robot model") == "UR5"


@pytest.mark.parametrize("action", ["explode", "slider", "slider nan", "jog 1 2", "answer x"])
def test_a_bad_injection_is_refused(robot, cli, action):
    assert cli("emulate", "--host", robot.host, "--inject", action).code == 2


def test_an_address_is_served_once_and_only_on_loopback(robot, cli):
    assert "another --host" in cli("emulate", "--host", robot.host).err
    assert "loopback only" in cli("emulate", "--host", "not-an-address", "--seconds", 0).err
    assert "no emulator answers" in cli("emulate", "--host", own_host(), "--inject", "pause").err


def test_the_arm_trails_a_ramp_by_its_delay_and_lag():
    controller = playing(delay=0.02, lag=0.04)
    for cycle in range(250):
        controller.servo(HOME + np.eye(6)[0] * 0.5 * 0.002 * cycle)
        controller.cycle()
    assert (0.25 - controller.world.joints[0]) / 0.5 == pytest.approx(0.06, abs=0.004)


def test_touching_the_table_is_a_protective_stop():
    controller = playing()
    above, below = (joints_at(default_cell(), np.array([-0.7, 0, z])) for z in (0.05, -0.05))
    controller.jog(above)
    for target in np.linspace(above, below, 1000):
        controller.servo(target)
        controller.cycle()
    assert controller.safety == Safety.PROTECTIVE_STOP
    assert any("table" in event for event in controller.events)


def test_after_a_pause_it_goes_to_its_old_target_as_a_real_one_does():
    controller = playing()
    controller.pause()
    controller.servo(HOME + 0.03)
    for resume, expected in ((False, HOME), (True, HOME + 0.03)):
        assert controller.program == Program.PAUSED
        if resume:
            controller.play()
        for _ in range(200):
            controller.cycle()
        assert controller.world.joints == pytest.approx(expected, abs=1e-4)
