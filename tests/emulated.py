"""An emulator in a process of its own, on a loopback address that nothing else has."""

import contextlib
import itertools
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from coarm.errors import InputError
from coarm.robots.emulator.pendant import press

COARM = [sys.executable, "-m", "coarm"]
HOME = np.radians([0, -90, 90, -90, -90, 0])
_hosts = itertools.count(1)


def own_host():
    process = os.getpid() % 60_000
    return f"127.{1 + process // 250}.{process % 250}.{1 + next(_hosts) % 250}"


def write_cell(path, arm="ur10e", tool="none", more=""):
    """A cell that a real arm may move in."""
    path.write_text(f'[arm]\nmodel = "{arm}"\n[tool]\nkind = "{tool}"\n[table]\nheight = 0.0\n{more}')
    return path


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value


@dataclass
class Emulated:
    host: str
    address: str
    cell: Path
    process: subprocess.Popen

    def press(self, action="status"):
        return press(self.host, action)

    def reset(self):
        for action in ("stop", "clear", "object 0"):
            self.press(action)
        self.jog(HOME)
        return self

    def jog(self, joints):
        self.press("jog " + " ".join(str(float(angle)) for angle in joints))

    def answers(self):
        assert self.process.poll() is None, "the emulator has ended"
        with contextlib.suppress(InputError):
            return self.press()


def emulator(cell, *flags):
    host = own_host()
    command = [*COARM, "emulate", "--cell", cell, "--host", host, "--seconds", 3600, *flags]
    return serving(command, host, f"ur://{host}", cell)


def ros_driver(cell, *omissions):
    """Only inside `.ci/ros`. It logs its targets beside the cell, as a CSV file of the same name."""
    assert os.environ.get("COARM_ROS_TESTS")
    host = own_host()
    name, script = f"arm_{host.replace('.', '_')}", Path(__file__).parent / "ros" / "driver.py"
    command = [sys.executable, script, cell, host, name, cell.with_suffix(".csv"), *omissions]
    return serving(command, host, f"ros2://{name}", cell)


@contextlib.contextmanager
def serving(command, host, address, cell):
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL) as process:
        try:
            emulated = Emulated(host, address, cell, process)
            eventually(emulated.answers, seconds=120)
            yield emulated
        finally:
            process.kill()
