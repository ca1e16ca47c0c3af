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

_BATCH = 256
_RAREST = 0.02  # the smallest share of a region that may be usable
_NO_ROOM = "the obstacles leave the arm almost nowhere to go in the workspace. Move them, or the workspace."


def draw_starts(cell: Cell, random: np.random.Generator, count: int) -> Float[Array, "count 6"]:
    limits = cell.limiter.limits
    low = np.maximum(cell.home - START_SPREAD, limits.lower)
    high = np.minimum(cell.home + START_SPREAD, limits.upper)
    return usable(
        lambda size: random.uniform(low, high, (size, 6)),
        lambda joints: is_clear(cell, joints),
        count,
        "nearly every pose around arm.home_deg touches something. Choose a home with more room.",
    )


def draw_goals(
    cell: Cell, random: np.random.Generator, count: int, evenness: float = 1
) -> Float[Array, "count 3"]:
    """Anywhere in the workspace where the obstacles leave room. Evenness below 1 favours its faces."""
    low, high = np.array(cell.workspace.min), np.array(cell.workspace.max)
    return usable(
        lambda size: low + (high - low) * random.beta(evenness, evenness, (size, 3)),
        lambda goals: is_clear(cell, joints_at(cell, goals)) if cell.obstacles else np.ones(len(goals), bool),
        count,
    )


def usable(
    draw: Callable[[int], np.ndarray],
    is_usable: Callable[[np.ndarray], np.ndarray],
    count: int,
    fault: str = _NO_ROOM,
) -> np.ndarray:
    kept: list[np.ndarray] = []
    while sum(map(len, kept)) < count:
        candidates = draw(_BATCH)
        kept.append(candidates[is_usable(candidates)])
        if len(kept) >= 8 and sum(map(len, kept)) < _RAREST * _BATCH * len(kept):
            raise InputError(fault)
    return np.concatenate(kept)[:count]
