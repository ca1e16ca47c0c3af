"""coarm beside Stable-Baselines3 and SBX, each as a whole process from cold caches, in one run.

usage: python benchmarks/against_peers.py [--python PEERS_PYTHON] [--seeds N] [reach] [pendulum] [updates]

The peers get an environment of their own, .venv-peers, which is built on first use.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import jax
import numpy as np
import processes

from coarm import SAC
from coarm.compiling import jit, new_key
from coarm.learn.protocol import Spaces, Steps
from coarm.tables import read_columns

ROOT = Path(__file__).parents[1]

# The best that tuning on seed 100 found. SBX can also delay its actor's updates.
_REACH = {
    "gamma": 0.92,
    "ent_coef": "auto_0.05",
    "train_freq": 4,
    "learning_starts": 1500,
    "check_every": 3200,
}
_SBX = {
    "envs": 16,
    "batch_size": 64,
    "learning_rate": 4e-3,
    "tau": 0.05,
    "gradient_steps": 24,
    "policy_delay": 2,
}
_SB3 = {"envs": 32, "batch_size": 256, "learning_rate": 6e-3, "tau": 0.1, "gradient_steps": 16}
_PENDULUM = {"envs": 8, "batch_size": 64, "learning_rate": 6e-3, "gamma": 0.98, "tau": 0.05}
_PENDULUM |= {"ent_coef": "auto_0.05", "train_freq": 4, "gradient_steps": 24, "check_every": 500}
PEERS = {
    "reach": {"sbx": _REACH | _SBX, "sb3": _REACH | _SB3},
    "pendulum": {"sbx": _PENDULUM, "sb3": _PENDULUM},
    "updates": {"sbx": {"envs": 16}, "sb3": {"envs": 16}},
}
_LOOSE = ("train", "reach", "--tolerance", 0.01, "--tilt-deg", 3, "--until", 0.99)
OURS = {
    "reach": {"coarm apg": _LOOSE, "coarm sac": (*_LOOSE, "--algo", "sac")},
    "pendulum": {"coarm sac": ("train", "gym", "Pendulum-v1", "--until=-200")},
}


def peers_python():
    folder = ROOT / ".venv-peers"
    if not (folder / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        packages = ["stable-baselines3==2.9.2", "sbx-rl==0.28.0", "torch==2.13.0"]
        subprocess.run([folder / "bin/pip", "install", *packages, "-e", ROOT], check=True)
        (folder / "installed").touch()
    return folder / "bin/python"


def run_peer(python, library, job, seed):
    return processes.timed(
        python, ROOT / "benchmarks/peer.py", library, job, seed, json.dumps(PEERS[job][library])
    )


def run_ours(words, seed, target):
    """Until the policy is on disk, which is where a peer's clock stops too."""
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(scratch) / "run"
        began = processes.coarm(*words, "--seed", seed, "--out", run).began
        score = "success_rate" if target > 0 else "mean_return"
        steps, seconds, scores = read_columns(run / "metrics.csv", ["steps", "seconds", score]).T
        whole = (run / "policy.safetensors").stat().st_mtime - began
    return (whole if scores[-1] >= target else np.inf), steps[-1], learning_seconds(seconds), 0


def learning_seconds(check_times):
    """Without start-up and compiling: the usual time from check to check, for each check that it took."""
    return np.median(np.diff(check_times)) * len(check_times) if len(check_times) > 1 else np.nan


def race(python, job, seeds):
    rows = {}
    for seed in range(seeds):
        for name, words in OURS[job].items():
            rows.setdefault(name, []).append(run_ours(words, seed, 0.99 if job == "reach" else -200))
        for library in PEERS[job]:
            run = run_peer(python, library, job, seed)
            found = run.json
            whole = found["at"] - run.began if found["reached"] else np.inf
            share = found["environment_seconds"] / whole
            rows.setdefault(library, []).append(
                (whole, found["steps"], learning_seconds(found["times"]), share)
            )
    print(f"| {job} | Seconds, whole process | Seconds learning | Steps | In our environment |")
    for name, runs in rows.items():
        whole, steps, learning, share = np.array(runs).T
        columns = (processes.spread(whole), f"{np.median(learning):.2f}", processes.spread(steps, 0))
        print(f"| {name} | {' | '.join(columns)} | {np.median(share):.0%} |", flush=True)


def our_update_rate():
    learner = SAC(updates=64)
    steps = Steps(*(np.ones(shape, np.float32) for shape in ((16, 33), (16, 6), (16,), (16, 33), (16,))))
    update, state, rates = jit(learner.update, donate_argnums=0), learner.init(0, Spaces(33, 6, 1000)), []
    steps = jax.tree.map(
        lambda ones: np.random.default_rng(0).uniform(size=ones.shape).astype(ones.dtype), steps
    )
    for _ in range(6):
        began = time.perf_counter()
        for _ in range(5):
            state = update(state, steps, new_key(0))
        jax.block_until_ready(state)
        rates.append(5 * 64 / (time.perf_counter() - began))
    return max(rates)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("jobs", nargs="*", default=list(PEERS))
    parser.add_argument("--python")
    parser.add_argument("--seeds", type=int, default=5)
    asked = parser.parse_args()
    python = asked.python or peers_python()
    for job in asked.jobs:
        if job == "updates":
            rates = {library: run_peer(python, library, job, 0).json["rate"] for library in PEERS[job]}
            print(
                "SAC updates a second:",
                {name: round(rate) for name, rate in (rates | {"coarm": our_update_rate()}).items()},
            )
        else:
            race(python, job, asked.seeds)
