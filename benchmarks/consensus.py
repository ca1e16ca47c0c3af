"""Steps for each agent until the worst one has 95% within 20 mm and 5 degrees, and what many agents cost.

usage: python benchmarks/consensus.py steps [NAME...] | quarters | scaling [AGENTS...]
"""

import itertools
import resource
import sys
import time

import jax
import numpy as np
import processes

from coarm.cell.loading import default_cell
from coarm.consensus.exchange import Consensus, size_in_bytes
from coarm.consensus.graphs import named_graph
from coarm.consensus.rules import Average
from coarm.control.reach import ReachController
from coarm.learn.protocol import Spaces
from coarm.tasks.reach.observation import OBSERVATION_SIZE
from coarm.tasks.reach.task import ReachTask
from coarm.training.compiled import CompiledDriver
from coarm.training.members import row_of, stacked
from coarm.training.settings import ReachSettings
from coarm.workflows.eval_reach import Decisions, measure

SEEDS = range(10)  # tuning used 100 to 102
GOAL = (0.02, 5.0)

SHARED = {"reward_scale": 0.1, "temperature": 0.06}
ADAM = SHARED | {"learning_rate": 4e-3, "target_rate": 0.15, "warm_up": 500}
MUON = SHARED | {"optimiser": "muon", "learning_rate": 5e-3, "half_life": 400, "ramp": 60, "target_rate": 0.2}
MUON |= {"discount": 0.95, "entropy": 0, "warm_up": 500}
FOUR = MUON | {"learning_rate": 6e-3, "half_life": 300, "discount": 0.94, "entropy": -0.5}
TWELVE = MUON | {"learning_rate": 8e-3, "half_life": 200, "ramp": 30, "discount": 0.92, "entropy": -1}
TWELVE |= {"temperature": 0.03}

# Name: agents, arms for each, hindsight copies, the most steps, and the learner's settings.
SETUPS = {
    "one": (1, 1, 4, 4000, MUON),
    "one, Adam": (1, 1, 4, 6000, ADAM),
    "one, 4 updates": (1, 1, 4, 3000, MUON | {"updates": 4, "half_life": 1000, "target_rate": 0.1}),
    "one, 12 updates": (1, 1, 4, 2000, MUON | {"updates": 12, "half_life": 1000, "target_rate": 0.05}),
    "ring of 4": (4, 1, 2, 2000, FOUR | {"warm_up": 200}),
    "central 4": (1, 4, 2, 2000, FOUR | {"warm_up": 800, "batch": 512}),
    "ring of 12": (12, 1, 2, 1000, TWELVE | {"warm_up": 100}),
    "central 12": (1, 12, 2, 1000, TWELVE | {"warm_up": 1200, "batch": 1536}),
}


class Setup:
    """One compiled driver, started afresh for each seed."""

    def __init__(self, agents, arms, hindsight, most, learner, cells=None):
        learner = {"batch": 128, "updates": 1, "final_rate": 1.0, "capacity": 30_000} | learner
        settings = ReachSettings(algo="sac", arms_per_agent=arms, hindsight=hindsight, learner=learner)
        self.agents, self.most, self.learner = agents, most, settings.build_learner()
        exam = ReachTask(default_cell(), *GOAL, seed=77)
        tasks = (
            [ReachTask(cell, *GOAL) for cell in cells]
            if cells
            else [ReachTask(default_cell(), *GOAL)] * agents
        )
        consensus = Consensus(named_graph("ring", agents), Average()) if agents > 1 else None
        self.driver = CompiledDriver(tasks, exam, self.learner, self.state(0), settings, consensus)
        self.around = jax.tree.map(np.array, self.driver.snapshot()[1])

    def state(self, seed):
        return self.learner.init(seed, Spaces(OBSERVATION_SIZE, 6, self.most))

    def restart(self, seed):
        state = self.state(seed)
        self.driver.restore((stacked([state] * self.agents) if self.agents > 1 else state, self.around))
        self.driver.seed = np.uint32(seed)

    def steps_until(self, seed, rate):
        """A run that never gets there counts as infinite."""
        self.restart(seed)
        for start in range(0, self.most, 100):
            self.driver.advance(start, start + 100)
            if all(self.driver.check_agent(agent)["success_rate"] >= rate for agent in range(self.agents)):
                return start + 100
        return np.inf


def steps(names):
    for name in names or SETUPS:
        setup = Setup(*SETUPS[name])
        found = [setup.steps_until(seed, 0.95) for seed in SEEDS]
        print(f"| {name} | {np.median(found):,.0f} | {sorted(found)} |", flush=True)


def quarters():
    whole = default_cell()
    cells = [
        whole.changed(workspace={"min": [x, y, 0.05], "max": [x + 0.275, y + 0.5, 0.5]})
        for x, y in itertools.product((-1, -0.725), (-0.5, 0))
    ]
    agents, arms, hindsight, _, learner = SETUPS["ring of 4"]
    together = Setup(agents, arms, hindsight, 3000, learner, cells)
    found = [together.steps_until(seed, 0.99) for seed in SEEDS]
    print(
        f"Together, steps until each has 99% of the whole table: {np.median(found):,.0f} {sorted(found)}",
        flush=True,
    )
    last = together.learner.policy(row_of(together.driver.state.weights, 0))
    controller = ReachController(last, whole)
    print(
        "The last seed's first agent:",
        measure(whole, Decisions(controller).of(controller), *GOAL, 500, 0).summary,
    )

    alone, best = Setup(*SETUPS["one"], cells[:1]), []
    for seed in SEEDS:
        alone.restart(seed)
        rates = []
        for start in range(0, 4000, 500):
            alone.driver.advance(start, start + 500)
            rates.append(100 * alone.driver.check()["success_rate"])
        best.append(max(rates))
    print(f"Alone, the best % of the whole table in 4,000 steps: {processes.spread(best, 0)}")


def scaling(counts):
    """Each count in a process of its own, for its peak memory."""
    if len(counts) != 1:
        for agents in counts or (4, 16, 64):
            print(processes.timed(sys.executable, __file__, "scaling", agents).json, flush=True)
        return
    setup = Setup(int(counts[0]), *SETUPS["ring of 4"][1:])
    setup.driver.advance(0, 1)
    setup.driver.is_finite()
    began = time.perf_counter()
    setup.driver.advance(1, 51)
    setup.driver.is_finite()
    each = (time.perf_counter() - began) / 50 / setup.agents
    sent, peak = 2 * size_in_bytes(Average().message(setup.state(0))), resource.getrusage(0).ru_maxrss // 1024
    print(
        f'{{"agents": {setup.agents}, "ms_each": {1000 * each:.2f}, "peak_mb": {peak}, "bytes_each": {sent}}}'
    )


if __name__ == "__main__":
    {"steps": steps, "quarters": lambda _: quarters(), "scaling": scaling}[sys.argv[1]](sys.argv[2:])
