"""The standard reach policy as a pilot, to be measured beside the baselines."""

import jax
import numpy as np

from coarm.compiling import jit
from coarm.control.motion.flight import PilotFor
from coarm.control.reach import ReachController
from coarm.robots.protocol import Plan


def near_home_pilots(controller: ReachController) -> PilotFor:
    decide = jit(controller.decide)
    jax.block_until_ready(decide(controller.limiter.at_rest(controller.home), controller.home, np.zeros(3)))

    class NearHomePilot:
        def __init__(self, pose: np.ndarray) -> None:
            self._goal = pose[:3, 3]

        def decide(self, plan: Plan, measured: np.ndarray) -> tuple[Plan, bool]:
            proposal, refused = map(np.asarray, decide(plan, measured, self._goal))
            return proposal, bool(refused)

    return NearHomePilot
