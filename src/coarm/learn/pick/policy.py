"""From a network's heads to a Q map: one score for each cell of a view."""

import functools
from dataclasses import dataclass

import jax
import numpy as np
from jaxtyping import Float, PyTree
from scipy.special import expit

from coarm.compiling import jit
from coarm.learn.pick.heads import Heads, QNetwork
from coarm.learn.pick.settings import QSettings
from coarm.tasks.pick.sight import sight_of
from coarm.tasks.pick.view import View

_MASK_SHIFT, _MASK_STEP = 60, 0.01  # cells and metres


@dataclass(frozen=True, eq=False)
class PickPolicy:
    settings: QSettings
    network: QNetwork
    weights: PyTree

    def __call__(self, view: View) -> Float[np.ndarray, " cells"]:
        """Zero where it would rather not try."""
        chance, score = self.judge(view)
        return score * (chance > self.settings.least_chance)

    def judge(self, view: View) -> tuple[np.ndarray, np.ndarray]:
        """For each cell, the chance of a lift, and its Q value."""
        settings, heads = self.settings, self.heads(view)
        allowed = height_mask(view) if settings.height_mask else 1.0
        if settings.reward != "outcomes":
            # These have no notion of chance, and try the best cell however low its value.
            return np.ones(len(view.cells)), allowed * np.logaddexp(0, heads.value)
        chance = expit(heads.seals) * expit(heads.value)
        below_top = view.planes[:, 0].max(initial=0) - view.planes[:, 0]
        penalty = (
            settings.centre_weight * np.maximum(heads.off_centre, 0) + settings.height_weight * below_top
        )
        return chance, allowed * chance * expit(heads.clean) ** settings.clean_weight * np.exp(-penalty)

    def heads(self, view: View) -> Heads:
        count, size = len(view.cells), self.network.cells_at_once
        if not count:
            return Heads(*np.empty((4, 0)))
        # Batches of one size, so that the network is compiled once.
        batches = np.resize(np.arange(count), (-(-count // size), size))
        parts = [_apply(self.network, self.weights, sight_of(view, batch)) for batch in batches]
        return Heads(*np.concatenate([np.asarray(part) for part in parts], axis=1, dtype=float)[:, :count])


def height_mask(view: View) -> np.ndarray:
    """Liu's height-sensitive policy: only cells that stand clear of the map shifted by 60 cells."""
    heights = np.nan_to_num(view.heightmap.heights)
    shifted = np.pad(heights, ((0, 0), (_MASK_SHIFT, 0)))[:, : heights.shape[1]]
    return (heights - shifted > _MASK_STEP)[tuple(view.cells.T)]


@functools.partial(jit, static_argnums=0)
def _apply(network: QNetwork, weights: PyTree, sight: PyTree) -> jax.Array:
    return jax.numpy.stack(network.apply(weights, sight))
