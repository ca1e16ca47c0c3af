"""Ten objects cleared from a tote through the emulator: a UR5e on a pedestal, an EPick, a camera overhead.

    python benchmarks/pick_emulator.py RUN [--objects cubes] [--seeds 0 1 2 ...]

It runs in real time, about three minutes a seed. The count of objects comes from the emulator's world.
"""

import argparse
import contextlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

COARM = [sys.executable, "-m", "coarm"]
CELL = """
[arm]
model = "ur5e"
[tool]
kind = "epick"
[table]
height = -0.15
[pick]
centre = [-0.52, 0.0]
tote_height = 0.1
[robot.places]
bin = [-0.3, 0.45, 0.05]
"""
CAMERA = """
[camera]
source = "stand-in://{host}:30200"
pose = "camera/pose.json"
reference = "camera/reference.png"
"""


@contextlib.contextmanager
def emulating(folder, text, host, objects, seed, status):
    """Gives the cell file, with the camera added. At the end, `status` is the emulator's own."""
    cell = folder / "cell.toml"
    cell.write_text(text)
    flags = ["--cell", cell, "--host", host, "--objects", objects, "--seed", str(seed), "--json"]
    command = [*COARM, "emulate", *flags, "--calibration", folder / "camera"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as emulator:
        try:
            next(line for line in emulator.stderr if "answers at" in line)
            cell.write_text(text + CAMERA.format(host=host))
            yield cell
        finally:
            emulator.terminate()
        status |= json.loads(emulator.communicate()[0])["status"]


def clear_once(run, objects, seed, folder):
    host, status = f"127.6.0.{1 + seed % 250}", {}
    with emulating(folder, CELL, host, objects, seed, status) as cell:
        flags = ["--cell", cell, "--robot", f"ur://{host}", "--speed", "1", "--out", folder / "move"]
        done = subprocess.run([*COARM, "run", run, *flags, "--yes", "--json"], stdout=subprocess.PIPE)
    result = json.loads(done.stdout)
    keys = ("attempts", "placed", "dropped", "stop_reason", "error", "late_decisions")
    return {"seed": seed, **status, **{key: result[key] for key in keys if key in result}}


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("run")
    parser.add_argument("--objects", default="cubes")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(100, 110))
    options = parser.parse_args()
    for seed in options.seeds:
        with tempfile.TemporaryDirectory() as folder:
            print(json.dumps(clear_once(options.run, options.objects, seed, Path(folder))), flush=True)
