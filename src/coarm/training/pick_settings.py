"""The settings of a picking run, and the thesis's presets of them."""

from typing import Any, Literal

from pydantic import Field, model_validator

from coarm.learn.pick.settings import QSettings, has_rim_network
from coarm.training.settings import RunSettings, merged

Preset = Literal["centre", "binary"]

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
# Cubes need no touches: a few dozen whole attempts teach them.
_FOR_MIXED = {"touches": 24, "batch": 96, "updates": 6, "early_updates": 100}


class PickSettings(RunSettings):
    preset: Preset | None = None
    objects: Literal["cubes", "mixed"] = "mixed"
    attempts: int = Field(ge=1, le=1_000_000)  # for each agent
    check_every: int = Field(ge=1)
    suction: Literal["sealed", "on-contact"] = "sealed"  # in training; every evaluation needs a seal
    learner: QSettings = QSettings()

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, stated: dict[str, Any]) -> dict[str, Any]:
        filled = merged(PRESETS.get(str(stated.get("preset")), {}), stated)
        attempts = filled.setdefault("attempts", 300 if filled.get("objects") == "cubes" else 1100)
        learner = filled.get("learner", {})
        if filled.get("objects") != "cubes" and isinstance(learner, dict) and has_rim_network(learner):
            filled["learner"] = _FOR_MIXED | learner
        return {"check_every": max(attempts // 20, 10) if isinstance(attempts, int) else 10} | filled
