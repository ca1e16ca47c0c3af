import tomllib

import jax
import numpy as np
import pytest

import coarm
from coarm.arm.inverse import inverse, tool_down
from coarm.cell.reachability import is_clear
from coarm.control.thesis_loops import Paths
from coarm.control.thesis_scores import score
from coarm.learn.protocol import Spaces, Steps
from coarm.tasks.protocol import weighted
from coarm.training.reach_presets import PresetSettings

BENT = np.radians([0, -90, 90, -90, -90, 0])
SMALL = (
    "episodes = 20\ncheck_episodes = 32\n[learner]\nhidden = [32, 32, 32]\nbatch = 32\nlearn_after = 300\n"
)


def task_of(**stated):
    settings = PresetSettings(**stated)
    cell = settings.default_cell(None)
    return settings.build_task(
        cell, weighted(settings.terms, settings.rewards, {}), settings.randomised
    ), cell


def reward_at(task, joints, goal):
    state = task.arrived(task.started(np.array(goal)), task.pose(jax.numpy.array(joints), 0))
    return float(sum(task.rewards(state, None).values()))


def test_tikkas_safe_ranges_hold_the_whole_line():
    task, cell = task_of(preset="safe")
    joints = inverse(cell.kinematics, tool_down(cell.kinematics, task.goals[:50], BENT), BENT)
    assert is_clear(cell, joints).all()
    assert reward_at(task, joints[0], task.goals[0]) == pytest.approx(1, abs=1e-3)
    turned = np.degrees(joints) - [0, -90, 0, -90, 0, 0]
    assert ((turned[:, 1] > 0) & (turned[:, 1] < 45) & (abs(turned[:, 4] + 90) < 5)).all()


@pytest.mark.parametrize(
    ("preset", "algo", "expected"),
    [
        ("sparse", "ddpg", lambda distance: -0.02),
        ("dense", "sac", lambda distance: -distance),
        ("augmented", "ddpg", lambda distance: -distance - 0.05 * np.pi / 2),
        ("safe", "sac", lambda distance: -distance - 0.4 * np.pi / 2 - 0.2),
    ],
)
def test_rewards_of_the_upright_arm_are_the_thesiss(preset, algo, expected):
    task, cell = task_of(preset=preset, algo=algo)
    goal = [-0.85, 0.0, 0.06]
    distance = np.linalg.norm(cell.kinematics.tool_position(cell.home) - goal)
    assert distance == pytest.approx(1.7, abs=0.05)
    assert reward_at(task, cell.home, goal) == pytest.approx(expected(distance), abs=1e-4)


def test_the_table_stops_the_arm_and_costs_the_collision():
    task, _ = task_of(preset="safe", algo="sac")
    state, step = task.started(task.goals[0]), jax.jit(lambda state: task.step(state, np.eye(6)[1]))
    assert step(state).speed[1] == pytest.approx(2.09, abs=1e-3)
    for _ in range(30):
        state = step(state)
    assert state.blocked and state.pose.cell_gap > 0 and task.rewards(state, None)["collision"] == -5


def test_every_randomised_arm_starts_clear_and_has_its_own_size():
    task, _ = task_of(preset="safe", randomised=True)
    poses = jax.jit(jax.vmap(lambda variant: task.pose(jax.numpy.array(task.home), variant)))(np.arange(500))
    assert poses.self_gap.min() > 0 and poses.cell_gap.min() > 0.04 and poses.tool[:, 2].std() > 0.02


def test_observations_have_the_theses_sizes():
    for preset, size in (("dense", 15), ("smooth", 17), ("consensus", 16)):
        task, _ = task_of(preset=preset)
        assert jax.eval_shape(lambda task=task: task.observe(task.started(task.goals[0]))).shape == (size,)


def test_a_success_is_thirty_steps_in_a_row():
    tool = np.zeros((2, 81, 3))
    tool[:, :10, 0] = np.linspace(1, 0.1, 10)
    tool[1, 39::29, 0] = 0.06
    commanded = np.zeros((2, 81, 6))
    commanded[:, 60:] = 0.1  # a jump, after the first episode has ended
    paths = Paths(np.zeros((2, 3)), commanded, tool, tool, np.zeros((2, 81), bool))
    scores = score(paths, *task_of(preset="dense"))
    assert scores.peak_jerk == pytest.approx([0, 0.2 / 0.05**3]) and scores.severe.tolist() == [False, True]
    assert scores.succeeded.tolist() == [True, False] and scores.end.tolist() == [39, 80]
    assert scores.path_error[0] == pytest.approx(0)


def test_ddpg_waits_for_its_replay_and_then_takes_a_plain_gradient_step():
    learner = coarm.DDPG(optimiser="sgd", learn_after=2, batch=1, capacity=2, learning_rate=0.1, hidden=(4,))
    first = learner.init(0, Spaces(2, 1, 10))
    steps = Steps(*(np.ones(shape, np.float32) for shape in ((1, 2), (1, 1), 1, (1, 2), 1)))
    update = jax.jit(learner.update)
    waited = update(first, steps, jax.random.key(0))
    assert jax.tree.all(jax.tree.map(np.array_equal, first.weights, waited.weights))
    slope = jax.jit(jax.grad(learner.loss))(first.weights, first.weights, steps, None)
    expected = jax.tree.map(lambda weight, part: weight - 0.1 * part, first.weights, slope)
    assert jax.tree.all(jax.tree.map(np.allclose, expected, update(waited, steps, jax.random.key(0)).weights))


@pytest.mark.parametrize("words", [("smooth",), ("consensus", "--setting", "pretraining")])
def test_an_actor_of_the_presets_own_width_goes_on_changing(cli, tmp_path, words):
    """A saturated one plays every check alike."""
    short = "steps = 300\ncheck_every = 100\ncheck_episodes = 2\nepisodes = 1\n[learner]\nlearn_after = 100\n"
    (tmp_path / "short.toml").write_text(short)
    cli("train", "reach", "--preset", *words, "--config", "short.toml", "--out", "run")
    returns = np.genfromtxt(tmp_path / "run/metrics.csv", delimiter=",", names=True)["mean_return"]
    assert abs(returns[-1] - returns[-2]) > 1e-4


def test_smooth_learns_is_measured_and_never_moves_a_robot(cli, tmp_path):
    (tmp_path / "small.toml").write_text(SMALL)
    words = ("train", "reach", "--preset", "smooth", "--config", "small.toml", "--steps", 12_000)
    trained = cli(*words, "--out", "run", "--json")
    assert trained.code == 0 and trained.json["success_rate"] >= 0.6
    assert tomllib.loads((tmp_path / "run/settings.toml").read_text())["hindsight"] == 0
    assert cli("eval", "run", "--loop", "closed", "--episodes", 20, "--json").json["success_rate"] >= 0.6
    assert cli("eval", "run", "--loop", "inverse", "--episodes", 20, "--json").json["success_rate"] == 1
    again = cli("train", "reach", "--resume", "run", "--json")
    assert again.json["error_mm"] == trained.json["error_mm"]
    refused = cli("run", "run", "--robot", "sim", "--goal", -0.5, 0, 0.2, "--yes")
    assert refused.code == 2 and "without the limiter" in refused.err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("--preset", "smooth", "--algo", "sac"), "no settings for algo"),
        (("--preset", "safe", "--setting", "second"), "no setting 'second'"),
        (("--setting", "second"), "Give --preset too"),
        (("--preset", "dense", "--tolerance", 0.01), "tolerance is not a key"),
        (("--preset", "consensus", "--agents", 12, "--graph", "complete"), "unstable"),
    ],
)
def test_what_a_preset_lacks_is_refused(cli, tmp_path, words, message):
    refused = cli("train", "reach", *words)
    assert refused.code == 2 and message in refused.err and not list(tmp_path.iterdir())
