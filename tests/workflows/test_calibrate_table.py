import numpy as np
import pytest
from emulated import emulator, eventually, write_cell

from coarm.cell.loading import default_cell, load_cell
from coarm.cell.reachability import joints_at
from coarm.physics.camera_scene import board_sheet
from coarm.robots.cameras.simulated import SimulatedCamera
from coarm.vision.boards import Board
from coarm.vision.pose_file import read_pose
from coarm.vision.poses import make_pose, transform, turn_deg
from coarm.workflows.capture import capture

BOARD = make_pose((-0.75, 0.05, 0), (0, 0, 2.2))
TOUCHES = transform(BOARD, [(-0.1, 0.0625, 0), (0.1, 0.0625, 0), (-0.1, -0.0625, 0)])


@pytest.fixture(scope="module")
def view(tmp_path_factory):
    camera = SimulatedCamera.of_cell(default_cell(), [board_sheet(Board(9, 6, 0.025), BOARD)])
    saved = capture(camera=camera, out=tmp_path_factory.mktemp("table") / "view")
    return ("calibrate", "table", saved.color), camera.pose.matrix


def flags(touches):
    return [word for touch in touches for word in ("--touch", *(f"{value:.6f}" for value in touch))]


def test_the_camera_is_placed_from_flags_or_from_a_spreadsheet(cli, tmp_path, view):
    command, truth = view
    rows = "\n".join(";".join(f"{value:.6f}".replace(".", ",") for value in touch) for touch in TOUCHES)
    (tmp_path / "touches.csv").write_text(f"Touches\nX;Y;Z\n{rows}")
    for how in (flags(TOUCHES), ("--touches", "touches.csv")):
        result = cli(*command, *how, "--json").json
        pose = read_pose(tmp_path / result["out"]).base_from_camera()
        assert np.linalg.norm((pose - truth)[:3, 3]) < 0.002
        assert turn_deg(pose, truth) < 0.1
        assert (tmp_path / result["reference"]).is_file()


def test_the_touches_are_read_from_an_arm_that_is_jogged_to_them(cli, tmp_path, monkeypatch, view):
    command, truth = view
    with emulator(write_cell(tmp_path / "cell.toml", "ur10", "epick")) as robot:
        # A little above the table, which the emulator would take for a collision.
        stops = iter(joints_at(load_cell(robot.cell), TOUCHES + np.array([0, 0, 0.002])))

        def jog_and_press_enter():
            joints = next(stops)
            robot.press("jog " + " ".join(map(str, joints)))
            settled = robot.press()["time"] + 0.5
            eventually(lambda: robot.press()["time"] > settled)
            return ""

        monkeypatch.setattr("builtins.input", jog_and_press_enter)
        result = cli(*command, "--robot", robot.address, "--cell", robot.cell, "--json").json
    assert result["translation"] == pytest.approx(truth[:3, 3] + (0, 0, 0.002), abs=0.002)


@pytest.mark.parametrize(
    ("touches", "more", "cause"),
    [
        (TOUCHES[[0, 2, 1]], (), "in that order"),
        (TOUCHES * 1000, (), "in metres"),
        (TOUCHES * 0.97, (), "printers shrink"),
        (TOUCHES * (1, -1, 1), (), "face down"),
        (transform(make_pose(rotation_vector=(0.1, 0, 0)), TOUCHES), (), "tilted by 5.7"),
        (TOUCHES[:2], (), "three touched points"),
        (TOUCHES, ("--board", "8x6"), "upside down"),
        (TOUCHES, ("--board", "10x7"), "no chessboard"),
        (TOUCHES, ("--cell", "cell.toml"), "table.height = -0.1"),
    ],
)
def test_wrong_touches_write_nothing(cli, tmp_path, view, touches, more, cause):
    (tmp_path / "cell.toml").write_text('[arm]\nmodel = "ur10e"\n[table]\nheight = -0.1\n')
    result = cli(*view[0], *flags(touches), *more)
    assert result.code == 2
    assert cause in result.err
    assert [path.name for path in tmp_path.iterdir()] == ["cell.toml"]
