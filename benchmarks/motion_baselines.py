"""Tunes the baselines of docs/motion.md, on seeds that no reported figure uses.

python benchmarks/motion_baselines.py planner      one setting at a time, around the defaults
python benchmarks/motion_baselines.py predictor    likewise
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import coarm
from coarm.arm.spline import DECISION_PERIOD
from coarm.control.motion.exam import moving_episodes
from coarm.control.motion.flight import PathPilot, cost
from coarm.control.motion.planners import OmplPlanner, Tuning
from coarm.control.motion.scores import Judge
from coarm.control.motion.smoothness import smoothness
from coarm.control.motion.tracking import Steering, Tracker, tuned_baseline
from coarm.control.paths import PathBlocked
from coarm.tasks.follow.fits import Fit, classical_predictor
from coarm.tasks.route.goals import draw_poses, joints_for

CELLS = Path(__file__).parents[1] / "examples" / "cells"
SEED = 5
CHANGES = {
    "step": (0.4, 2.0),
    "margin": (0.008, 0.03),
    "shortcuts": (5, 60),
    "smoothing": (2, 4),
    "room": (0.4, 1.5),
}
STEERING_CHANGES = {"window": (24, 32), "rates": (37, 145), "sharpness": (20, 180), "gain": (0.4, 1.0)}


def planner():
    """On the commands alone, for 50 blocked pairs in each example cell."""
    tunings = [
        Tuning(),
        *(replace(Tuning(), **{name: v}) for name, values in CHANGES.items() for v in values),
    ]
    rows = {tuning: [] for tuning in tunings}
    for file in sorted(CELLS.glob("*.toml")):
        cell = coarm.load_cell(file)
        ompl = OmplPlanner(cell, Tuning(), SEED)
        pairs = joints_for(cell, draw_poses(cell, np.random.default_rng(SEED), 1000)).reshape(-1, 2, 6)
        blocked = [pair for pair in pairs if cost(ompl.flight.straight(*pair)) == np.inf][:50]
        for tuning in tunings:
            ompl.tuning = tuning
            rows[tuning] += [fly(cell, ompl, *pair) for pair in blocked]
    for tuning, results in rows.items():
        planning, moving, jerk = np.nanmean(results, axis=0)
        print(
            f"{planning + moving:.3f} s to the goal, {1000 * planning:5.1f} ms to plan, RMS jerk {jerk:.1f}, "
            f"{np.isnan(results).any(axis=1).sum()} failed: {tuning}"
        )


def fly(cell, planner, start, goal):
    pilot, plans, began = PathPilot(planner, goal), [cell.limiter.at_rest(start)] * 3, time.process_time()
    try:
        plans.append(pilot.decide(plans[-1], start)[0])
        planning = time.process_time() - began
        while decided := pilot.decide(plans[-1], start):
            plans.append(decided[0])
    except PathBlocked:
        return np.nan, np.nan, np.nan
    knots = np.array(plans, float)[None, :, 3]
    return planning, (len(plans) - 3) * DECISION_PERIOD, smoothness(cell, knots, DECISION_PERIOD).rms_jerk[0]


def predictor():
    """Circle fits weighed by likelihood, and for comparison a well-tuned single fit."""
    cell = coarm.default_cell("ur10e")
    judge = Judge(cell, 0.005, 0.5, oriented=False)
    options = {
        "one fading fit": Steering(classical_predictor([Fit(3, 12, 0.58, 0.76)]), 0.9),
        "defaults": tuned_baseline(),
    }
    for name, values in STEERING_CHANGES.items():
        options |= {f"{name} {value}": tuned_baseline(**{name: value}) for value in values}
    for name, steering in options.items():
        (flown,) = moving_episodes(cell, Tracker(cell, steering), 0.25, 30, SEED)
        print(f"{1000 * np.sqrt((judge(flown).scores.error ** 2).mean()):.2f} mm RMS: {name}")


if __name__ == "__main__":
    {"planner": planner, "predictor": predictor}[sys.argv[1]]()
