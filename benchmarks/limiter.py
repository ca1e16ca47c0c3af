"""The limiter under abuse, and what it adds to the fastest move.

usage: python benchmarks/limiter.py [EPISODES [MUJOCO_EPISODES [CELL_NUMBER...]]]
"""

import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

from coarm.arm.spline import DECISION_PERIOD, knot_weights, sample
from coarm.cell.loading import default_cell
from coarm.cell.reachability import joints_at
from coarm.compiling import jit
from coarm.physics.arms import Arms, Mismatch
from coarm.physics.model import TIMESTEP
from coarm.tasks.reach import servo
from coarm.tasks.reach.episodes import draw_goals, draw_starts

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import abuse

BATCH = 200


def model_judge(cell):
    """Limits are exact from the knots' differences. Tool speed is at 80 Hz, and the lagging arm at 20 Hz."""
    limiter, limits = cell.limiter, cell.limiter.limits

    def one(knots, pull):
        def lag(joints, recent):
            joints = servo.follow(joints, recent, pull)
            return joints, joints

        padded = jnp.concatenate([jnp.tile(knots[0], (servo.KNOTS, 1)), knots])
        windows = padded[np.arange(len(knots))[:, None] + np.arange(1, servo.KNOTS + 1)]
        times = np.arange(4 * (len(knots) - 3)) * DECISION_PERIOD / 4
        path, speeds = (knot_weights(times, len(knots), order) @ (knots - knots[0]) for order in (0, 1))
        jacobians = limiter.kinematics.jacobian(limiter.kinematics.frames(path + knots[0]))
        tool_speed = jnp.linalg.norm((speeds[..., None] * jacobians).sum(axis=1), axis=-1).max()
        return tool_speed / limits.tool_speed, limiter.gaps(jax.lax.scan(lag, knots[0], windows)[1]).min()

    judge = jit(jax.vmap(one))

    def judged(knots, pulls):
        tool_speed, gap = judge(knots, pulls)
        exact, middle = knots.astype(float), (limits.upper + limits.lower) / 2
        rates = enumerate((limits.speed, limits.acceleration, limits.jerk), start=1)
        used = [np.max(abs(np.diff(exact, n, axis=1)) / DECISION_PERIOD**n / limit) for n, limit in rates]
        return [np.max(abs(exact - middle) / (limits.upper - middle)), *used, tool_speed.max(), -gap.min()]

    return judged


def under_abuse(episodes, in_mujoco, numbers):
    print("| Cell | Range | Speed | Acceleration | Jerk | Tool speed | Least gap, mm | MuJoCo contacts |")
    cells = abuse.cells()
    for name, cell in [list(cells.items())[number] for number in numbers] or cells.items():
        random, decide, judge = np.random.default_rng(1), abuse.abuser(cell.limiter), model_judge(cell)
        worst, contacts = [], 0
        for batch in range(episodes // len(cells) // BATCH):
            starts = draw_starts(cell, random, BATCH)
            knots = abuse.abused_knots(cell, decide, starts, seed=100 + batch)
            worst.append(judge(knots, servo.response(*random.uniform((0, 0.005), (0.1, 0.06), (BATCH, 2)).T)))
            if batch < in_mujoco // len(cells) // BATCH:
                targets = sample(knots, np.arange(0, (knots.shape[1] + 3) * DECISION_PERIOD, TIMESTEP))
                contacts += (
                    Arms(cell, starts, Mismatch.draw(random, BATCH)).follow(targets).touching.any(1).sum()
                )
        *used, gap = np.max(worst, axis=0)
        print(
            f"| {name} | {' | '.join(f'{share:.5f}' for share in used)} | {-1000 * gap:.1f} | {contacts} |",
            flush=True,
        )


def fastest_move(distance, speed, acceleration, jerk):
    """The time of the seven-phase profile, for moves long enough to reach full acceleration."""
    ramp = acceleration / jerk
    peak = np.minimum(speed, acceleration * (np.sqrt(ramp**2 / 4 + distance / acceleration) - ramp / 2))
    return distance / peak + peak / acceleration + ramp


def time_added(moves=1000):
    """Standard starts and goals, by a proposer that asks for the highest speed from which it can stop."""
    cell, random = default_cell().changed(limits={"tool_speed": 10}), np.random.default_rng(2)
    starts, ends = draw_starts(cell, random, moves), joints_at(cell, draw_goals(cell, random, moves))
    decide, plans = jit(jax.vmap(cell.limiter.decide)), cell.limiter.at_rest(starts)
    unit, knots = 0.999 * cell.limits.acceleration * DECISION_PERIOD**2, [plans[:, :3]]
    for _ in range(60):
        left = ends - plans[:, 3]
        most = np.abs(left).max(axis=1, keepdims=True)
        steps = np.floor((np.sqrt(1 + 8 * most / unit) - 1) / 2)
        speed = (most / (steps + 1) + unit * steps / 2) / DECISION_PERIOD
        plans = np.asarray(decide(plans, speed * left / np.maximum(most, 1e-12))[0])
        knots.append(plans[:, 3:4])
    times = np.arange(0, 3, 0.001)
    arrived = np.abs(sample(np.concatenate(knots, axis=1), times) - ends[:, None]).max(axis=2) < 2e-6
    assert arrived[:, -1].all()
    taken = times[len(times) - np.argmin(arrived[:, ::-1], axis=1)]
    best = fastest_move(
        np.abs(ends - starts).max(axis=1), cell.limits.speed, cell.limits.acceleration, cell.limits.jerk
    )
    added = np.percentile(taken / best - 1, [50, 90, 100])
    print("Added to the fastest move: median {:.1%}, 90th percentile {:.1%}, worst {:.1%}".format(*added))
    print(f"Over 10% on {np.mean(taken > 1.1 * best):.1%}; at most {1000 * (taken - best).max():.0f} ms")


if __name__ == "__main__":
    episodes, in_mujoco = [*map(int, sys.argv[1:]), 100_000, 1000][0], [*map(int, sys.argv[2:]), 1000][0]
    time_added()
    if episodes:
        under_abuse(episodes, in_mujoco, map(int, sys.argv[3:]))
