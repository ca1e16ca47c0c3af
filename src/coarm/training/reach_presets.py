"""The theses' reach experiments, as named settings. docs/presets.md says which values are ours."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from coarm.cell.cell import Cell
from coarm.cell.loading import DEFAULT_ARM, default_cell
from coarm.errors import unknown_name
from coarm.tasks.protocol import Reward
from coarm.tasks.theses.arm import ThesisTask
from coarm.tasks.theses.liu import LiuTask
from coarm.tasks.theses.tikka import TikkaTask, tikka_cell
from coarm.training.settings import TaskSettings, merged

Preset = Literal["sparse", "dense", "augmented", "safe", "smooth", "consensus"]
Setting = Literal["first", "second", "pretraining"]

_DENSE = {"near": 1.0, "distance": 1.0}
_TIKKA_REWARDS = {
    "sparse": {"near": 1.0, "away": 0.02},
    "dense": _DENSE,
    "augmented": _DENSE | {"tilt": 0.05, "collision": 0.02, "outside": 0.02},
    "safe": _DENSE | {"tilt": 0.4, "collision": 5.0, "outside": 0.2, "joint_2": 0.2, "joint_5": 0.2},
}
_TIKKA_COLUMNS = ("learning_rate", "discount", "target_rate", "capacity", "batch")
_TIKKA_LEARNERS = {
    ("ddpg", "first"): (1e-3, 0.9, 0.01, 30_000, 32),
    ("ddpg", "second"): (1e-4, 0.99, 0.001, 50_000, 64),
    ("ddpg", "safe"): (1e-3, 0.99, 0.001, 50_000, 64),
    ("sac", "first"): (3e-4, 0.99, 0.01, 100_000, 64),
    ("sac", "second"): (1e-4, 0.9, 0.001, 1_000_000, 128),
    ("sac", "safe"): (3e-4, 0.99, 0.01, 100_000, 64),
}
# One arm and one update a step, with none of coarm's aids.
_PLAIN = {"arms_per_agent": 1, "hindsight": 0, "learner": {"updates": 1, "final_rate": 1.0, "warm_up": 0}}


def _tikka(preset: str, algo: str, setting: str) -> dict[str, Any]:
    row = _TIKKA_LEARNERS[algo, "safe" if preset == "safe" else setting]
    learner: dict[str, Any] = dict(zip(_TIKKA_COLUMNS, row, strict=True))
    rewards = _TIKKA_REWARDS[preset]
    if algo == "sac":
        learner |= {"learn_after": learner["batch"], "temperature": 1.0}
        rewards = {
            name: weight for name, weight in rewards.items() if preset != "safe" or name not in _SAC_DROPS
        }
        return {"steps": 800 * 200, "episode_steps": 200, "learner": learner, "rewards": rewards}
    learner |= {"learn_after": learner["capacity"], "restraint": 0.0}
    learner |= {"noise": 2.0, "noise_decay": 0.9999, "least_noise": 0.1}
    return {"steps": 2000 * 300, "episode_steps": 300, "learner": learner, "rewards": rewards}


_SAC_DROPS = ("joint_2", "outside")

_LIU_REWARDS = {"progress": 1.0, "arrival": 0.1, "smoothness": 0.01}
# With chapter 5's widths, Adam at 1e-3 saturates the actor's tanh within its first updates, for good.
# So `smooth`, whose chapter gives no widths, is narrower, and the pretraining has a lower rate.
_SMOOTH: dict[str, Any] = {
    "steps": 215 * 200,
    "episode_steps": 200,
    "rewards": _LIU_REWARDS | {"down": 0.001},
    "learner": {
        **{"hidden": (128, 128, 128), "learning_rate": 1e-3, "discount": 0.9, "target_rate": 0.01},
        **{"batch": 512, "capacity": 5000, "learn_after": 5000, "reward_scale": 10.0},
        **{"noise": 0.3, "restraint": 0.0},
    },
}
_PRETRAINING = merged(
    _SMOOTH | {"rewards": _LIU_REWARDS},
    {"steps": 255 * 200, "learner": {"hidden": (500, 1000, 500), "learning_rate": 1e-4, "batch": 64}},
)
_CONSENSUS = merged(
    _PRETRAINING,
    {
        "start_apart": True,
        "consensus": {"rule": "laplacian"},
        "learner": {
            **{
                "optimiser": "sgd",
                "learning_rate": 1e-3,
                "frozen": {"actor": 2, "critic": 3},
                "capacity": 2000,
                "learn_after": 2000,
            },
            **{"noise": 0.0, "epsilon": 0.9, "epsilon_decay": 0.99995},
        },
    },
)


def _of(preset: Any, algo: Any, setting: Any) -> dict[str, Any]:
    names = [*_TIKKA_REWARDS, "smooth", "consensus"]
    if preset not in names:
        raise unknown_name("preset", preset, names)
    if algo not in ("ddpg", "sac") or (algo == "sac" and preset not in _TIKKA_REWARDS):
        raise ValueError(f"the preset {preset} has no settings for algo {algo!r}. Leave algo out")
    other = {"safe": None, "smooth": None, "consensus": "pretraining"}.get(preset, "second")
    if setting not in ("first", other):
        raise ValueError(f"the preset {preset} has no setting {setting!r}. Leave it out")
    if preset in _TIKKA_REWARDS:
        return _tikka(preset, algo, setting)
    return _SMOOTH if preset == "smooth" else _CONSENSUS if setting == "first" else _PRETRAINING


class PresetSettings(TaskSettings):
    preset: Preset
    setting: Setting = "first"
    episode_steps: int = Field(ge=1, le=10_000)
    rewards: dict[str, float]  # weights, by the name of the term
    randomised: bool = False  # Tikka's presets: the arm's lengths and servo
    episodes: int = Field(200, ge=1, le=1_000_000)  # in MuJoCo, after training

    @model_validator(mode="before")
    @classmethod
    def _fill_from_algo(cls, stated: dict[str, Any]) -> dict[str, Any]:
        algo = stated.get("algo", "ddpg")
        filled = merged(
            merged(_PLAIN, _of(stated.get("preset"), algo, stated.get("setting", "first"))), stated
        )
        if isinstance(steps := filled["steps"], int):
            filled.setdefault("check_every", max(steps // 20, 1))
        return cls.filled(filled | {"algo": algo})

    @model_validator(mode="after")
    def _can_be_randomised(self) -> Self:
        if self.randomised and self.preset not in _TIKKA_REWARDS:
            raise ValueError(f"randomised is for Tikka's presets: {', '.join(_TIKKA_REWARDS)}")
        return self

    @property
    def terms(self) -> dict[str, Reward]:
        """All that the preset's task has, each with no weight."""
        task = TikkaTask if self.preset in _TIKKA_REWARDS else LiuTask
        return {name: Reward(term, 0.0) for name, term in task.TERMS.items()}

    def default_cell(self, arm: str | None) -> Cell:
        if self.preset in _TIKKA_REWARDS:
            return tikka_cell(default_cell(arm or DEFAULT_ARM))
        return default_cell(arm or "ur5")

    def build_task(self, cell: Cell, rewards: Mapping[str, Reward], randomised: bool = False) -> ThesisTask:
        if self.preset in _TIKKA_REWARDS:
            return TikkaTask(cell, rewards, self.episode_steps, self.seed, randomised)
        return LiuTask(cell, rewards, self.episode_steps, self.seed, 4 if self.preset == "smooth" else 3)
