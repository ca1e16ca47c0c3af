"""The standard reach task with default settings: accuracy on every arm, and the time of each interface.

usage: python benchmarks/reach.py accuracy [ARM:SEED...] | times
"""

import sys
import tempfile
import time
from pathlib import Path

import gymnasium
import numpy as np
import processes

import coarm
from coarm.arm.models import MODELS

SEED = 11  # tuning used others


def accuracy(folder, runs):
    print("| Arm | Seed | Success | At least | Median mm | Worst mm | Worst tilt | Shake p99 | Contacts |")
    for arm, seed in runs:
        run = coarm.train_reach(arm=arm, seed=seed, out=folder / f"{arm}-{seed}").run
        found = coarm.eval(run, seed=1000 + seed)
        print(
            f"| {found.arm} | {seed} | {found.success_rate:.1%} | {found.confidence_interval[0]:.1%} | "
            f"{found.error_mm['median']:.2f} | {found.error_mm['max']:.2f} | "
            f"{found.tilt_error_deg['max']:.2f} | {found.shake_mm['p99']:.2f} | {found.collisions} |",
            flush=True,
        )


def times(folder):
    def show(name, runs):
        seconds, peak = processes.spread([run.seconds for run in runs], 2), max(run.megabytes for run in runs)
        print(f"| {name} | {seconds} | {peak:.0f} |", flush=True)

    print("| | Seconds | Peak MB |")
    show("`coarm --help`", [processes.coarm("--help") for _ in range(9)])
    train = ("train", "reach", "--out")
    show(
        "`coarm train reach`",
        [processes.coarm(*train, folder / str(n), cache=folder / f"cache{n}") for n in range(3)],
    )
    show("the same, compiled before", [processes.coarm(*train, folder / "warm", cache=folder / "cache0")])
    for episodes in (1000, 10_000):
        show(
            f"`coarm eval`, {episodes:,} episodes",
            [processes.coarm("eval", folder / "0", "--episodes", episodes)],
        )
    for count in (1, 16, 1024):
        env = gymnasium.make("coarm/Reach-v0") if count == 1 else gymnasium.make_vec("coarm/Reach-v0", count)
        env.reset(seed=0)
        action, stamps = env.action_space.sample(), []
        for _ in range(99):
            env.step(action)
            stamps.append(time.perf_counter())
        print(f"Gymnasium, {count} arms: {count / np.median(np.diff(stamps)):,.0f} steps a second")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1] == "times":
            times(Path(scratch))
        else:
            chosen = [(word.partition(":")[0], int(word.partition(":")[2])) for word in sys.argv[2:]]
            usual = [(arm, SEED) for arm in MODELS] + [("ur10e", SEED + n) for n in range(1, 5)]
            accuracy(Path(scratch), chosen or usual)
