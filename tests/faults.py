"""Faults in the middle of a move, and what must hold after each. For RTDE, for ROS and for the benchmark."""

import contextlib
import json
import os
import pty
import resource
import signal
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
from emulated import COARM, HOME, eventually

FAR_GOAL = (-0.95, 0.45, 0.1)

# What is done at the pendant, and a word of the reason that coarm must give.
CONTROLLER_FAULTS = {
    "protective-stop": "protective stop",
    "protective-stop 1": "protective stop",
    "safeguard-stop": "safeguard stop",
    "emergency-stop": "emergency stop",
    "power-off": "not running",
    "pause": "paused",
    "stop": "stopped",
    "drop-link": "link",
    "freeze": "froze",
    "slider 0.5": "slider",
    "limit-speed 0.02": "fell behind",
}
# What befalls the command, and likewise. None where it does not live to give one.
COMMAND_FAULTS = {
    "ctrl_c": "Ctrl-C",
    "ctrl_z": "Ctrl-Z",
    "close_terminal": "terminal was closed",
    "suspend": "suspended",
    "fill_disk": "cannot be written",
    "kill_stream": "killed",
    "hang_stream": "hung",
    "kill": None,
}


def run_words(run, robot, out, *more):
    where = ["--robot", robot.address, "--cell", robot.cell, "--out", out]
    return [str(word) for word in ["run", run, *where, "--goal", *FAR_GOAL, "--yes", "--json", *more]]


def has_moved(robot):
    return np.abs(robot.press()["joints"] - HOME).max() > 0.03


def wait_for_motion(robot):
    eventually(lambda: has_moved(robot), seconds=120)


@contextlib.contextmanager
def once_moving(robot, act):
    ended = threading.Event()

    def watch():
        while not ended.wait(0.01):
            if has_moved(robot):
                act()
                return

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def children(process_id):
    return [
        int(word) for task in Path(f"/proc/{process_id}/task").iterdir() for word in _words(task / "children")
    ]


def has_ended(process_id):
    return _words(Path(f"/proc/{process_id}/stat"))[2:3] in ([], ["Z"])


def _words(path):
    with contextlib.suppress(OSError):
        return path.read_text().split()
    return []


class Command:
    """coarm at a terminal of its own, with its JSON in a file."""

    def __init__(self, words, folder):
        self._terminal, inner = pty.openpty()
        self._answer = folder / "answer.json"
        with self._answer.open("w") as answer:
            self.process = subprocess.Popen(
                ["setsid", "--ctty", *COARM, *words], stdin=inner, stdout=answer, stderr=inner
            )
        os.close(inner)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.close_terminal()

    @property
    def stream(self):
        (child,) = children(self.process.pid)
        return child

    def result(self):
        return json.loads(self._answer.read_text())

    def type(self, text):
        os.write(self._terminal, text.encode())

    def read_until(self, text):
        seen = ""
        while text not in seen:
            seen += os.read(self._terminal, 1000).decode()
        return seen

    def ctrl_c(self):
        self.type("\x03")

    def ctrl_z(self):
        self.type("\x1a")

    def close_terminal(self):
        if self._terminal is not None:
            os.close(self._terminal)
        self._terminal = None

    def suspend(self):
        self.process.send_signal(signal.SIGSTOP)
        time.sleep(0.2)  # too short for the stream to give up by itself
        self.process.send_signal(signal.SIGCONT)

    def fill_disk(self):
        size = next(self._answer.parent.glob("*/trace.csv")).stat().st_size + 20_000
        resource.prlimit(self.process.pid, resource.RLIMIT_FSIZE, (size, size))

    def kill_stream(self):
        os.kill(self.stream, signal.SIGKILL)

    def hang_stream(self):
        os.kill(self.stream, signal.SIGSTOP)

    def kill(self):
        self.process.kill()


def assert_stopped_for_good(robot, trace):
    """Short of the goal, at rest, and still there once the fault is cleared and play is pressed."""
    eventually(lambda: robot.press()["speed"] < 1e-3)
    before = robot.press()
    assert np.linalg.norm(np.subtract(before["tool"], FAR_GOAL)) > 0.1
    assert not any("unlock" in event or "play" in event for event in before["events"])
    robot.press("clear")
    eventually(lambda: robot.press()["time"] > before["time"] + 0.4)
    assert np.abs(np.subtract(robot.press()["joints"], before["joints"])).max() < 1e-3
    rows = np.loadtxt(trace, delimiter=",", skiprows=1)
    assert np.abs(rows[-1, 2:8] - HOME).max() > 0.01


def received(log, since=0.0):
    """The targets that a controller was sent."""
    rows = np.loadtxt(log, delimiter=",", skiprows=1)
    return rows[rows[:, 0] >= since, 1:]


def peaks(targets, period):
    """Speed, acceleration and jerk."""
    return [np.abs(np.diff(targets, order, axis=0)).max() / period**order for order in (1, 2, 3)]
