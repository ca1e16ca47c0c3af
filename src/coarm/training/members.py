"""What the drivers of several agents share."""

from collections.abc import Sequence
from typing import Protocol

import jax
import numpy as np
from jaxtyping import PyTree

from coarm.consensus.exchange import consensus_error
from coarm.learn.protocol import LearnerState
from coarm.training.session import Driver

_SCORES = ("success_rate", "mean_return")


class Member(Driver, Protocol):
    """The driver of one agent. Between rounds, consensus reads its state and replaces it."""

    state: LearnerState


def team_row(rows: Sequence[dict[str, float]], weights: PyTree) -> dict[str, float]:
    """One check of all agents: the worst of each score, the mean of the rest, and each agent's own scores."""
    row = {}
    for name in rows[0]:
        values = [own[name] for own in rows]
        row[name] = float(np.min(values) if name.endswith(_SCORES) else np.mean(values))
        if name.endswith(_SCORES):
            row |= {f"{name}_{agent}": value for agent, value in enumerate(values)}
    return row | {"consensus_error": consensus_error(weights)}


def stacked(trees: Sequence[PyTree]) -> PyTree:
    return jax.tree.map(lambda *leaves: np.stack(leaves), *trees)


def row_of(tree: PyTree, agent: int) -> PyTree:
    return jax.tree.map(lambda leaf: np.asarray(leaf)[agent], tree)


def all_finite(tree: PyTree) -> bool:
    return all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(tree))
