"""Routes and following, as a user meets them. One short training serves all."""

import importlib.util
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from emulated import emulator, write_cell
from safetensors.numpy import load_file

import coarm
from coarm.physics.camera import VGA, RayCamera
from coarm.physics.camera_scene import stand_in_pose
from coarm.robots.cameras.simulated import SimulatedCamera
from coarm.vision.pose_file import pose_json
from coarm.workflows import run_follow

WALL = Path(__file__).parents[2] / "examples" / "cells" / "wall.toml"
LEFT, RIGHT = (-0.8, -0.3, 0.1), (-0.8, 0.3, 0.1)
needs_ompl = pytest.mark.skipif(not importlib.util.find_spec("ompl"), reason="needs the extra plan")


@pytest.fixture
def trained(trained_routes):
    return trained_routes


@pytest.fixture
def no_wall(tmp_path):
    (file := tmp_path / "bare.toml").write_text(WALL.read_text().split("[[obstacles]]")[0])
    return file


def commands(trace):
    rows = np.loadtxt(trace, delimiter=",", skiprows=1)
    return rows[:, 8:14], np.abs(np.diff(rows[:, 8:14], 3, axis=0)).max(axis=1) / 0.002**3


def test_training_learns_to_cross_the_wall_and_to_follow(trained):
    assert trained.success_rate >= 0.97 and trained.detours["episodes"] > 50
    assert (trained.collisions, trained.smooth_rate) == (0, 1)
    assert trained.guard_rate < 0.01 and trained.shake_mm["max"] < 0.1
    assert trained.following["error_mm"]["median"] < 3
    assert "Paths side by side" in (trained.run / "report.html").read_text()


@needs_ompl
def test_baselines_get_the_same_episodes(trained, cli):
    flags = ("--baseline", "rrt", "--baseline", "rrt-connect", "--baseline", "diff-ik")
    result = cli("eval", trained.run, "--fixed", "--episodes", 12, *flags, "--report", "r.html", "--json")
    own, others = result.json, result.json["baselines"]
    assert {each["detours"]["episodes"] for each in others.values()} == {own["detours"]["episodes"]} != {0}
    assert own["success_rate_of_solved"] == others["rrt-connect"]["success_rate"] == 1
    assert others["diff-ik"]["gave_up"] > 0 and others["diff-ik"]["success_rate"] > 0
    assert others["rrt"]["path_ratio"]["mean"] > others["rrt-connect"]["path_ratio"]["mean"] > 1
    assert not any(each["collisions"] for each in others.values())
    assert "rrt-connect" in Path("r.html").read_text()


def test_the_standard_policy_has_baselines_too(reach_run):
    result = coarm.eval(reach_run, episodes=5, baseline="diff-ik")
    assert result.success_rate == result.baselines["diff-ik"].success_rate == 1


def test_the_reported_figures_agree_with_the_trace(trained, cli):
    Path("goals.csv").write_text(
        "Turn_deg;X;Y;Z;dx;dy;dz\n30;-0,8;-0,3;0,1;0;0;-1\n-60;-0,8;0,3;0,1;0;0,5;-1\n"
    )
    result = cli("eval", trained.run, "--goals", "goals.csv", "--trace", "t.csv", "--json").json
    rows = np.loadtxt("t.csv", delimiter=",", skiprows=1)
    first, second = (rows[rows[:, 0] == episode] for episode in (0, 1))
    poses = coarm.load_cell(WALL).kinematics.tool_pose(second[:, 2:8])
    assert second[0, 8:14] == pytest.approx(first[-1, 8:14], abs=1e-4)
    assert poses[-1, :3, 3] == pytest.approx(RIGHT, abs=1e-3)
    assert poses[-1, :3, 2] == pytest.approx(np.array([0, 1, -2]) / 5**0.5, abs=0.01)
    assert poses[np.abs(poses[:, 1, 3]).argmin(), 2, 3] > 0.35
    peak = max(np.abs(np.diff(each[:, 8:14], 3, axis=0)).max() for each in (first, second)) / 0.002**3
    assert result["peak_jerk"]["max"] == pytest.approx(peak, rel=0.02)
    assert (result["success_rate"], result["detours"]["episodes"]) == (1, 1)


def test_a_moving_goal_is_followed_closer_than_by_the_tuned_baseline(trained, no_wall):
    result = coarm.eval(trained.run, cell=no_wall, episodes=20, baseline=["diff-ik"])
    assert result.rms_error_mm < min(3, result.baselines["diff-ik"].rms_error_mm)
    assert coarm.eval(trained.run, cell=no_wall, episodes=10, goal_speed=0).shake_mm["max"] < 0.1


def test_goal_follows_goal_without_a_return_home(trained, cli):
    result = cli(
        "run", trained.run, "--robot", "sim", "--goal", *LEFT, "--goal", *RIGHT, "--turn-deg", 45, "--json"
    )
    assert (result.code, result.json["reached"]) == (0, True)
    rows = np.loadtxt(result.json["trace"], delimiter=",", skiprows=1)
    assert rows[:, 0].max() == 2
    pose = coarm.load_cell(WALL).kinematics.tool_pose(rows[-1, 2:8])
    assert pose[:3, 0] == pytest.approx([0.5**0.5, 0.5**0.5, 0], abs=0.01)


def test_it_crosses_the_wall_through_the_real_client(trained, tmp_path):
    with emulator(WALL) as robot:
        result = coarm.run(
            trained.run, robot=robot.address, goal=[LEFT, RIGHT], speed=1, yes=True, out=tmp_path / "o"
        )
    assert result.reached, result.stop_reason


def test_a_changed_cell_is_named_and_obeyed_and_a_policy_with_no_way_exits_1(trained, cli):
    bare = WALL.read_text().split("[[obstacles]]")[0]
    Path("high.toml").write_text(f"{bare}[[obstacles]]\nmin = [-1.5, 0.1, 0]\nmax = [-0.35, 0.11, 2]\n")
    result = cli(
        "run", trained.run, "--robot", "sim", "--cell", "high.toml", "--goal", -0.45, 0.5, 0.1, "--json"
    )
    assert (result.code, result.json["reached"], result.json["trace"]) == (1, False, None)
    assert "no clear way" in result.json["stop_reason"] and "nothing has moved" in result.json["stop_reason"]
    assert "obstacles[0], from (-1.5, 0.1, 0) to (-0.35, 0.11, 2), is new" in result.err


def test_a_run_that_was_killed_before_its_predictor_is_finished_by_a_resume(trained, cli, monkeypatch):
    monkeypatch.setattr("coarm.workflows.train_routes.EPISODES", 4)
    shutil.copytree(trained.run, "cut")
    Path("cut/predictor.safetensors").unlink()
    assert "--resume" in cli("eval", "cut").err
    coarm.train_reach(resume="cut", brief=True)
    again, first = (load_file(Path(run, "predictor.safetensors")) for run in ("cut", trained.run))
    np.testing.assert_equal(again, first)


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("run ROUTES --robot sim --goal -0.8 0 0.1", "inside obstacles[0]"),
        ("run ROUTES --robot sim --goal -0.8 0.03 0.1", "would touch obstacles[0]"),
        ("run ROUTES --robot sim --goal -0.8 0.3 0.1 --direction 1 0 0", "within 45 degrees"),
        ("run ROUTES --robot sim --goal -0.8 0.3 0.1 --turn-deg nan", "finite"),
        ("run ROUTES --robot sim --goal -0.8 0.3 0.1 --follow", "--marker"),
        ("run ROUTES --robot sim --goal -0.8 0.3 0.1 --twin", "--twin"),
        ("run STANDARD --robot sim --goal -0.8 0.3 0.1 --turn-deg 10", "--anywhere"),
        ("run STANDARD --robot sim --marker 5 --follow", "--moving"),
        ("eval STANDARD --goal-speed 0.1", "--moving"),
        ("eval ROUTES --baseline rrt", "--fixed"),
        ("eval ROUTES --goal-speed 3", "--goal-speed"),
        ("train reach --anywhere --algo sac", "apg"),
        ("train reach --moving --near-home", "--near-home"),
        ("train reach --anywhere --from STANDARD", "cannot change its kind"),
    ],
)
def test_bad_input_is_refused_with_the_cause(trained, reach_run, cli, words, reason):
    result = cli(*({"ROUTES": trained.run, "STANDARD": reach_run}.get(word, word) for word in words.split()))
    assert result.code == 2 and reason in result.err
    assert not Path("runs").exists()


@pytest.fixture
def follow(trained, no_wall, monkeypatch, tmp_path):
    """Follows on `sim`. `meddle(camera, seconds)` comes before each frame, and may give one in its place."""

    def run(meddle=lambda camera, seconds: None, **options):
        capture = SimulatedCamera.capture

        def watched(camera):
            camera.sensor = RayCamera(replace(VGA, fx=560, fy=560))
            return meddle(camera, camera.data.time) or capture(camera)

        monkeypatch.setattr(SimulatedCamera, "capture", watched)
        return coarm.run(
            trained.run, robot="sim", cell=no_wall, marker=582, follow=True, out=tmp_path / "o", **options
        )

    return run


def test_the_tool_keeps_above_a_marker_on_a_conveyor_until_it_leaves(follow):
    result = follow()
    assert result.reached and result.seconds_followed > 3, result
    rows = np.loadtxt(result.trace, delimiter=",", skiprows=1)
    tool = coarm.load_cell(WALL).kinematics.tool_position(rows[:, 2:8])
    late = (tool[:, 1] > 0.3) & (tool[:, 1] < 0.45)
    assert tool[late][:, [0, 2]] == pytest.approx(
        np.tile([-0.8625, run_follow.ABOVE], (late.sum(), 1)), abs=0.005
    )
    assert np.polyfit(rows[late, 1], tool[late, 1], 1)[0] == pytest.approx(0.25, abs=0.01)
    assert commands(result.trace)[1].max() < 100


@pytest.mark.parametrize("fault", ["vanished", "jumped", "frozen"])
def test_a_marker_that_cannot_be_trusted_brings_a_smooth_stop(follow, fault):
    frames = []

    def meddle(camera, seconds):
        if seconds > 1.2 and fault == "frozen":
            frames.append(
                camera.sensor.render(camera.model, camera.data, camera.pose.matrix, sheets=camera.sheets)
            )
            return frames[0]
        if seconds > 1.2:
            camera.sheets[-1].pose[0, 3] = {"vanished": 5, "jumped": -0.95}[fault]

    result = follow(meddle)
    assert result.fell_short and fault.replace("frozen", "vanished") in result.stop_reason
    targets, jerk = commands(result.trace)
    assert np.abs(np.diff(targets, axis=0)).max() / 0.002 > 0.3
    assert jerk.max() < 100 and np.ptp(targets[-20:], axis=0).max() < 1e-6


def test_it_follows_a_conveyor_through_the_real_client_and_the_emulators_camera(trained, cli, tmp_path):
    (tmp_path / "pose.json").write_text(pose_json(stand_in_pose(coarm.default_cell())))
    flags = ("--marker", 582, -0.85, -0.3, 0, "--conveyor", 0.1)
    with emulator(write_cell(tmp_path / "cell.toml"), *flags) as robot:
        source = f"stand-in://{robot.host}:30200"
        assert cli("capture", "--camera", source).code == 0
        keys = f'[camera]\nsource = "{source}"\npose = "pose.json"\nreference = "capture/color.png"\n'
        cell = write_cell(robot.cell, more=keys)
        result = coarm.run(
            trained.run, robot=robot.address, cell=cell, marker=582, follow=True, seconds=6, speed=1, yes=True
        )
    assert result.stop_reason is None, result
    # Loosely, since this camera's few frames come when the computer gets round to them.
    joints = np.loadtxt(result.trace, delimiter=",", skiprows=1)[-1, 2:8]
    tool = coarm.default_cell().kinematics.tool_position(joints)
    assert result.position[1] > -0.1 and np.linalg.norm(tool - result.position - (0, 0, 0.25)) < 0.12
