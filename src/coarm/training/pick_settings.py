"""The settings of a picking run, and the thesis's presets of them."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from coarm.learn.pick.settings import QSettings, has_rim_network
from coarm.tasks.pick.gaps import with_gap
from coarm.tasks.pick.scenes import SceneSettings
from coarm.training.real_settings import ALONE, EITHER, STAND_INS, TOGETHER, RealSettings
from coarm.training.settings import RunSettings, merged

Preset = Literal["centre", "binary", "sim-and-real"]

# Liu gives the network, rewards, mask, learning rate, discount and attempts. Exploration is that of his
# chapter 6. The batch (the newest attempt and one from replay) and the target's rate are our choice.
_LIU: dict[str, Any] = {
    "objects": "cubes",
    "attempts": 400,
    "suction": "on-contact",
    "learner": {
        "network": "resnet50",
        "discount": 0.5,
        "height_mask": True,
        "screened": False,
        "learning_rate": 1e-4,
        "weight_decay": 0.0,
        "batch": 2,
        "updates": 1,
        "early_updates": 0,
        "averaging": 0.1,
        "replay": 400,
        "explore": (0.5, 0.1),
    },
}
PRESETS = {name: merged(_LIU, {"learner": {"reward": name}}) for name in ("centre", "binary")}
PRESETS["sim-and-real"] = merged(
    _LIU,
    {
        "attempts": 270,
        "learner": {"network": "resnet18", "reward": "bands", "height_mask": False},
        # He gives no edge weights, and 1 is unstable. 0.2 is stable for up to nine agents on any graph.
        "consensus": {"rule": "laplacian", "coupling": 0.2, "gain": 1.0},
    },
)
# Cubes need no touches: a few dozen whole attempts teach them.
_FOR_MIXED = {"touches": 24, "batch": 96, "updates": 6, "early_updates": 100, "averaging": 0.005}
_REAL_AGENTS, _REAL_ATTEMPTS = 4, 150


class PickSettings(RunSettings):
    preset: Preset | None = None
    objects: Literal["cubes", "mixed"] = "mixed"
    attempts: int = Field(ge=1, le=1_000_000)  # for each agent; with a real cell, in that cell
    check_every: int = Field(ge=1)
    check_growth: float = Field(
        0.0, ge=0, le=1
    )  # checks lie at least this share of the attempts so far apart
    suction: Literal["sealed", "on-contact"] = "sealed"  # in training; every evaluation needs a seal
    learner: QSettings = QSettings()
    real: RealSettings | None = None

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, stated: dict[str, Any]) -> dict[str, Any]:
        filled = merged(PRESETS.get(str(stated.get("preset")), {}), stated)
        learner = filled.get("learner", {})
        if filled.get("objects") != "cubes" and isinstance(learner, dict) and has_rim_network(learner):
            filled["learner"] = _FOR_MIXED | learner
        if all(isinstance(filled.get(name, {}), dict) for name in ("real", "consensus")) and "real" in filled:
            filled = merged(_with_a_real_cell(filled), filled)
        attempts = filled.setdefault("attempts", 300 if filled.get("objects") == "cubes" else 1100)
        return {"check_every": max(attempts // 20, 10) if isinstance(attempts, int) else 10} | filled

    @model_validator(mode="after")
    def _suits_a_real_cell(self) -> Self:
        if real := self.real:
            if real.gap and not real.is_stand_in:
                raise ValueError("a gap is for --real stand-in. A real cell has its own")
            if real.fit and self.learner.reward != "outcomes":
                raise ValueError("real.fit needs the default reward")
            if self.consensus.staleness or self.consensus.mix_every > 1:
                raise ValueError("with --real, agents mix after each real attempt with whoever is ready")
            if self.attempts > 10_000 or self.consensus.agents > 32:
                raise ValueError("with --real, there may be 10,000 attempts and 32 agents at most")
            if fixed := real.learner.keys() & {"network", "width", "reward", "touches"}:
                raise ValueError(f"real.learner cannot change {', '.join(sorted(fixed))}")
            self.joined_learner()
        return self

    def stand_in(self, scenes: SceneSettings) -> SceneSettings | None:
        """The truth about the stand-in, if the run has one."""
        return with_gap(scenes, self.real.gap, self.seed) if self.real and self.real.gap else None

    def joined_learner(self) -> QSettings:
        assert self.real is not None
        return QSettings.model_validate(self.learner.model_dump() | self.real.learner)


def _with_a_real_cell(stated: dict[str, Any]) -> dict[str, Any]:
    agents, learner = stated.get("consensus", {}).get("agents", _REAL_AGENTS), stated.get("learner", {})
    is_ours = isinstance(learner, dict) and learner.get("reward", "outcomes") == "outcomes"
    fit = stated["real"].get("fit", is_ours and agents != 1 and not stated.get("preset"))
    real: dict[str, Any] = {"fit": fit}
    if stated.get("preset"):
        real |= {"partner_attempts": 1, "join_at": 0.5}
    if stated["real"].get("address") in STAND_INS:
        real["gap"] = "mixed"
    if is_ours:
        real["learner"] = EITHER | (ALONE if agents == 1 and not fit else TOGETHER)
    return {"attempts": _REAL_ATTEMPTS, "consensus": {"agents": agents}, "real": real}
