"""Tunes the baselines of docs/motion.md, on seeds that no reported figure uses.

python benchmarks/motion_baselines.py planner      one setting at a time, around the defaults
python benchmarks/motion_baselines.py predictor    Optuna over the fit and the gain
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
from coarm.control.motion.scores import Judge, smoothness
from coarm.control.motion.tracking import Steering, Tracker
from coarm.control.paths import PathBlocked
from coarm.tasks.follow.fits import Fit, fixed_predictor
from coarm.tasks.route.goals import draw_poses, joints_for

CELLS = Path(__file__).parents[1] / "examples" / "cells"
SEED = 5
CHANGES = {
    "step": (0.4, 2.0),
    "margin": (0.015, 0.05),
    "shortcuts": (5, 60),
    "smoothing": (2, 4),
    "room": (0.4, 1.5),
}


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
    import optuna

    cell = coarm.default_cell("ur10e")
    judge = Judge(cell, 0.005, 0.5, oriented=False)

    def rms_mm(trial):
        fit = Fit(
            terms=trial.suggest_int("terms", 2, 3),
            window=trial.suggest_int("window", 8, 40),
            turn_rate=trial.suggest_float("turn_rate", 0.01, 1.7),
            forgetting=trial.suggest_float("forgetting", 0.7, 1),
        )
        tracker = Tracker(cell, Steering(fixed_predictor(fit), trial.suggest_float("gain", 0.1, 1)))
        (flown,) = moving_episodes(cell, tracker, 0.25, 30, SEED)
        return 1000 * np.sqrt((judge(flown).scores.error ** 2).mean())

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(n_startup_trials=6, seed=SEED))
    study.enqueue_trial({"terms": 3, "window": 24, "turn_rate": 0.9, "forgetting": 0.97, "gain": 0.4})
    study.optimize(rms_mm, n_trials=30)
    print(f"{study.best_value:.2f} mm RMS: {study.best_params}")


if __name__ == "__main__":
    {"planner": planner, "predictor": predictor}[sys.argv[1]]()
