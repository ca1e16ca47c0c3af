import subprocess
import sys

import gymnasium
import jax
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from coarm import InputError, Run
from coarm.arm.spline import DECISION_PERIOD, sample
from coarm.cell.loading import default_cell
from coarm.cell.reachability import is_clear, joints_at
from coarm.compiling import jit, new_key
from coarm.tasks.reach import servo
from coarm.tasks.reach.episodes import draw_goals, draw_starts
from coarm.tasks.reach.task import ReachTask


@pytest.mark.parametrize(("delay", "lag"), [(0, 0.005), (0.037, 0.03), (0.2, 0.1)])
def test_the_servo_model_matches_a_finely_stepped_one(delay, lag):
    knots = np.cumsum(np.random.default_rng(0).uniform(0, 0.05, (30, 6)), axis=0)
    knots = np.concatenate([np.tile(knots[0], (servo.KNOTS, 1)), knots])
    pull, joints, fine = servo.response(np.array([delay]), np.array([lag]))[0], knots[0], knots[0]
    for end in range(servo.KNOTS, len(knots)):
        joints = servo.follow(joints, knots[end - servo.KNOTS + 1 : end + 1], pull)
        for target in sample(knots, (end - 3 + np.arange(0.5, 500) / 500) * DECISION_PERIOD - delay):
            fine = target + (fine - target) * np.exp(-1e-4 / lag)
        assert joints == pytest.approx(fine, abs=4e-4)


def test_starts_and_goals_follow_the_standard_task():
    box = {"min": [-0.8, -0.05, 0], "max": [-0.6, 0.05, 0.2]}
    cell, random = default_cell().changed(obstacles=[box]), np.random.default_rng(0)
    starts, goals = draw_starts(cell, random, 2000), draw_goals(cell, random, 2000)
    assert np.abs(starts - cell.home).max(axis=0) == pytest.approx(0.3, abs=0.005)
    assert is_clear(cell, starts).all()
    assert is_clear(cell, joints_at(cell, goals)).all()
    even = draw_goals(default_cell(), random, 20_000)
    assert np.histogram(even[:, 1], 5, (-0.5, 0.5))[0] == pytest.approx(4000, rel=0.06)


def test_a_workspace_full_of_obstacle_is_refused():
    cell = default_cell().changed(obstacles=[{"min": [-1, -0.5, 0], "max": [-0.45, 0.5, 0.5]}])
    with pytest.raises(InputError, match="nowhere to go"):
        draw_goals(cell, np.random.default_rng(0), 10)


def test_success_needs_position_tilt_and_no_contact():
    cell = default_cell()
    task = ReachTask(cell)
    goal = np.array([-0.7, 0.1, 0.2])
    there = task.reset(new_key(0))._replace(joints=joints_at(cell, goal), goal=goal)
    judge = jit(task.judge)
    assert judge(there).at_goal
    assert not judge(there).failed
    assert not judge(there._replace(goal=goal + np.array([0, 0.0011, 0]))).at_goal
    tilted = there.joints + np.radians([0, 0, 0, 0.6, 0, 0])
    assert not judge(there._replace(joints=tilted, goal=cell.kinematics.tool_position(tilted))).at_goal
    assert judge(there._replace(joints=joints_at(cell, goal * [1, 1, 0]))).failed


def test_the_environment_passes_gymnasiums_checker():
    env = gymnasium.make("coarm/Reach-v0", arm="ur5e", tolerance=0.01, tilt_deg=3)
    check_env(env.unwrapped)
    env.reset(seed=0)
    steps = [env.step(np.zeros(6, np.float32)) for _ in range(100)]
    assert [step[3] for step in steps] == [False] * 99 + [True]
    assert "is_success" not in steps[-2][4]
    assert steps[-1][4]["is_success"] is False
    env.reset()
    with pytest.raises(InputError, match="finite"):
        env.step(np.full(6, np.nan, np.float32))


def test_a_trained_policy_succeeds_in_the_vector_form_which_then_resets(reach_run):
    policy, envs = jax.jit(Run.open(reach_run).policy().__call__), gymnasium.make_vec("coarm/Reach-v0", 50)
    assert type(envs).__name__ == "ReachVectorEnv"
    observations, _ = envs.reset(seed=1)
    for _ in range(100):
        observations, _, _, truncated, info = envs.step(policy(observations))
    assert truncated.all()
    assert info["is_success"].mean() > 0.9
    fresh, rewards, _, truncated, _ = envs.step(policy(observations))
    assert not truncated.any()
    assert not rewards.any()
    assert np.abs(fresh[:, :6]).max() < 0.301 < np.abs(observations[:, :6]).max()


def test_the_arm_the_task_and_the_learners_import_without_mujoco():
    code = "import sys, coarm.tasks.reach.environment, coarm.learn.sac, coarm.learn.apg"
    code += "; sys.exit('mujoco' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
