"""The settings of a reach run that learns routes, and of the predictor that `--moving` adds."""

from typing import ClassVar, Literal

from coarm.documents import read_toml
from coarm.runs.folder import Run
from coarm.training.settings import ReachSettings, TaskSettings

_ONE_DECISION = {"horizon": 1, "feedback": 0.0, "optimiser": "muon", "activation": "relu"}


class RouteSettings(ReachSettings):
    """A step is a whole route."""

    DEFAULTS: ClassVar = {
        "apg": {
            "steps": 80_000,
            "check_every": 4000,
            "arms_per_agent": 32,
            "learner": _ONE_DECISION | {"learning_rate": 2e-3, "hidden": (128, 128)},
        }
    }

    anywhere: Literal[True] = True
    moving: bool = False


def is_routed(run: Run) -> bool:
    return "anywhere" in read_toml(run.path / "settings.toml")


class PredictorSettings(TaskSettings):
    DEFAULTS: ClassVar = {
        "apg": {
            "steps": 384_000,
            "check_every": 384_000,
            "arms_per_agent": 256,
            "learner": _ONE_DECISION | {"learning_rate": 3e-3},
        }
    }
