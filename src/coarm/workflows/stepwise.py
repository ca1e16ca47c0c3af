"""Training with the learners that go step by step: apg, SAC, DDPG, or a user's own."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from coarm.cell.cell import Cell
from coarm.errors import InputError
from coarm.learn.protocol import Learner, LearnerState, ModelLearner, Spaces
from coarm.learn.settings import LearnerSettings
from coarm.runs.folder import Run
from coarm.runs.tensors import fill_tree, load_arrays, save_tree
from coarm.training.reach_presets import PresetSettings
from coarm.training.rounds import horizon
from coarm.training.session import Schedule
from coarm.training.settings import LEARNERS, StepSettings
from coarm.workflows.train_options import TrainOptions
from coarm.workflows.training import Training

Settings = TypeVar("Settings", bound=StepSettings)

_START = "start.safetensors"
_SEEDS_APART = 1_000_003


class Stepwise(Training[Settings]):
    def __init__(
        self,
        kind: str,
        shape: type[Settings],
        options: TrainOptions,
        flags: dict[str, Any],
        learner: Learner | ModelLearner | None,
        from_: Path | None,
        own_code: Sequence[str] = (),
    ) -> None:
        if learner is not None and flags["algo"] is not None:
            raise InputError("give algo or learner, not both.")
        if name := next((name for name, built_in in LEARNERS.items() if type(learner) is built_in), None):
            # One of ours is only settings, which the run folder can keep.
            flags = flags | {"algo": name, "learner": learner.model_dump(exclude_unset=True)}  # type: ignore[union-attr]
            learner = None
        elif learner is not None:
            usual = None if shape is PresetSettings else "sac"
            flags = flags | {"algo": "apg" if isinstance(learner, ModelLearner) else usual}
            own_code = [*own_code, "learner"]
        super().__init__(kind, shape, options, flags, own_code)
        self.learner: Any = learner or self.settings.build_learner()

        self._start: Path | None = None
        if from_ is not None:
            self.take_start(from_)
        if self.resumed:
            if from_ is not None:
                raise InputError("--resume goes on from the run's own checkpoint. Leave out --from.")
            self._start = start if (start := self.resumed.path / _START).exists() else None

        per_round = self.settings.arms_per_agent * horizon(self.learner)
        self.schedule = Schedule(
            rounds=math.ceil(self.settings.steps / per_round),
            check_every=math.ceil(self.settings.check_every / per_round),
            until=self.settings.until,
            score="mean_return" if kind == "gym" else "success_rate",
        )

    @property
    def lacks_frozen_layers(self) -> bool:
        frozen = isinstance(self.learner, LearnerSettings) and any(self.learner.frozen.values())
        return frozen and not self._start

    def take_start(self, run: Path) -> None:
        self._start = Run.open(run).path / "weights.safetensors"

    def prepare(self, observation_size: int, action_size: int) -> None:
        self._spaces = Spaces(observation_size, action_size, self.schedule.rounds)
        self._require_room()
        self.state = self.first_state(0)
        ours = isinstance(self.learner, LearnerSettings)
        self.connect(self.state, self.learner.trained(self.state.weights) if ours else None)

    def first_state(self, agent: int) -> LearnerState:
        """Agents all take agent 0's, unless the settings say `start_apart`."""
        state = self.learner.init((self.settings.seed + agent * _SEEDS_APART) % 2**31, self._spaces)
        ours = isinstance(self.learner, LearnerSettings)
        if self._start:
            earlier = fill_tree(state.weights, load_arrays(self._start)[0], self._start)
            return self.learner.started(state, earlier) if ours else state._replace(weights=earlier)
        if self.lacks_frozen_layers:
            raise InputError(
                "learner.frozen keeps layers as an earlier run left them. Name that run with --from."
            )
        return state

    def _require_room(self) -> None:
        if not (isinstance(self.learner, LearnerSettings) and hasattr(os, "sysconf")):
            return
        needed = 4 * self.learner.numbers_held(self._spaces) * (1 if self.settings.on_ray else self.agents)
        if needed > (memory := os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")):
            raise InputError(
                f"these settings need over {needed / 1e9:,.0f} GB of memory, and this machine has "
                f"{memory / 1e9:,.0f}. Lower the agents, or the learner's hidden, capacity, batch or updates."
            )

    def start(self, cells: Sequence[Cell] = ()) -> Run:
        run = super().start(cells)
        if self._start and not self.resumed:
            save_tree(run.path / _START, self.state.weights, {})
        return run

    def save_weights(self, run: Run, driver: Any) -> None:
        """The first agent's, critics too, for a later run's --from."""
        save_tree(run.path / "weights.safetensors", driver.weights(), {})
