"""The default learner. Its replay keeps readings and no maps, so it has room for many touches."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Int, PyTree

from coarm.arm.arrays import Array
from coarm.compiling import jit
from coarm.learn.pick.learner import QLearner
from coarm.learn.pick.objectives import outcome_loss
from coarm.learn.pick.readings import Readings, read_finely
from coarm.learn.pick.rim import RimNetwork, judge
from coarm.learn.pick.settings import QSettings
from coarm.tasks.pick.sight import Attempt, sight_of
from coarm.tasks.pick.view import View


class Round(NamedTuple):
    """The attempt, and then the touches that were made from the same frame."""

    readings: Readings
    attempt: Attempt


@dataclass(frozen=True)
class RimLearner(QLearner):
    @property
    def network(self) -> RimNetwork:
        return RimNetwork(self.cup_radius, self.settings.width)

    def remember(self, view: View, indices: list[int], attempts: list[Attempt], follows: bool) -> Round:
        """With fewer touches than a round has room for, they are repeated."""
        size = 1 + self.settings.touches
        outcomes = np.resize(np.array(attempts, np.float32), (size, len(Attempt._fields)))
        return Round(_kept(sight_of(view, np.resize(indices, size)), self.cup_radius), Attempt(*outcomes.T))

    def _loss(
        self, weights: dict[str, PyTree], replay: Round, rows: Int[Array, " batch"], key: Array
    ) -> Array:
        draw, vary = jax.random.split(key)
        # Only whole attempts tell of lifts, so a sixth of each batch is theirs.
        columns = jax.random.randint(draw, rows.shape, 0, 1 + self.settings.touches)
        columns = columns.at[: len(rows) // 6].set(0)
        readings, attempts = jax.tree.map(lambda kept: kept[rows, columns].astype(jnp.float32), replay)
        return outcome_loss(judge(weights["q"], readings, vary), attempts).mean()


def learner_of(settings: QSettings, cup_radius: float) -> QLearner:
    return (RimLearner if settings.network == "rim" else QLearner)(settings, cup_radius)


def worth_touching(view: View, chance: np.ndarray, count: int, random: np.random.Generator) -> list[int]:
    """Mostly where the network is unsure, and as often on a small face as on a large one."""
    if not count:
        return []
    offered = np.zeros(view.heightmap.heights.shape, np.float32)
    offered[tuple(view.cells.T)] = 1
    weights = (chance * (1 - chance) + 0.03) / cv2.blur(offered, (17, 17))[tuple(view.cells.T)]
    return np.argsort(random.exponential(size=len(weights)) / weights)[:count].tolist()


@jit
def _kept(sight: PyTree, cup_radius: Array) -> Readings:
    readings = read_finely(sight, cup_radius)
    return readings._replace(
        above=readings.above.astype(jnp.float16), contrast=readings.contrast.astype(jnp.float16)
    )
