"""Agents on Ray: what an exchange costs, the pace beside a slow agent, and lockstep against one process.

usage: .ci/ray --exec python benchmarks/ray_pace.py
"""

import tempfile
import time
from pathlib import Path

import numpy as np

import coarm
from coarm.consensus.exchange import Consensus
from coarm.consensus.graphs import named_graph
from coarm.learn.protocol import Spaces
from coarm.training.ray_cluster import connected, ray_team


def paced(seconds):
    """A member that sleeps through its rounds, as a robot with a core of its own would seem to the others."""

    class Paced:
        steps_per_round = 1

        def __init__(self, agent):
            self.seconds, self.state = seconds[agent], coarm.SAC(capacity=1).init(0, Spaces(33, 6, 1))

        def advance(self, start, stop):
            time.sleep(self.seconds * (stop - start))

        def is_finite(self):
            return True

    return Paced


def rounds_a_second(folder, seconds, staleness, rounds):
    consensus = Consensus(named_graph("ring", len(seconds)), coarm.Average())
    with ray_team("auto", paced(seconds), consensus, staleness, folder) as team:
        team.advance(0, 2)
        began = time.perf_counter()
        for start in range(2, rounds + 2, 5):  # stretches of a quarter second, as in training
            team.advance(start, start + 5)
        return rounds / (time.perf_counter() - began)


def lockstep(folder):
    options = {"agents": 2, "steps": 96_000, "tolerance": 0.002}
    here = coarm.train_reach(out=folder / "here", **options)
    there = coarm.train_reach(out=folder / "there", ray="auto", **options)
    print(f"apg, 2 agents, in MuJoCo: {here.success_rate:.1%} in process, {there.success_rate:.1%} on Ray")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, connected("local"):
        folder, usual = Path(scratch), np.full(4, 0.05)
        alike, beside_slow = (rounds_a_second(folder, usual * [1, 1, 1, slow], 100, 150) for slow in (1, 10))
        print(f"Rounds of 50 ms a second: {alike:.1f} alike; {beside_slow:.1f} beside one ten times slower")
        print(f"A lockstep exchange: {1000 / rounds_a_second(folder, 0 * usual, 0, 200):.1f} ms")
        lockstep(folder)
