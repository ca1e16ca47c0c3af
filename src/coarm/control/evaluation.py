"""Reach episodes in MuJoCo, from which every reported success rate comes."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from coarm.arm.arrays import Array
from coarm.arm.kinematics import tilt_of
from coarm.arm.spline import sample
from coarm.cell.cell import Cell
from coarm.physics.arms import JOINT_NOISE, Arms, Mismatch, Motion
from coarm.physics.model import SERVO_STEPS, TIMESTEP
from coarm.runs.trace import Trace
from coarm.tasks.reach.episodes import EPISODE_STEPS, HOLD_STEPS, draw_goals, draw_starts

BATCH = 100  # episodes side by side


Decide = Callable[[Array, Array, Array], tuple[Array, Array]]  # a batch of `ReachController.decide`


class Episodes(NamedTuple):
    """One row an episode, and one column a servo step."""

    goals: Float[Array, "episodes *steps 3"]
    motion: Motion
    commanded: Float[Array, "episodes steps 6"]
    refused: Bool[Array, "episodes decisions"]

    def trace(self, row: int, number: int) -> Trace:
        times = np.arange(1, self.commanded.shape[1] + 1) * TIMESTEP
        return Trace(number, times, self.motion.joints[row], self.commanded[row], self.goals[row])


class Scores(NamedTuple):
    """One row an episode. Error and tilt are the worst of the last 1.5 s."""

    goals: Float[Array, "episodes 3"]
    error: Float[Array, "episodes"]
    tilt_deg: Float[Array, "episodes"]
    shake: Float[Array, "episodes"]  # of the commanded tool about its mean, in the last second
    contact: Bool[Array, "episodes"]
    guard_rate: Float[Array, "episodes"]

    def successes(self, tolerance: float, tilt_deg: float) -> Bool[Array, "episodes"]:
        return (self.error <= tolerance) & (self.tilt_deg <= tilt_deg) & ~self.contact


def standard_episodes(
    cell: Cell, decide: Decide, count: int, seed: int, goals: Float[Array, "count 3"] | None = None
) -> Iterator[Episodes]:
    """Batch after batch, so that memory does not grow with the count."""
    for first in range(0, count, BATCH):
        random = batch_random(seed, first)
        yield play(
            cell, decide, *standard_batch(cell, random, first, min(BATCH, count - first), goals), random
        )


def standard_batch(
    cell: Cell, random: np.random.Generator, first: int, size: int, goals: Float[Array, "count 3"] | None
) -> tuple[Float[Array, "size 6"], Float[Array, "size 3"]]:
    """The starts and the goals."""
    starts = draw_starts(cell, random, size)
    return starts, draw_goals(cell, random, size) if goals is None else goals[first : first + size]


def batch_random(seed: int, first: int) -> np.random.Generator:
    """Training draws from `seed` alone, so these episodes are unseen whatever the seed."""
    return np.random.default_rng([seed, 1 + first // BATCH])


def play(
    cell: Cell,
    decide: Decide,
    starts: Float[Array, "episodes 6"],
    goals: Float[Array, "episodes 3"],
    random: np.random.Generator,
) -> Episodes:
    count, decisions = len(starts), iter(range(EPISODE_STEPS))

    def steer(plans: Array, measured: Array) -> tuple[Array, ...] | None:
        if next(decisions, None) is None:
            return None
        return tuple(np.asarray(part)[:count] for part in decide(*map(_filled, (plans, measured, goals))))

    return Episodes(goals, *drive_arms(cell, steer, starts, random))


def drive_arms(
    cell: Cell,
    steer: Callable[[Array, Array], tuple[Array, ...] | None],
    starts: Float[Array, "episodes 6"],
    random: np.random.Generator,
) -> tuple[Motion, Array, Array]:
    """`steer` turns plans and measured joints into new plans and refusals, until it gives None."""
    count = len(starts)
    arms = Arms(cell, starts, Mismatch.draw(random, count))
    plans = cell.limiter.at_rest(starts)
    times = np.arange(1, SERVO_STEPS + 1) * TIMESTEP
    periods = []
    while decided := steer(plans, arms.joints + random.normal(0, JOINT_NOISE, (count, 6))):
        plans, refused = decided
        targets = sample(plans, times)
        periods.append((targets, refused[:, None], *arms.follow(targets)))
    commanded, refused, *motion = (np.concatenate(part, axis=1) for part in zip(*periods, strict=True))
    return Motion(*motion), commanded, refused


def score(cell: Cell, episodes: Episodes) -> Scores:
    motion, held = episodes.motion, slice(-HOLD_STEPS * SERVO_STEPS, None)
    error = np.linalg.norm(motion.tool_position[:, held] - episodes.goals[:, None], axis=-1)
    tilt = tilt_of(motion.tool_axis[:, held])
    # The commands, because lag hides a flutter that the motors of a real arm would feel.
    resting = cell.kinematics.tool_position(episodes.commanded[:, -1 : -20 * SERVO_STEPS : -SERVO_STEPS])
    return Scores(
        goals=episodes.goals,
        error=error.max(axis=1),
        tilt_deg=np.degrees(tilt.max(axis=1)),
        shake=np.linalg.norm(resting - resting.mean(axis=1, keepdims=True), axis=-1).max(axis=1),
        contact=motion.touching.any(axis=1),
        guard_rate=episodes.refused.mean(axis=1),
    )


def _filled(rows: np.ndarray) -> np.ndarray:
    """A short last batch is padded, to spare compiling for a second size."""
    return np.resize(rows, (BATCH, *rows.shape[1:])).astype(np.float32)
