import gymnasium
import numpy as np
import pytest

import coarm


class Lopsided(gymnasium.Env):
    """One step, observed as a dict, with actions that are neither flat nor centred. The best is all 7."""

    observation_space = gymnasium.spaces.Dict({"light": gymnasium.spaces.Discrete(2)})
    action_space = gymnasium.spaces.Box(2, 10, (2, 1), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return {"light": 0}, {}

    def step(self, action):
        assert action in self.action_space
        print("environments may print")
        return {"light": 1}, -np.sum((action - 7) ** 2), True, False, {}


gymnasium.register("Lopsided-v0", Lopsided)


@pytest.mark.parametrize("algo", ["sac", "ddpg"])
def test_pendulum_swings_up(cli, algo):
    result = cli("train", "gym", "Pendulum-v1", "--algo", algo, "--steps", 10_000, "--out", "run", "--json")
    assert result.code == 0
    assert cli("eval", "run", "--episodes", 50, "--json").json["mean_return"] > -200


def test_any_bounded_continuous_environment_works(cli):
    assert cli("train", "gym", "Lopsided-v0", "--steps", 1500, "--json").json["mean_return"] > -0.2


@pytest.mark.parametrize(("env", "cause"), [("CartPole-v1", "continuous"), ("Pendulun-v1", "Pendulum")])
def test_other_environments_are_refused(cli, tmp_path, env, cause):
    result = cli("train", "gym", env)
    assert result.code == 2
    assert cause in result.err
    assert not (tmp_path / "runs").exists()


def test_a_settings_file_cannot_import_a_module(tmp_path):
    (tmp_path / "settings.toml").write_text('env = "this:Pendulum-v1"')
    with pytest.raises(coarm.InputError, match="imports a module"):
        coarm.train_gym(config=tmp_path / "settings.toml")
