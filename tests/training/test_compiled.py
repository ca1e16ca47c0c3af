import jax
import jax.numpy as jnp
import numpy as np
import pytest
from toys import Imitator, Slide

import coarm
from coarm.compiling import new_key
from coarm.training import hindsight
from coarm.training.rollout import Moves, trial
from coarm.training.rounds import new_surroundings


@pytest.mark.parametrize(("algo", "steps"), [("apg", 48_000), ("sac", 9600), ("ddpg", 9600)])
def test_each_learner_solves_a_users_own_task(tmp_path, algo, steps):
    assert coarm.train_task(Slide(), algo=algo, steps=steps, out=tmp_path / "run").model_success_rate > 0.95


def test_a_users_own_learner_trains_and_its_policy_loads_again(tmp_path):
    result = coarm.train_task(Slide(), learner=Imitator(), steps=6400, out=tmp_path / "run")
    assert result.model_success_rate == 1
    run = coarm.Run.open(result.run)
    with pytest.raises(coarm.InputError, match="your own learner"):
        run.policy()
    assert float(run.policy(like=Imitator().policy({"gain": 0.0}))(0.1)) == pytest.approx(0.4)


def test_a_seed_repeats_a_run_exactly_and_another_does_not(tmp_path):
    runs = [
        coarm.train_task(Slide(), steps=6400, seed=seed, out=tmp_path / str(n)).run
        for n, seed in enumerate((3, 3, 4))
    ]
    first, same, other = ((run / "policy.safetensors").read_bytes() for run in runs)
    assert first == same != other


def test_nan_stops_training_and_leaves_no_policy(tmp_path):
    class Broken(Slide):
        def rewards(self, state, action):
            return {"root": jnp.sqrt(state[0, 0])}

    with pytest.raises(coarm.CoarmError, match="turned to NaN"):
        coarm.train_task(Broken(), out=tmp_path / "run")
    with pytest.raises(coarm.InputError, match="did not finish"):
        coarm.Run.open(tmp_path / "run").policy()


def test_hindsight_aims_moves_of_this_episode_at_where_the_arm_is_now():
    recent = new_surroundings(Slide(), 2, 1, with_hindsight=True).recent
    for step in range(20):
        before = jnp.full((2, 2, 2), float(step))
        recent = hindsight.remember(
            recent, Moves(before, before[:, 0], before + 1), jnp.array([step == 0, step == 17])
        )
    moves = hindsight.relabelled(Slide(), recent, new_key(0), copies=200)
    assert (moves.before[:, 1] == 20).all()
    assert (moves.after[:, 1] == 20).all()
    assert (moves.after[:, 0] == moves.action + 1).all()
    assert set(moves.action[:200, 0].tolist()) == set(range(4, 20))
    assert set(moves.action[200:, 0].tolist()) == {17, 18, 19}


def test_an_episode_that_terminates_is_judged_where_it_ended():
    class Ends(Slide):
        hold_steps = 1

        def reset(self, key):
            return jnp.array([[0.0, 0], [0.6, 0.6]])

        def judge(self, state):
            verdict = super().judge(state)
            return verdict._replace(terminated=verdict.at_goal)

    result = trial(Ends(), jnp.ones_like, new_key(0), 2)
    assert result["success"].all()
    assert np.asarray(result["return"]) == pytest.approx(-0.6 * np.sqrt(2), abs=0.01)


def test_frozen_layers_come_from_the_earlier_run_and_stay(tmp_path):
    earlier = coarm.train_task(Slide(), algo="ddpg", steps=1600, out=tmp_path / "first").run
    frozen = coarm.DDPG(frozen={"actor": 2, "critic": 1})
    later = coarm.train_task(Slide(), learner=frozen, from_=earlier, steps=1600, out=tmp_path / "later").run
    old, new = (jax.tree.leaves(coarm.Run.open(run).policy()) for run in (earlier, later))
    assert [(a == b).all() for a, b in zip(old, new, strict=True)] == [True] * 4 + [False] * 2
    with pytest.raises(coarm.InputError, match="--from"):
        coarm.train_task(Slide(), learner=frozen, out=tmp_path / "none")
