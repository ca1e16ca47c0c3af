"""Liu's smooth reach (2023, chapters 3 and 5): the angles of the first joints, every 10 ms."""

from collections.abc import Mapping
from typing import ClassVar

import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from coarm.arm.arrays import Array, length
from coarm.cell.cell import Cell
from coarm.tasks.protocol import Reward, Verdict
from coarm.tasks.theses.arm import ThesisState, ThesisTask

# He gives none of these.
RANGE_DEG = (60, 60, 60, 90)  # to each side of home; enough to hold the tool down all over the workspace
DOWN_DEG = 10
TOP_PROGRESS = 1.0  # m/s
_LAG = 0.05  # seconds: the time constant with which a joint closes on its target

_ELBOW, _WRIST_2 = 2, 4


def _progress(now: ThesisState) -> Array:
    return length(now.goal - now.before) - now.distance


class LiuTask(ThesisTask):
    """An episode ends on arrival. The other joints stay at home."""

    PERIOD: ClassVar = 0.01
    STEPS_AT_GOAL: ClassVar = 1
    TERMS: ClassVar = {
        "progress": _progress,
        "down": lambda now: 1.0 * (now.tilt < np.radians(DOWN_DEG)),
        "arrival": lambda now: 1.0 * now.near,
        "smoothness": lambda now: -1.0 * (abs(_progress(now)) > TOP_PROGRESS * LiuTask.PERIOD),
    }

    ranges: Float[Array, "joints"]
    top_speed: Float[Array, "6"]

    action_size = property(lambda self: len(self.ranges))

    def __init__(
        self, cell: Cell, rewards: Mapping[str, Reward], episode_steps: int, seed: int, joints: int
    ) -> None:
        super().__init__(cell, rewards, episode_steps, seed)
        self.ranges, self.top_speed = np.radians(RANGE_DEG[:joints]), np.radians(cell.model.speed_deg)

    def observe(self, state: ThesisState) -> Array:
        """17 numbers with four joints, and 16 with three."""
        turned = (state.pose.joints - self.home)[: self.action_size]
        elbow, wrist = state.pose.links[_ELBOW], state.pose.links[_WRIST_2]
        return jnp.hstack([turned, elbow, wrist, state.goal - elbow, state.goal - wrist, state.distance])

    def command(self, last: Float[Array, "6"], action: Array) -> Float[Array, "6"]:
        target = self.home + jnp.pad(action * self.ranges, (0, 6 - self.action_size))
        most = self.top_speed * self.PERIOD
        return last + jnp.clip((target - last) * -np.expm1(-self.PERIOD / _LAG), -most, most)

    def judge(self, state: ThesisState) -> Verdict:
        return Verdict(at_goal=state.near, error=state.distance, terminated=state.near)
