"""What the agents of a sim-and-real run start from: a network, and the attempts that it learned from."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import PyTree

from coarm.errors import InputError
from coarm.learn.pick.learner import QLearner
from coarm.learn.pick.rim_learner import learner_of
from coarm.learn.protocol import LearnerState
from coarm.runs.folder import Run
from coarm.runs.tensors import fill_tree, load_arrays, save_tree
from coarm.tasks.pick.view import View
from coarm.training.pick_settings import PickSettings

FILE = "start.safetensors"
_MOST_INHERITED = 1500  # rounds


class Start(NamedTuple):
    learner: QLearner
    weights: PyTree
    rounds: dict[str, np.ndarray]  # of a replay, by name. Rehearsing them keeps a network from forgetting

    def state(self, like: View, attempts: int) -> LearnerState:
        """With room for this many more attempts."""
        inherited = len(self.rounds.get("attempt.sealed", ()))
        state = self.learner.init(0, like, inherited + attempts)
        replay = state.private["replay"]
        inherited = min(inherited, len(replay.attempt.sealed) - 1)
        for place, rows in jax.tree.leaves_with_path(replay) if inherited else ():
            name = jax.tree_util.keystr(place, simple=True, separator=".")
            kept = self.rounds.get(name, np.empty((0, 0)))
            if len(kept) < inherited or kept.shape[2:] != rows.shape[2:] or kept.ndim != rows.ndim:
                raise InputError(f"{FILE}: does not fit the run's settings: see its {name}.")
            rows[:inherited] = kept[:inherited, np.arange(rows.shape[1]) % kept.shape[1]]
        weights = {name: jax.tree.map(np.array, self.weights) for name in state.weights}
        counts = {"attempts": np.int32(inherited), "inherited": np.int32(inherited)}
        return state._replace(weights=weights, private=state.private | counts)


def inherit(source: Run, run: Run) -> None:
    """Copy what is needed, so that the new run does not depend on the old one."""
    rounds: dict[str, np.ndarray] = {}
    if source.settings(PickSettings).learner.network == "rim":
        rounds = _replay_of(source.path)
    save_tree(
        run.path / FILE, {"weights": load_arrays(source.path / "policy.safetensors")[0], "rounds": rounds}, {}
    )


def read_start(run: Run, settings: PickSettings, cup_radius: float) -> Start:
    arrays = load_arrays(run.path / FILE)[0]
    learner = learner_of(settings.joined_learner().model_copy(update={"pretrained": False}), cup_radius)
    if learner.settings.network == "rim":
        assert settings.real is not None
        touches = max(learner.settings.touches, settings.real.partner_attempts - 1)
        learner = replace(learner, settings=learner.settings.model_copy(update={"touches": touches}))
    weights = fill_tree(learner.network.init(0), _under("weights.", arrays), run.path / FILE)
    return Start(learner, weights, _under("rounds.", arrays))


def _replay_of(folder: Path) -> dict[str, np.ndarray]:
    """The first agent's, if it is there: agents on Ray keep theirs to themselves."""
    if (folder / FILE).exists():
        return _under("rounds.", load_arrays(folder / FILE)[0])
    arrays = load_arrays(file)[0] if (file := folder / "checkpoint.safetensors").exists() else {}
    private = _under("learner.private.", arrays) or _under("0.learner.private.", arrays)
    count = min(int(private.get("attempts", 0)), _MOST_INHERITED)
    return {name: rows[:count] for name, rows in _under("replay.", private).items()}


def _under(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
