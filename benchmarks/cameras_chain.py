"""The whole chain on stand-ins: calibrate from rendered pictures, then reach markers through the emulator.

    python benchmarks/cameras_chain.py RUN --seed 1 [--table] [--no-depth]

RUN is a reach run for the default UR10e cell. Nothing is told the stand-in's lens or pose. Each error is from
the emulated tool to the point 60 mm above the marker's true position.
"""

import contextlib
import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import tyro

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from camera_scenes import board_photos
from emulated import emulator, write_cell

from coarm.cell.loading import default_cell
from coarm.physics.camera_scene import LENS, stand_in_pose, under_home
from coarm.robots.cameras.served import EMULATOR_PORT, ServedCamera, serve_camera
from coarm.tables import read_columns
from coarm.vision.boards import Board
from coarm.vision.image_files import encode_png
from coarm.vision.poses import transform
from coarm.workflows.calibrate_camera import calibrate_camera
from coarm.workflows.calibrate_hand_eye import calibrate_hand_eye
from coarm.workflows.calibrate_table import calibrate_table
from coarm.workflows.capture import capture
from coarm.workflows.run import run as run_policy

CELL, BOARD = default_cell(), Board(9, 6, 0.025)
TOUCH_NOISE = 0.0002


class Webcam(ServedCamera):
    def capture(self):
        return replace(super().capture(), depth=None)


@contextlib.contextmanager
def stand_ins(keys, no_depth, *flags):
    """An emulator, and a cell that names its camera."""
    with emulator(write_cell(Path("emulated.toml")), *flags) as robot, contextlib.ExitStack() as stack:
        source = f"stand-in://{robot.host}:{EMULATOR_PORT}"
        if no_depth:
            source = stack.enter_context(serve_camera(Webcam(robot.host, EMULATOR_PORT), "127.0.0.1"))
        lines = "".join(f'{key} = "{value}"\n' for key, value in {"source": source, **keys}.items())
        yield robot.address, write_cell(Path("cell.toml"), more=f"[camera]\nmarker_size = 0.05\n{lines}")


def place_camera(keys, table, rng):
    with stand_ins(keys, False, "--board", "table" if table else "tool") as (address, cell):
        if not table:
            return calibrate_hand_eye(mount="fixed", robot=address, cell=cell, speed=1, yes=True)
        corners = (BOARD.touch_points - BOARD.touch_points[1:].mean(axis=0)) * (1, -1, 1)
        touches = transform(under_home(CELL), corners) + rng.normal(0, TOUCH_NOISE, (3, 3))
        return calibrate_table(capture(cell=cell).color, cell=cell, touch=touches.tolist())


def ten_markers(rng):
    """Over the whole workspace, on the table or on boxes of up to 30 mm."""
    spots = np.array([(x, y) for x in (-0.865, -0.585) for y in np.linspace(-0.44, 0.44, 5)])
    spots += rng.uniform(-1, 1, spots.shape) * (0.13, 0.055)
    heights = rng.uniform(0.015, 0.03, 10) * (rng.random(10) < 0.4)
    return dict(
        zip(
            rng.choice(np.arange(1, 1023), 10, replace=False).tolist(),
            np.c_[spots, heights].round(5),
            strict=True,
        )
    )


def main(run: Path, /, seed: int = 1, table: bool = False, no_depth: bool = False):
    run, rng, errors, failures = run.absolute(), np.random.default_rng(seed), [], []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("photos").mkdir()
        for number, color in enumerate(board_photos(BOARD, LENS, rng, 20)):
            Path(f"photos/{number}.png").write_bytes(encode_png(color))
        lens = calibrate_camera(Path("photos"))
        placed = place_camera({"intrinsics": lens.out}, table, rng)
        keys, markers = (
            {"intrinsics": lens.out, "pose": placed.out, "reference": placed.reference},
            ten_markers(rng),
        )
        flags = [word for number, place in markers.items() for word in ("--marker", number, *place)]
        with stand_ins(keys, no_depth, *flags) as (address, cell):
            for number, place in markers.items():
                result = run_policy(run, robot=address, cell=cell, marker=number, speed=1, yes=True)
                if not (result.reached and result.hidden):
                    failures.append(f"{number} at {place}: {result}")
                    continue
                rows = read_columns(result.trace, ["episode", *(f"q{joint}" for joint in range(1, 7))])
                tool = CELL.kinematics.tool_position(rows[rows[:, 0] == 1][-1, 1:])
                errors.append(round(1000 * float(np.linalg.norm(tool - place - (0, 0, 0.06))), 2))
    camera_mm = 1000 * np.linalg.norm(placed.translation - stand_in_pose(CELL).matrix[:3, 3])
    figures = {"focal_error": round(lens.fx / LENS.fx - 1, 5), "camera_error_mm": round(camera_mm, 2)}
    print(json.dumps({"seed": seed, **figures, "errors_mm": errors, "failures": failures}))


if __name__ == "__main__":
    tyro.cli(main)
