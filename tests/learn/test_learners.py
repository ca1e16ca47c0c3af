import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from scipy import stats

import coarm
from coarm import DDPG, SAC
from coarm.compiling import jit, new_key
from coarm.learn import replay
from coarm.learn.off_policy import value
from coarm.learn.optimiser import adam_step, muon_step, new_moments, new_muon_moments
from coarm.learn.protocol import Spaces, Steps
from coarm.learn.sac import draw


def test_adam_matches_optax():
    weights = theirs = {"w": np.arange(3, dtype=np.float32)}
    moments, reference = new_moments(weights), optax.adam(0.1)
    state = reference.init(theirs)
    for count in range(4):
        gradient = {"w": np.float32([1, -2, count])}
        weights, moments = adam_step(weights, gradient, moments, jnp.int32(count), 0.1)
        change, state = reference.update(gradient, state)
        theirs = optax.apply_updates(theirs, change)
    assert np.asarray(weights["w"]) == pytest.approx(np.asarray(theirs["w"]), abs=1e-6)


def test_muon_moves_a_matrix_along_its_singular_vectors_and_the_rest_by_adam():
    weights = {"matrix": np.zeros((4, 3), np.float32), "bias": np.zeros(3, np.float32)}
    gradient = {
        "matrix": np.random.default_rng(0).normal(size=(4, 3)).astype(np.float32),
        "bias": np.float32([1, -2, 3]),
    }
    moved, moments = muon_step(weights, gradient, new_muon_moments(weights), jnp.int32(0), 0.1)
    left, _, right = np.linalg.svd(gradient["matrix"], full_matrices=False)
    assert left.T @ np.asarray(moved["matrix"]) @ right.T == pytest.approx(-0.2 * np.eye(3), abs=0.07)
    assert np.asarray(moved["bias"]) == pytest.approx([-0.1, 0.1, -0.1], abs=1e-5)
    assert moments.square["matrix"].size == 0


def numbered(first, count):
    n = np.arange(first, first + count, dtype=np.float32)
    return Steps(np.stack([n, n + 0.1], 1), n[:, None] + 0.2, n + 0.3, np.stack([n + 0.4, n + 0.5], 1), n % 2)


def test_replay_gives_back_whole_steps_and_forgets_the_oldest():
    memory = jax.device_put(replay.new_replay(5, Spaces(2, 1, 1)))
    for first, kept in ((1, {1, 2, 3}), (4, {2, 3, 4, 5, 6})):
        memory = replay.add(memory, numbered(first, 3))
        drawn = replay.sample(memory, new_key(0), (200,), numbered(0, 1))
        numbers = np.asarray(drawn.observation[:, 0]).astype(int)
        assert set(numbers) == kept
        for got, expected in zip(drawn, numbered(0, 7), strict=True):
            assert (got == expected[numbers]).all()


def test_sacs_density_is_that_of_a_squashed_gaussian():
    actor = SAC().init(0, Spaces(3, 2, 1)).weights["actor"]
    observations, noise = np.random.default_rng(0).normal(size=(2, 20, 3))
    action, log_chance = draw(actor, observations, noise[:, :2])
    mean, log_spread = np.split(np.asarray(actor.network(observations)), 2, axis=1)
    expected = stats.norm.logpdf(np.arctanh(action), mean, np.exp(log_spread)) - np.log(1 - action**2)
    assert np.asarray(log_chance) == pytest.approx(expected.sum(axis=1), abs=1e-3)


@pytest.mark.parametrize("kind", [SAC, DDPG])
@pytest.mark.parametrize(("terminated", "worth"), [(1, 1.0), (0, 2.0)])
def test_they_find_the_best_action_and_its_known_value(kind, terminated, worth):
    """The reward peaks at 1 where the action is half the observation. With discount 1/2, for ever is 2."""
    extra = {"temperature": 0.01, "entropy": -3} if kind is SAC else {"noise": 0.5}
    learner = kind(
        discount=0.5, target_rate=0.1, learning_rate=5e-3, final_rate=0.05, hidden=(32, 32), **extra
    )

    def play(state, key):
        seen, later = jax.random.uniform(key, (2, 16, 1), minval=-1)
        action = learner.act(state, seen, jax.random.fold_in(key, 1))
        steps = Steps(seen, action, 1 - abs(action - seen / 2)[:, 0], later, jnp.full(16, float(terminated)))
        return learner.update(state, steps, jax.random.fold_in(key, 2)), None

    start = learner.init(0, Spaces(1, 1, 1200))
    state, _ = jit(lambda state: jax.lax.scan(play, state, jax.random.split(new_key(0), 1200)))(start)
    seen = np.linspace(-0.8, 0.8, 9)[:, None]
    critic = state.weights["critic"][0] if kind is SAC else state.weights["critic"]
    assert np.asarray(learner.policy(state.weights)(seen)) == pytest.approx(seen / 2, abs=0.08)
    assert np.asarray(value(critic, seen, seen / 2)) == pytest.approx(worth, abs=0.08)


def test_settings_that_cannot_fit_in_memory_are_refused(tmp_path):
    huge = coarm.SAC(hidden=(4096,) * 8, capacity=10_000_000)
    with pytest.raises(coarm.InputError, match="GB of memory"):
        coarm.train_gym("Pendulum-v1", learner=huge, agents=1024, out=tmp_path / "run")
