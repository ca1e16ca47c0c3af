"""The `[real]` table of a picking run's settings."""

from typing import Any, Literal

from pydantic import Field

from coarm.cell.section import Section
from coarm.tasks.pick.gaps import GapName

STAND_INS = ("stand-in", "bench")

# Changes to the learner's settings, for going on from a trained network. Fine-tuning alone has its own.
TOGETHER = {"learning_rate": 3e-3, "updates": 8, "fresh_share": 0.35, "explore": [0.8, 0.3]}
ALONE = {
    "learning_rate": 1e-2,
    "updates": 32,
    "fresh_share": 0.7,
    "explore": [0.6, 0.4],
    "least_chance": 0.4,
    "averaging": 0.04,
}
EITHER = {"early_updates": 0, "averaging": 0.004, "batch": 96}


class RealSettings(Section):
    address: str = Field(pattern=r"^(stand-in|bench|(ur|ros2)://.*)$")
    gap: GapName | None = None  # of a stand-in
    join_at: float | None = Field(None, ge=0, le=1)
    simulated_attempts: int | None = Field(None, ge=1, le=1_000_000)  # the most before joining
    objects: Literal["dropped-back", "refilled"] = "dropped-back"
    fit: bool  # whether the real agent fits its cell, and the partners simulate that fit
    partner_attempts: int = Field(10, ge=1, le=10)  # for each real one. All but the first are touches
    trial_attempts: int = Field(100, ge=1, le=10_000)
    trials_at: tuple[int, ...] = Field((5, 10, 20, 30, 40, 60, 80, 100, 125), max_length=1000)
    learner: dict[str, Any] = Field({})  # changes to `[learner]` from the moment of joining

    @property
    def is_stand_in(self) -> bool:
        return self.address in STAND_INS
