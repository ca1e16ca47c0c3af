import re
from dataclasses import replace

import cv2
import numpy as np
import pytest
from camera_scenes import hand_eye_pairs
from emulated import write_cell
from scipy.spatial.transform import Rotation

from coarm.cell.loading import default_cell
from coarm.errors import InputError
from coarm.physics.camera_scene import stand_in_pose
from coarm.robots.cameras.simulated import SimulatedCamera
from coarm.vision.pose_file import read_pose
from coarm.vision.poses import make_pose, turn_deg

HEADER = [f"{what}_{axis}" for what in ("tool", "marker") for axis in ("x", "y", "z", "rx", "ry", "rz")]


@pytest.fixture
def calibrate(cli, tmp_path):
    def run(tools, markers, *flags, scale=1):
        halves = [
            (poses[:, :3, 3], Rotation.from_matrix(poses[:, :3, :3]).as_rotvec())
            for poses in (tools, markers)
        ]
        rows = np.hstack([*halves[0], *halves[1]]) * scale
        np.savetxt(tmp_path / "poses.csv", rows, delimiter=",", header=",".join(HEADER), comments="")
        return cli("calibrate", "hand-eye", "poses.csv", *flags, "--json")

    return run


def test_a_real_fixed_camera(calibrate, shared_data):
    storage = cv2.FileStorage(str(shared_data / "vision/handeye/jhu_fixed_camera/TransformPairsInput.yml"), 0)
    tools, markers = (np.array([storage.getNode(f"T{k}_{i}").mat() for i in range(42)]) for k in (1, 2))
    result = calibrate(tools, markers, "--mount", "fixed").json
    # Park's answer on all pairs. It moves by 10 mm when its worst pair is left out.
    park = make_pose((1.354, -0.306, 0.694), np.radians((-63.3, 0.6, 156.4)))
    assert result["translation"] == pytest.approx(park[:3, 3], abs=0.01)
    assert turn_deg(make_pose(result["translation"], result["rotation"]), park) < 1.5
    assert result["scatter_mm"] < 6.8
    assert max(result["bad_poses"], key=result["bad_poses"].get) == "37"
    wrong = calibrate(tools, markers, "--mount", "wrist")
    assert wrong.code == 2
    assert "Use --mount fixed" in wrong.err


def test_a_real_wrist_camera(calibrate, shared_data):
    folder = shared_data / "vision/handeye/eth_wrist_camera"
    hand, camera = (np.loadtxt(next(folder.glob(name)), delimiter=",") for name in ("*hinge*", "*target*"))
    camera = camera[::40]
    hand = hand[np.abs(hand[:, 0] - camera[:, :1]).argmin(axis=1)]
    tools, cameras = (
        np.array([make_pose(row[1:4], Rotation.from_quat(row[4:]).as_rotvec()) for row in rows])
        for rows in (hand, camera)
    )
    result = calibrate(tools, np.linalg.inv(cameras), "--mount", "wrist").json
    assert result["translation"] == pytest.approx((-0.0011, -0.0136, 0.0031), abs=0.002)
    assert np.degrees(result["rotation"]) == pytest.approx((-80.5, 49.6, -48.9), abs=0.3)
    assert result["scatter_mm"] < 5


def test_a_wrist_camera_is_usable_only_once_the_pendants_tcp_is_known(calibrate, tmp_path):
    flanges, markers, truth = hand_eye_pairs(np.random.default_rng(0), "wrist")
    tools = flanges @ make_pose((0, 0, 0.146))
    unknown, known = (
        calibrate(tools, markers, "--mount", "wrist", *tcp).json for tcp in ((), ("--tcp", 0, 0, 0.146))
    )
    np.testing.assert_allclose(
        read_pose(tmp_path / known["out"]).base_from_camera(np.eye(4)), truth, atol=1e-6
    )
    with pytest.raises(InputError, match="--tcp"):
        read_pose(tmp_path / unknown["out"]).base_from_camera(np.eye(4))


@pytest.mark.parametrize(
    ("options", "scale", "cause"),
    [
        ({}, np.repeat([1000, 1, 1, 1], 3), "tool_x reaches .* metres"),
        ({}, np.repeat([1, 1, 1, 57.3], 3), "marker_rx reaches .* radians"),
        ({"count": 3}, 1, "too few"),
        ({"turn": 0.02}, 1, "too little"),
    ],
)
def test_bad_poses_write_nothing(calibrate, tmp_path, options, scale, cause):
    tools, markers, _ = hand_eye_pairs(np.random.default_rng(0), "fixed", **options)
    result = calibrate(tools, markers, "--mount", "fixed", scale=scale)
    assert result.code == 2
    assert re.search(f"poses.csv: .*{cause}", result.err)
    assert [path.name for path in tmp_path.iterdir()] == ["poses.csv"]


@pytest.mark.parametrize("mount", ["fixed", "wrist"])
def test_driving_the_arm_finds_the_stand_in_camera(cli, tmp_path, monkeypatch, mount):
    capture = SimulatedCamera.capture
    monkeypatch.setattr(SimulatedCamera, "capture", lambda camera: capture(replace(camera, has_depth=False)))
    result = cli("calibrate", "hand-eye", "--robot", "sim", "--mount", mount, "--poses", 8, "--json").json
    found, truth = read_pose(tmp_path / result["out"]), stand_in_pose(default_cell(), mount)
    assert (found.parent, result["poses"], result["bad_poses"]) == (truth.parent, 8, {})
    assert np.linalg.norm((found.matrix - truth.matrix)[:3, 3]) < 0.001
    assert turn_deg(found.matrix, truth.matrix) < 0.1
    again = cli("calibrate", "hand-eye", "camera-pose.poses.csv", "--mount", mount, "--json").json
    assert again["translation"] == result["translation"]


def test_a_board_that_would_sweep_an_obstacle_means_no_motion(cli, tmp_path):
    post = "[[obstacles]]\nmin = [-0.95, 0.15, 0.0]\nmax = [-0.9, 0.2, 0.45]\n"
    cell = write_cell(tmp_path / "cell.toml", more=post)
    result = cli("calibrate", "hand-eye", "--robot", "sim", "--cell", cell, "--mount", "fixed")
    assert result.code == 2
    assert "the board would come too close to obstacles[0]" in result.err
    assert list(tmp_path.iterdir()) == [cell]
