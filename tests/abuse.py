"""Actions meant to break the limiter, and what its plans then do. The limiter's benchmark uses these too."""

import jax
import jax.numpy as jnp
import numpy as np
from scipy.interpolate import BSpline

from coarm.arm.spline import DECISION_PERIOD
from coarm.cell.loading import default_cell
from coarm.compiling import jit, new_key

WALL = {"min": [-0.9, 0.15, 0], "max": [-0.4, 0.152, 0.5]}  # two millimetres thin
POST = {"min": [-0.3, -0.7, 0], "max": [-0.2, -0.6, 1.2]}
RANGES = {"min_deg": [-100, -150, 10, -200, -170, -60], "max_deg": [100, 0, 175, 30, 60, 60]}


def cells():
    usual = default_cell().changed(tool={"kind": "epick"}, obstacles=[WALL, POST], joints=RANGES)
    return {
        "UR10e, tool, wall and post": usual,
        "the same, fast with low jerk": usual.changed(
            limits={"speed": 2, "acceleration": 6, "jerk": 30, "tool_speed": 2}
        ),
        "the same, slow tool": usual.changed(limits={"tool_speed": 0.25}),
        "UR3e, bare": default_cell("ur3e").changed(limits={"speed": 3, "acceleration": 10}),
        "UR20, gripper": default_cell("ur20").changed(tool={"kind": "2f-85"}),
    }


def abuser(limiter):
    """A batched decision. By its row, an arm gets noise, pushes, reversals, a charge at a gap, or NaN."""

    def one(plan, row, step, seed):
        own = jax.random.fold_in(new_key(seed), row)
        noise, push, lasting = (
            jax.random.uniform(jax.random.fold_in(own, n), (6,), minval=-1)
            for n in (step, 1000 + step // 25, 2000)
        )
        slopes = limiter.collision.slopes(limiter.kinematics.frames(plan[3]))
        chosen = slopes[jax.random.randint(own, (), 0, len(slopes))]
        nearest = slopes[jnp.argmin(limiter.gaps(plan[3]) + 10 * (jnp.abs(slopes).max(axis=1) < 0.01))]
        kinds = [
            noise,
            jnp.sign(push),
            jnp.sign(lasting) * (-1.0) ** (step // (1 + row % 7)),
            -jnp.sign(chosen),
        ]
        kinds += [-jnp.sign(nearest) + 0.3 * noise, jnp.where(noise > 0.9, jnp.nan, 1e6 * push)]
        return limiter.decide(plan, jnp.stack(kinds)[row % 6] * limiter.limits.speed)

    return jit(jax.vmap(one, (0, 0, None, None)))


def worst_use(cell, knots, rate=200):
    """The largest share of each limit that is used, by differences of the sampled path, and the least gap."""
    count = knots.shape[1]
    spline = BSpline((np.arange(count + 4) - 3) * DECISION_PERIOD, np.asarray(knots, float), 3, axis=1)
    path = spline(np.arange(0, (count - 3) * DECISION_PERIOD, 1 / rate))
    limits, middle = cell.limiter.limits, (cell.limiter.limits.upper + cell.limiter.limits.lower) / 2
    tool_speed = np.linalg.norm(np.diff(cell.kinematics.tool_position(path), axis=1), axis=-1) * rate
    return {
        "range": np.max(np.abs(path - middle) / (limits.upper - middle)),
        "speed": np.max(np.abs(np.diff(path, 1, axis=1)) * rate / limits.speed),
        "acceleration": np.max(np.abs(np.diff(path, 2, axis=1)) * rate**2 / limits.acceleration),
        "jerk": np.max(np.abs(np.diff(path, 3, axis=1)) * rate**3 / limits.jerk),
        "tool speed": tool_speed.max() / limits.tool_speed,
    }, cell.limiter.gaps(path).min()


def abused_knots(cell, decide, starts, seed, steps=100):
    """Every committed knot, and then the last plan's stop."""
    plans, rows = cell.limiter.at_rest(starts), np.arange(len(starts))
    knots = [plans[:, :3]]
    for step in range(steps):
        plans = decide(plans, rows, step, seed)[0]
        knots.append(np.asarray(plans)[:, 3:4])
    return np.concatenate([*knots, np.asarray(plans)[:, 4:]], axis=1)
