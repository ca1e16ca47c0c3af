from dataclasses import replace

import numpy as np
import pytest
from emulated import emulator, write_cell

from coarm.cell.loading import default_cell
from coarm.control.aim import Aim
from coarm.control.reacher import IkReacher
from coarm.physics.camera import VGA, RayCamera
from coarm.physics.camera_scene import stand_in_pose
from coarm.physics.suction import Suction
from coarm.robots.cameras.scenery import CameraScenery
from coarm.robots.cameras.simulated import SimulatedCamera
from coarm.vision.pose_file import pose_json
from coarm.vision.poses import make_pose
from coarm.workflows.run_marker import run_marker

PLACE = (-0.6, 0.3, 0.0)


@pytest.fixture
def sim(monkeypatch, tmp_path):
    """Runs the job on `sim`. `meddle(camera, frames so far)` comes before each frame but the reference."""
    worlds, attach = [], CameraScenery.attach
    monkeypatch.setattr(
        CameraScenery, "attach", lambda self, world: (worlds.append(world), attach(self, world))
    )

    def run(tool="none", place=None, meddle=lambda camera, count: None):
        frames, capture = [], SimulatedCamera.capture

        def watched(camera):
            camera.sensor = RayCamera(replace(VGA, fx=800, fy=800))
            instead = meddle(camera, frames) if frames else None
            frames.append(instead or capture(camera))
            return frames[-1]

        monkeypatch.setattr(SimulatedCamera, "capture", watched)
        cell = default_cell().changed(tool={"kind": tool})
        return run_marker(
            582, cell, lambda _: IkReacher(Aim()), "sim", 0.06, bool(place), place, out=tmp_path / "out"
        ), worlds[0]

    return run


@pytest.mark.parametrize("tool", ["epick", "2f-85"])
def test_the_marked_box_ends_at_the_place_and_the_arm_at_home(sim, tool):
    result, world = sim(tool, PLACE)
    assert (result.reached, result.hidden, result.placed) == (True, True, True)
    assert world.data.body("item_marked0").xpos == pytest.approx((-0.6, 0.3, 0.025), abs=0.002)
    assert world.joints == pytest.approx(world.cell.home, abs=1e-3)
    assert not world.gripping


def test_a_grip_that_fails_ends_at_home_with_the_gripper_off(sim, monkeypatch):
    monkeypatch.setattr(Suction, "update", lambda cup: None)
    result, world = sim("epick", PLACE)
    assert (result.reached, result.placed) == (False, False)
    assert "did not get hold" in result.stop_reason
    assert world.joints == pytest.approx(world.cell.home, abs=1e-3)
    assert not world.gripping


def test_a_dropped_box_is_never_called_placed(sim, monkeypatch):
    monkeypatch.setattr(Suction, "_bears_load", lambda cup, body: cup.data.xpos[body, 2] < 0.05)
    result, world = sim("epick", PLACE)
    assert (result.placed, result.stop_reason) == (False, "the box was dropped.")
    assert world.data.site("tcp").xpos[:2] == pytest.approx(result.position[:2], abs=0.002)


def take_the_marker_away(camera, frames):
    camera.sheets = camera.sheets[:8]


def freeze(camera, frames):
    return frames[0]


def bump(camera, frames):
    camera.pose = replace(camera.pose, matrix=stand_in_pose(default_cell()).matrix @ make_pose((0.004, 0, 0)))


def slide_the_marker_during_the_question(camera, frames):
    camera.sheets[-1].pose[1, 3] += 0.02 * (len(frames) == 4)


@pytest.mark.parametrize(
    ("meddle", "cause"),
    [
        (take_the_marker_away, "not in view"),
        (freeze, "frozen"),
        (bump, "camera has moved"),
        (slide_the_marker_during_the_question, "moved since it was seen"),
    ],
)
def test_doubt_means_no_motion(sim, meddle, cause):
    result, world = sim(meddle=meddle)
    assert result.fell_short
    assert cause in result.stop_reason
    assert not result.goals
    assert world.joints == pytest.approx(world.cell.home, abs=1e-4)


@pytest.mark.parametrize(
    ("shift", "hidden", "cause"), [(0.25, False, "still sees"), (5.0, None, "did not come back")]
)
def test_a_marker_that_the_arm_does_not_hide_is_a_failure_and_the_arm_goes_home(sim, shift, hidden, cause):
    def slide_once_the_arm_is_there(camera, frames):
        camera.sheets[-1].pose[1, 3] += shift * (len(frames) == 7)

    result, world = sim(meddle=slide_once_the_arm_is_there)
    assert (result.reached, result.hidden) == (False, hidden)
    assert cause in result.stop_reason
    assert world.joints == pytest.approx(world.cell.home, abs=1e-3)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--marker", 582, "--goal", -0.7, 0, 0.2), "not both"),
        (("--goal", -0.7, 0, 0.2, "--above", 0.1), "--above goes with --marker"),
        (("--marker", 582, "--grip"), "go together"),
        (("--marker", 582, "--grip", "--place", *PLACE), "needs a gripper"),
        (("--marker", 582, "--cell", "cell.toml", "--grip", "--place", -0.6, 0.3, -0.1), "--place must be"),
        (("--marker", 582, "--above", 60), "in metres"),
        (("--marker", 582, "--above", 0.03), "outside the workspace"),
        (("--marker", 5000), "no marker 5000"),
    ],
)
def test_bad_flags(cli, reach_run, tmp_path, flags, cause):
    write_cell(tmp_path / "cell.toml", tool="epick")
    result = cli("run", reach_run, "--robot", "sim", *flags)
    assert result.code == 2
    assert cause in result.err


def test_a_policy_reaches_a_marker_through_the_emulator(cli, reach_run, tmp_path):
    cell, truth = default_cell(), (-0.62, 0.21, 0.0)
    (tmp_path / "pose.json").write_text(pose_json(stand_in_pose(cell)))
    with emulator(write_cell(tmp_path / "cell.toml"), "--marker", 582, *truth) as robot:
        source = f"stand-in://{robot.host}:30200"
        assert cli("capture", "--camera", source).code == 0
        keys = f'[camera]\nsource = "{source}"\npose = "pose.json"\nreference = "capture/color.png"\n'
        flags = (
            "--robot",
            robot.address,
            "--cell",
            write_cell(robot.cell, more=keys),
            "--speed",
            1,
            "--yes",
            "--json",
        )
        missing = cli("run", reach_run, "--marker", 17, *flags)
        assert (missing.code, missing.json["trace"]) == (1, None)
        result = cli("run", reach_run, "--marker", 582, *flags).json
        assert (result["reached"], result["hidden"]) == (True, True), result
        assert robot.press()["joints"] == pytest.approx(cell.home, abs=1e-3)
    trace = np.genfromtxt(tmp_path / result["trace"], delimiter=",", names=True)
    arrived = trace[trace["episode"] == 1][-1]
    tool = cell.kinematics.tool_position(np.array([arrived[f"q{joint}"] for joint in range(1, 7)]))
    assert np.linalg.norm(tool - truth - (0, 0, 0.06)) < 0.003
