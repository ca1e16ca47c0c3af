"""The settings of a run, as `--config` reads them and as its settings.toml keeps them."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from coarm.cell.section import Section
from coarm.consensus.settings import ConsensusSettings
from coarm.documents import validated
from coarm.learn.apg import APG
from coarm.learn.ddpg import DDPG
from coarm.learn.sac import SAC
from coarm.tasks.reach.task import TILT_DEG, TILTS_DEG, TOLERANCE, TOLERANCES

LEARNERS: dict[str, Any] = {"apg": APG, "sac": SAC, "ddpg": DDPG}
SET_BY_THE_COMMAND = {"seed", "own_code", "on_ray"}  # so a study or a search does not state them


def merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """A copy of `base` with `changes`, table by table."""
    result = {name: merged(value, {}) if isinstance(value, dict) else value for name, value in base.items()}
    for name, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(result.get(name), dict)
        result[name] = merged(result[name], value) if both_tables else value
    return result


class RunSettings(Section):
    """What every kind of training has."""

    seed: int = Field(0, ge=0, lt=2**31)
    until: float | None = Field(None, ge=0, le=1)
    consensus: ConsensusSettings = ConsensusSettings()
    # The names of what came from Python, such as a learner, which a resume must bring again.
    own_code: tuple[str, ...] = ()
    on_ray: bool = False


class StepSettings(RunSettings):
    """For the learners that go step by step. What is left out comes from `DEFAULTS`, by the algorithm."""

    DEFAULTS: ClassVar[dict[str, dict[str, Any]]]
    TEAM_DEFAULTS: ClassVar[dict[str, Any]] = {}  # in their place, when there are several agents

    algo: Literal["apg", "sac", "ddpg"]
    steps: int = Field(ge=1, le=2_000_000_000)  # for each agent, over all its arms
    check_every: int = Field(ge=1)  # steps
    arms_per_agent: int = Field(ge=1, le=4096)
    learner: dict[str, Any]

    @model_validator(mode="before")
    @classmethod
    def _fill_from_algo(cls, stated: dict[str, Any]) -> dict[str, Any]:
        return cls.filled(stated)

    @classmethod
    def filled(cls, stated: dict[str, Any]) -> dict[str, Any]:
        algo = stated.get("algo", next(iter(cls.DEFAULTS)))
        if not isinstance(algo, str) or algo not in cls.DEFAULTS:
            raise ValueError(f"algo is {algo!r}. Choose from: {', '.join(cls.DEFAULTS)}")
        in_team = isinstance(team := stated.get("consensus"), dict) and team.get("agents", 1) != 1
        filled = merged(cls.DEFAULTS[algo] | (cls.TEAM_DEFAULTS if in_team else {}) | {"algo": algo}, stated)
        if (
            isinstance(filled["learner"], dict)
            and isinstance(arms := filled["arms_per_agent"], int)
            and arms > 0
        ):
            usual, learner = cls.DEFAULTS[algo], filled["learner"]
            if "updates" in usual["learner"] and "updates" not in stated.get("learner", {}):
                learner["updates"] = max(1, learner["updates"] * arms // usual["arms_per_agent"])
            filled["learner"] = validated(LEARNERS[algo], learner, "learner").model_dump(exclude_none=True)
        return filled

    @model_validator(mode="after")
    def _has_bounded_checks(self) -> Self:
        if self.steps > 100_000 * self.check_every:
            raise ValueError("that is over 100,000 checks. Raise check_every")
        return self

    def build_learner(self) -> APG | SAC | DDPG:
        return LEARNERS[self.algo](**self.learner)


_OFF_POLICY = {
    "learning_rate": 4e-3,
    "final_rate": 0.02,
    "discount": 0.92,
    "target_rate": 0.05,
    "batch": 64,
    "updates": 6,
    "warm_up": 1500,
}


class TaskSettings(StepSettings):
    DEFAULTS: ClassVar = {
        "apg": {"steps": 480_000, "check_every": 48_000, "arms_per_agent": 32, "learner": {}},
        **{
            algo: {"steps": 160_000, "check_every": 1600, "arms_per_agent": 16, "learner": _OFF_POLICY}
            for algo in ("sac", "ddpg")
        },
    }

    hindsight: int = Field(2, ge=0, le=64)  # relabelled steps for each real one, for SAC and DDPG
    check_episodes: int = Field(256, ge=1, le=10_000)
    start_apart: bool = False  # each agent draws its own first weights, to watch them come to agree


class ReachSettings(TaskSettings):
    # Gradients through the model keep the tool upright with little urging. With more, it dares not move.
    DEFAULTS: ClassVar = merged(TaskSettings.DEFAULTS, {"apg": {"rewards": {"tilt": 0.3, "clearance": 2.0}}})

    tolerance: float = Field(TOLERANCE, ge=TOLERANCES[0], le=TOLERANCES[1])
    tilt_deg: float = Field(TILT_DEG, ge=TILTS_DEG[0], le=TILTS_DEG[1])
    rewards: dict[str, float] = Field({})  # weights, by the name of the term

    @model_validator(mode="before")
    @classmethod
    def _has_no_preset(cls, stated: dict[str, Any]) -> dict[str, Any]:
        """Whatever drives a robot or exports a policy reads these settings first."""
        if "preset" in stated:
            raise ValueError(
                f"the preset {stated['preset']} trains without the limiter, so its policy is only for "
                "`coarm eval` and never moves a robot. For that, train without --preset"
            )
        return stated


class GymSettings(StepSettings):
    DEFAULTS: ClassVar = {
        algo: {
            "steps": 20_000,
            "check_every": 500,
            "arms_per_agent": 4,
            "learner": _OFF_POLICY
            | {"learning_rate": 5e-3, "discount": 0.98, "batch": 128, "updates": 4, "warm_up": 100},
        }
        for algo in ("sac", "ddpg")
    }

    # One update between exchanges. With four, agents drift apart and learn more slowly than one alone.
    TEAM_DEFAULTS: ClassVar = {"arms_per_agent": 1}

    env: str
    until: float | None = None  # a mean return
