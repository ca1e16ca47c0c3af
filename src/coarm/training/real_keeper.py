"""Keeping the best policy so far, judged by the real attempts alone."""

import jax
import numpy as np
from jaxtyping import PyTree

from coarm.training.members import all_finite

BLOCK = 16  # greedy attempts
_WORSE = 4  # fewer lifts in a block than the best had, which chance seldom gives


class Keeper:
    """A block of greedy attempts is credited to the policy in its middle."""

    def __init__(self, policy: PyTree) -> None:
        self.state = {"best": _copied(policy), "middle": _copied(policy), "lifts": np.array(-1)}

    def note(self, greedy_lifts: list[bool], policy: PyTree) -> None:
        """Call it after each greedy attempt, with all of them so far."""
        within, lifts = len(greedy_lifts) % BLOCK, sum(greedy_lifts[-BLOCK:])
        if within == BLOCK // 2 and all_finite(policy):
            self.state["middle"] = _copied(policy)
        if within == 0 and lifts >= self.state["lifts"]:
            self.state |= {"best": self.state["middle"], "lifts": np.array(lifts)}

    def prefers_best(self, greedy_lifts: list[bool], latest: PyTree) -> bool:
        return bool(sum(greedy_lifts[-BLOCK:]) <= self.state["lifts"] - _WORSE) or not all_finite(latest)


def _copied(tree: PyTree) -> PyTree:
    return jax.tree.map(np.array, tree)
