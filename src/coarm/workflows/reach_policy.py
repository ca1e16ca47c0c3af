"""A stored reach policy of either kind, made ready for the cell as it is now."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jaxtyping import PyTree

from coarm.arm.arrays import Array
from coarm.cell.cell import Cell
from coarm.cell.changes import changes
from coarm.control.motion.flight import PilotFor, path_pilots
from coarm.control.motion.near_home import near_home_pilots
from coarm.control.motion.router import Router
from coarm.control.motion.tracking import LEARNED_GAIN, Steering, Tracker
from coarm.control.reach import ReachController
from coarm.errors import InputError
from coarm.progress import say
from coarm.runs.folder import Run
from coarm.runs.policies import load_policy
from coarm.tasks.follow import fits
from coarm.tasks.reach.observation import OBSERVATION_SIZE
from coarm.tasks.route import routes
from coarm.training.route_settings import RouteSettings, is_routed
from coarm.training.settings import ReachSettings

PREDICTOR_FILE = "predictor.safetensors"


@dataclass(frozen=True)
class ReachPolicy:
    run: Run
    settings: ReachSettings
    network: Callable[[Array], Array]
    trained: Cell
    cell: Cell

    @classmethod
    def open(cls, run: Run, present: Cell | None = None, like: PyTree = None) -> "ReachPolicy":
        """Says how `present` differs from the cell of training."""
        run.require_kind("reach")
        routed = is_routed(run)
        settings, network = run.settings(RouteSettings if routed else ReachSettings), run.policy(like)
        sizes = (routes.OBSERVATION_SIZE, routes.ACTION_SIZE) if routed else (OBSERVATION_SIZE, 6)
        _require_sizes(run.path / "policy.safetensors", network, *sizes)
        trained = run.cell()
        if present and (changed := changes(trained, present)):
            listed = "".join(f"\n  {change}" for change in changed)
            say(f"The cell has changed since training. The limiter obeys it as it is now.{listed}")
        return cls(run, settings, network, trained, present or trained)

    @property
    def is_routed(self) -> bool:
        return isinstance(self.settings, RouteSettings)

    @property
    def can_follow(self) -> bool:
        return isinstance(self.settings, RouteSettings) and self.settings.moving

    def in_cell(self, cell: Cell) -> "ReachPolicy":
        return replace(self, cell=cell)

    def router(self) -> Router:
        return Router(self.network, self.trained, self.cell)

    def pilot_for(self) -> PilotFor:
        if self.is_routed:
            return path_pilots(self.router())
        return near_home_pilots(ReachController(self.network, self.trained, self.cell))

    def predictor(self) -> fits.Predictor:
        file = self.run.path / PREDICTOR_FILE
        if not self.can_follow:
            raise InputError(
                f"{self.run.path}: has not learned to follow. Train with: coarm train reach --moving"
            )
        if not file.exists():
            raise InputError(f"{file}: is missing. Go on with: coarm train reach --resume {self.run.path}")
        _require_sizes(file, network := load_policy(file), fits.OBSERVATION_SIZE, fits.ACTION_SIZE)
        return fits.learned_predictor(network)

    def tracker(self) -> Tracker:
        return Tracker(self.cell, Steering(self.predictor(), LEARNED_GAIN), self.router())


def _require_sizes(file: Path, network: Any, inputs: int, outputs: int) -> None:
    try:
        shape = jax.eval_shape(lambda rows: network(rows), np.zeros((2, inputs), np.float32)).shape
    except (TypeError, ValueError):
        shape = None
    if shape != (2, outputs):
        raise InputError(
            f"{file}: is not this run's: it does not turn {inputs} inputs into {outputs} outputs."
        )
