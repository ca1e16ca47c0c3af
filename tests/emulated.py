"""An emulator in a process of its own, on a loopback address that nothing else has."""

import contextlib
import itertools
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from coarm.errors import InputError
from coarm.robots.emulator.pendant import press

COARM = [sys.executable, "-m", "coarm"]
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
    cell: Path
    process: subprocess.Popen

    @property
    def address(self):
        return f"ur://{self.host}"

    def press(self, action="status"):
        return press(self.host, action)

    def answers(self):
        assert self.process.poll() is None, "the emulator has ended"
        with contextlib.suppress(InputError):
            return self.press()


@contextlib.contextmanager
def emulator(cell, *flags):
    host = own_host()
    command = [*COARM, "emulate", "--cell", cell, "--host", host, "--seconds", 3600, *flags]
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL) as process:
        try:
            emulated = Emulated(host, cell, process)
            eventually(emulated.answers, seconds=120)
            yield emulated
        finally:
            process.kill()
