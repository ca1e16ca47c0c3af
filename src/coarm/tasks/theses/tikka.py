"""Tikka's reach (2021, chapter 5): joint speeds, from the upright pose to a goal on a line."""

from collections.abc import Mapping
from typing import ClassVar

import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from coarm.arm.arrays import Array
from coarm.arm.kinematics import Kinematics
from coarm.arm.spline import DECISION_PERIOD
from coarm.cell.cell import Cell
from coarm.tasks.protocol import Reward
from coarm.tasks.reach import servo
from coarm.tasks.theses.arm import ThesisState, ThesisTask

UPRIGHT_DEG = (0, -90, 0, -90, 0, 0)  # the zero of his simulator
TOP_SPEED = 2.09  # rad/s
HIT_BOX = 0.04  # metres above the table

_VARIANTS = 4096
_STRETCH = 0.05  # metres by which each length of a randomised arm may be off


def tikka_cell(cell: Cell) -> Cell:
    """He gives the line's height alone. On a UR10 it lies 0.85 m out, which matches his 1.7 m of travel."""
    (x, y, _), z = cell.workspace.min, cell.table.height + 0.06
    line = {"min": (0.85 * x, 0.6 * y, z), "max": (0.85 * x, -0.6 * y, z)}
    return cell.changed(arm={"home_deg": UPRIGHT_DEG}, tool={"kind": "2f-85"}, workspace=line)


def _outside(now: ThesisState) -> Array:
    """The table reaches from under the base to 0.3 m past the goal, and 0.6 m to each side of that line."""
    reach = jnp.linalg.norm(now.goal[:2])
    (x, y), (tool_x, tool_y) = now.goal[:2] / reach, now.pose.tool[:2]
    along, across = x * tool_x + y * tool_y, x * tool_y - y * tool_x
    return (along < -0.3) | (along > reach + 0.3) | (abs(across) > 0.6)


def _joint_outside(now: ThesisState, joint: int, low_deg: float, high_deg: float) -> Array:
    turned = jnp.degrees(now.pose.joints[joint]) - UPRIGHT_DEG[joint]
    return (turned < low_deg) | (turned > high_deg)


class TikkaTask(ThesisTask):
    """With `randomised`, each episode has its own link lengths, and a servo from the cell's ranges."""

    PERIOD: ClassVar = DECISION_PERIOD
    STEPS_AT_GOAL: ClassVar = 30
    TERMS: ClassVar = {
        "near": lambda now: 1.0 * now.near,
        "away": lambda now: -1.0 * ~now.near,
        "distance": lambda now: -now.distance * ~now.near,
        "tilt": lambda now: -now.tilt,
        "collision": lambda now: -1.0 * (now.blocked | (now.pose.cell_gap <= HIT_BOX)),
        "outside": lambda now: -1.0 * _outside(now),
        "joint_2": lambda now: -1.0 * _joint_outside(now, 1, 0, 45),
        "joint_5": lambda now: -1.0 * _joint_outside(now, 4, -95, -85),
    }

    lower: Float[Array, "6"]
    upper: Float[Array, "6"]
    origins: Float[Array, "variants 6 4 4"] | None
    pulls: Float[Array, "variants knots"] | None

    action_size = property(lambda _: 6)

    def __init__(
        self,
        cell: Cell,
        rewards: Mapping[str, Reward],
        episode_steps: int,
        seed: int,
        randomised: bool = False,
    ) -> None:
        super().__init__(cell, rewards, episode_steps, seed)
        self.lower, self.upper = cell.motion_limits.lower, cell.motion_limits.upper
        self.origins = self.pulls = None
        if randomised:
            random = np.random.default_rng([seed, 0, 1])
            self.origins = np.tile(cell.kinematics.origins, (_VARIANTS, 1, 1, 1))
            offsets = self.origins[..., :3, 3]
            # A shorter base or wrist would stand in the hit box, or in the arm itself.
            stretch = random.uniform(-_STRETCH * (abs(offsets) > 0.2), _STRETCH)
            offsets += np.sign(offsets) * (abs(offsets) > 0.01) * stretch
            spans = (cell.servo.delay_ms, cell.servo.lag_ms)
            pulls = servo.response(*(random.uniform(*span, _VARIANTS) / 1000 for span in spans))
            # The limiter's spline would run a knot behind. Without it, the last command counts twice.
            self.pulls = np.column_stack([pulls[:, :-2], pulls[:, -2:].sum(axis=1)])

    def observe(self, state: ThesisState) -> Float[Array, "15"]:
        turned = state.pose.joints - np.radians(UPRIGHT_DEG)
        return jnp.concatenate([turned, state.speed, state.goal - state.pose.tool])

    def command(self, last: Float[Array, "6"], action: Float[Array, "6"]) -> Float[Array, "6"]:
        return jnp.clip(last + TOP_SPEED * self.PERIOD * action, self.lower, self.upper)

    def _commands_kept(self) -> int:
        return 1 if self.pulls is None else servo.KNOTS - 1

    def _kinematics(self, variant: Array) -> Kinematics:
        if self.origins is None:
            return self.kinematics
        return Kinematics(jnp.asarray(self.origins)[variant], self.kinematics.tcp)

    def _follow(self, state: ThesisState) -> Float[Array, "6"]:
        if self.pulls is None:
            return state.commands[-1]
        return servo.follow(state.pose.joints, state.commands, jnp.asarray(self.pulls)[state.variant])
