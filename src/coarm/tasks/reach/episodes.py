"""The starts and goals of the standard reach task."""

from collections.abc import Callable

import numpy as np
from jaxtyping import Float

from coarm.arm.arrays import Array
from coarm.cell.cell import Cell
from coarm.cell.reachability import is_clear, joints_at
from coarm.errors import InputError

START_SPREAD = 0.3  # radians from home, on each joint
EPISODE_STEPS = 100
HOLD_STEPS = 30

_RAREST = 0.02  # the smallest share of a region that may be usable


def draw_starts(cell: Cell, random: np.random.Generator, count: int) -> Float[Array, "count 6"]:
    limits = cell.limiter.limits
    low = np.maximum(cell.home - START_SPREAD, limits.lower)
    high = np.minimum(cell.home + START_SPREAD, limits.upper)
    fault = "nearly every pose around arm.home_deg touches something. Choose a home with more room."
    return _draw(random, low, high, count, lambda joints: is_clear(cell, joints), fault)


def draw_goals(cell: Cell, random: np.random.Generator, count: int) -> Float[Array, "count 3"]:
    """Anywhere in the workspace, but for where an obstacle leaves the arm no room."""
    low, high = np.array(cell.workspace.min), np.array(cell.workspace.max)
    if not cell.obstacles:
        return random.uniform(low, high, (count, 3))
    fault = "the obstacles leave the arm almost nowhere to go in the workspace. Move them, or the workspace."
    return _draw(random, low, high, count, lambda goals: is_clear(cell, joints_at(cell, goals)), fault)


def _draw(
    random: np.random.Generator,
    low: np.ndarray,
    high: np.ndarray,
    count: int,
    usable: Callable[[np.ndarray], np.ndarray],
    fault: str,
) -> np.ndarray:
    kept: list[np.ndarray] = []
    while sum(map(len, kept)) < count:
        candidates = random.uniform(low, high, (512, len(low)))
        kept.append(candidates[usable(candidates)])
        if len(kept) >= 4 and sum(map(len, kept)) < _RAREST * 512 * len(kept):
            raise InputError(fault)
    return np.concatenate(kept)[:count]
