"""How fast agents come to agree, from the spectrum of the matrix that mixes them."""

import functools

import numpy as np

from coarm.consensus.graphs import Graph
from coarm.errors import InputError


def agreement_rate(matrices: np.ndarray) -> float:
    """The share of disagreement that an exchange leaves, in the long run. One matrix a phase."""
    cycle = functools.reduce(lambda product, matrix: matrix @ product, matrices)
    # Taking away the mean removes the common mode, in which all agents move together.
    eigenvalues = np.linalg.eigvals(cycle - cycle.mean(axis=0))
    return float(np.abs(eigenvalues).max() ** (1 / len(matrices)))


def average_rate(graph: Graph) -> float:
    kept = 1 - graph.shares.sum(axis=2)
    return agreement_rate(graph.shares + kept[..., None] * np.eye(graph.agents))


def laplacian_rate(graph: Graph, coupling: float, gain: float, memory: float) -> float:
    """Refuses gains with which disagreement would not die out."""
    rate = agreement_rate(memory * np.eye(graph.agents) - coupling * gain * graph.laplacians)
    if rate > 1 - 1e-9:
        largest = np.abs(np.linalg.eigvals(graph.laplacians)).max()
        bound = (1 + memory) / largest
        raise InputError(
            f"this mixing is unstable: with coupling {coupling:g} and gain {gain:g} it has an eigenvalue of "
            f"size {rate:.3g}, which must be below 1. The Laplacian's largest eigenvalue is {largest:.3g}, "
            f"so coupling x gain must be between 0 and {bound:.3g}: use a gain below {bound / coupling:.3g}."
        )
    return rate
