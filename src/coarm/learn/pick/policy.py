"""From a network's heads to a Q map: one score for each cell of a view."""

import functools
from dataclasses import dataclass, replace

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float, PyTree

from coarm.arm.arrays import Array
from coarm.compiling import jit
from coarm.learn.pick.fit import CellFit, shades_at
from coarm.learn.pick.heads import Heads, QNetwork
from coarm.learn.pick.settings import QSettings
from coarm.tasks.pick.eye import Eye
from coarm.tasks.pick.middles import towards_middles
from coarm.tasks.pick.sight import Sight, sight_of
from coarm.tasks.pick.view import View

_MASK_SHIFT, _MASK_STEP = 60, 0.01  # cells and metres
_WIDE_FACE = 0.08**2  # more than any object of training offers, so the network cannot find its middle


@dataclass(frozen=True, eq=False)
class PickPolicy:
    settings: QSettings
    network: QNetwork
    weights: PyTree
    cup_radius: float = 0.012
    fit: CellFit | None = None
    """Of the real cell that it went on learning in."""

    @property
    def eye(self) -> Eye:
        """What makes the views that it is to judge."""
        eye = Eye(self.cup_radius, self.settings.screened, curved=self.settings.network == "rim")
        if self.fit is None:
            return eye
        x, y = self.fit.shift.tolist()
        return replace(eye, wider=self.fit.wider, shift=(x, y))

    def __call__(self, view: View) -> Float[np.ndarray, " cells"]:
        """Zero where it would rather not try."""
        chance, score = self.judge(view)
        if self.settings.network == "rim":
            score *= towards_middles(view, _WIDE_FACE)
        return score * (chance > self.settings.least_chance)

    def judge(self, view: View) -> tuple[np.ndarray, np.ndarray]:
        """For each cell, the chance of a lift, and its Q value."""
        return self.less_leaks(view, *self.by_shape(view))

    def by_shape(self, view: View) -> tuple[np.ndarray, np.ndarray]:
        """`judge`, if no colour leaked."""
        chance, score = self._over(view)[:2]
        return chance, score * height_mask(view) if self.settings.height_mask else score

    def less_leaks(self, view: View, chance: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.fit is None or not len(view.cells):
            return chance, score
        holds = self.fit.holds[shades_at(view.colours, view.cells)]
        return chance * holds, score * holds**self.settings.chance_weight

    def heads(self, view: View) -> Heads:
        return Heads(*self._over(view)[2:])

    def scores(self, sight: Sight) -> tuple[Array, Array]:
        """`judge` in pure JAX, without the height mask and the fit."""
        return _scores(self.settings, self.network.apply(self.weights, sight), sight)

    def _over(self, view: View) -> Float[np.ndarray, "6 cells"]:
        count, size = len(view.cells), self.network.cells_at_once
        if not count:
            return np.empty((6, 0))
        # Batches of one size, so that the network is compiled once.
        batches = np.resize(np.arange(count), (-(-count // size), size))
        parts = [_apply(self.settings, self.network, self.weights, sight_of(view, each)) for each in batches]
        return np.concatenate([np.asarray(part) for part in parts], axis=1, dtype=float)[:, :count]


def height_mask(view: View) -> np.ndarray:
    """Liu's height-sensitive policy: only cells that stand clear of the map shifted by 60 cells."""
    heights = np.nan_to_num(view.heightmap.heights)
    shifted = np.pad(heights, ((0, 0), (_MASK_SHIFT, 0)))[:, : heights.shape[1]]
    return (heights - shifted > _MASK_STEP)[tuple(view.cells.T)]


def _scores(settings: QSettings, heads: Heads, sight: Sight) -> tuple[Array, Array]:
    if settings.reward != "outcomes":
        # These have no notion of chance, and try the best cell however low its value.
        return jnp.ones_like(heads.value), jax.nn.softplus(heads.value)
    chance = jax.nn.sigmoid(heads.seals) * jax.nn.sigmoid(heads.value)
    below_top = sight.top - sight.planes[:, 0]
    penalty = settings.centre_weight * jax.nn.relu(heads.off_centre) + settings.height_weight * below_top
    clean = jax.nn.sigmoid(heads.clean) ** settings.clean_weight
    return chance, chance**settings.chance_weight * clean * jnp.exp(-penalty)


@functools.partial(jit, static_argnums=0)
def _apply(settings: QSettings, network: QNetwork, weights: PyTree, sight: Sight) -> jax.Array:
    heads = network.apply(weights, sight)
    return jnp.stack([*_scores(settings, heads, sight), *heads])
