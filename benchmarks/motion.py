"""The figures of docs/motion.md. Each run trains with the defaults, and needs the extra `plan`.

python benchmarks/motion.py wall|bin|shelf    an example cell, beside every baseline
python benchmarks/motion.py random            ten cells with random boxes, beside RRT-Connect
python benchmarks/motion.py moving            goals that move, beside differential IK
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import coarm

CELLS = Path(__file__).parents[1] / "examples" / "cells"
TRAINING_SEED, EXAM_SEED = 100, 2000
TOLERANCE = 0.002


def example(name, folder):
    command = [sys.executable, "-m", "coarm", "train", "reach", "--cell", CELLS / f"{name}.toml"]
    cold, began = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(folder / "cache")}, time.monotonic()
    subprocess.run(
        [*command, "--seed", str(TRAINING_SEED), "--out", folder / name],
        env=cold,
        capture_output=True,
        check=True,
    )
    print(f"{name}: trained in {time.monotonic() - began:.1f} s, whole process")
    for episodes, baselines in ((1000, ("rrt-connect",)), (100, ("rrt", "diff-ik"))):
        result = coarm.eval(
            folder / name, episodes=episodes, seed=EXAM_SEED, tolerance=TOLERANCE, baseline=baselines
        )
        print(
            result,
            *(f"{each.detours}" for each in (result, *result.baselines.values())),
            sep="\n",
            flush=True,
        )


def random_cell(seed):
    """One to three boxes with sides of 5 to 30 cm, on the table under the workspace."""
    random, cell = np.random.default_rng(seed), coarm.default_cell("ur10e").changed(tool={"kind": "epick"})
    boxes = []
    for _ in range(random.integers(1, 4)):
        sides, middle = (
            random.uniform(0.05, 0.3, 3),
            random.uniform(cell.workspace.min[:2], cell.workspace.max[:2]),
        )
        boxes.append({"min": [*(middle - sides[:2] / 2), 0], "max": [*(middle + sides[:2] / 2), sides[2]]})
    return cell.changed(obstacles=boxes)


def random_boxes(folder):
    for seed in range(TRAINING_SEED, TRAINING_SEED + 10):
        run = coarm.train_reach(cell=random_cell(seed), seed=seed, out=folder / str(seed), brief=True).run
        own = coarm.eval(
            run, episodes=500, seed=EXAM_SEED + seed, tolerance=TOLERANCE, baseline=("rrt-connect",)
        )
        print(
            f"cell {seed}: {own.detours['episodes']} detours, {own.success_rate_of_solved:.1%} of the solved"
        )
        for name, each in ({"policy": own} | own.baselines).items():
            moving = each.seconds_to_goal - each.first_motion_ms["mean"] / 1000
            print(
                f"  {name}: success {each.success_rate:.1%}, contacts {each.collisions}, "
                f"moving {moving:.3f} s, RMS jerk "
                f"{each.rms_jerk:.1f}, smooth {each.smooth_rate:.1%}, guard {each.guard_rate:.3%}",
                flush=True,
            )


def moving(folder):
    for seed in range(TRAINING_SEED, TRAINING_SEED + 3):
        run = coarm.train_reach(moving=True, seed=seed, out=folder / str(seed), brief=True).run
        first = seed == TRAINING_SEED
        print(coarm.eval(run, episodes=1000 if first else 200, seed=EXAM_SEED, baseline=("diff-ik",) * first))
        print(
            coarm.eval(run, episodes=100, seed=EXAM_SEED, goal_speed=0, baseline=("diff-ik",) * first),
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        special = {"random": random_boxes, "moving": moving}.get(sys.argv[1])
        special(Path(temporary)) if special else example(sys.argv[1], Path(temporary))
