"""Each row of docs/input-limits.md: its limit, and a command whose input has a given size."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import sized_inputs as made
from PIL import Image

from coarm.arm.kinematics import nominal_origins
from coarm.arm.models import MODELS
from coarm.robots.ur.calibration import calibration_text


class Limit(NamedTuple):
    most: int
    words: Callable  # of a size, and of `runs` with the folders `reach` and `pick`


def _calibrated(size):
    """Padded with list items, which are what a YAML parser is slowest at."""
    text = calibration_text(nominal_origins(MODELS["ur10e"])) + "notes:\n"
    items = "- 1\n" * ((size - len(text)) // 4)
    return made.cell_with(
        arm={"model": "ur10e", "calibration": made.written("arm.yaml", (text + items).ljust(size))}
    )


def _picture(pixels):
    Image.new("1", (10_000, -(-pixels // 10_000)), 1).save("picture.png")
    return "picture.png"


def _heightmap(cells):
    side = 0.0002 * np.ceil(cells**0.5) / 2
    pose = made.written("pose.txt", "1 0 0 0\n0 -1 0 0\n0 0 -1 0.7\n0 0 0 1\n")
    area = {"area_min": (-side, -side, 0), "area_max": (side, side, 0.3), "resolution": 0.0002, "pose": pose}
    return ["heightmap", *made.flags(made.frame(640, 480) | area)]


def _photos(count):
    folder = made.photos(min(count, 200) if count <= 200 else 1)
    for number in range(1, count) if count > 200 else ():
        made.written(f"{folder}/{number}.png", b"")
    return folder


def _gym(*words):
    return ["train", "gym", "Pendulum-v1", "--steps", 8, *words]


def _places(count):
    return made.cell_with(robot={"places": {f"bin{number}": [-0.5, 0.5, 0.1] for number in range(count)}})


LIMITS = {
    "Bytes in a cell file": Limit(
        10**6, lambda n, _: ["doctor", "--cell", made.padded("cell.toml", 'arm.model = "ur5e"\n', n)]
    ),
    "Bytes in a settings file": Limit(10**6, lambda n, _: _gym("--config", made.padded("s.toml", "", n))),
    "Bytes in a calibration file": Limit(10**6, lambda n, _: ["doctor", "--cell", _calibrated(n)]),
    "Bytes in a camera or pose file": Limit(
        10**6, lambda n, _: ["camera", made.padded("k.yaml", "fx: 600\nfy: 600\ncx: 320\ncy: 240\n", n)]
    ),
    "Obstacles": Limit(
        100, lambda n, runs: ["eval", runs.reach, "--cell", made.cell_with_obstacles(n), "--episodes", 100]
    ),
    "Places": Limit(100, lambda n, _: ["doctor", "--cell", _places(n)]),
    "Meshes": Limit(
        32, lambda n, runs: ["eval", runs.pick, "--cell", made.cell_with_meshes(n), "--attempts", 10]
    ),
    "Bytes in a mesh": Limit(
        5 * 10**6,
        lambda n, runs: ["eval", runs.pick, "--cell", made.cell_with_meshes(1, n), "--attempts", 10],
    ),
    "Rows in a CSV file": Limit(100_000, lambda n, runs: ["eval", runs.reach, "--goals", made.goals(n)]),
    "Bytes in a CSV file": Limit(
        50 * 10**6,
        lambda n, runs: ["eval", runs.reach, "--goals", made.padded("g.csv", "x,y,z\n-0.7,0,0.2\n", n)],
    ),
    "`eval --episodes`": Limit(10**6, lambda n, runs: ["eval", runs.reach, "--episodes", n]),
    "The same with `--trace`": Limit(
        10_000, lambda n, runs: ["eval", runs.reach, "--episodes", n, "--trace", "t.csv"]
    ),
    "`eval --attempts`": Limit(100_000, lambda n, runs: ["eval", runs.pick, "--attempts", n]),
    "`train pick --attempts`": Limit(10**6, lambda n, _: ["train", "pick", "--attempts", n]),
    "Goals of one `run`": Limit(
        1000, lambda n, runs: ["run", runs.reach, "--robot", "sim", "--goals", made.goals(n)]
    ),
    "`--agents`": Limit(1024, lambda n, _: ["train", "reach", "--agents", n]),
    "`--arms-per-agent`": Limit(4096, lambda n, _: ["train", "reach", "--arms-per-agent", n]),
    "Bytes in a graph file": Limit(
        500_000,
        lambda n, _: _gym("--agents", 2, "--graph", made.written("g.txt", ("0 1\n" * (n // 4)).ljust(n))),
    ),
    "Pixels in a picture": Limit(10**8, lambda n, _: ["markers", _picture(n)]),
    "Cells in a heightmap": Limit(16 * 10**6, lambda n, _: _heightmap(n)),
    "Photos of a board": Limit(200, lambda n, _: ["calibrate", "camera", _photos(n)]),
    "Hand-eye poses": Limit(
        5000, lambda n, _: ["calibrate", "hand-eye", made.pose_pairs(n), "--mount", "fixed"]
    ),
    "Runs in a `report`": Limit(100, lambda n, runs: ["report", *made.copies_of(runs.reach, n)]),
    "Runs in a study": Limit(10_000, lambda n, _: ["study", made.study_of(n)]),
}
