"""One exchange of messages over a graph."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Bool, PyTree

from coarm.arm.arrays import Array
from coarm.compiling import new_key
from coarm.consensus.graphs import Graph
from coarm.consensus.rules import Links, Mixer


class Consensus:
    """Exchange number n follows round (n + 1) * `every` - 1. `lost` is the share of messages to drop."""

    def __init__(self, graph: Graph, rule: Mixer, every: int = 1, lost: float = 0.0, seed: int = 0) -> None:
        self.graph, self.rule, self.every, self.lost, self.seed = graph, rule, every, lost, seed
        # Each agent's neighbours, padded with others whose share is 0, so that the work grows with the edges.
        most = graph.hears.sum(axis=2).max()
        self.neighbours = np.argsort(~graph.hears, axis=2, kind="stable")[..., :most]
        self.shares = np.take_along_axis(graph.shares, self.neighbours, axis=2).astype(np.float32)

    def mix_all(self, messages: PyTree, exchange: Array) -> PyTree:
        """Each leaf has one row an agent."""
        neighbours = jnp.asarray(self.neighbours)[exchange % len(self.neighbours)]
        sound = jax.vmap(is_finite, axis_size=self.graph.agents)(messages)

        def one(agent: Array, own: PyTree, others: Array) -> PyTree:
            heard = jax.tree.map(lambda rows: jnp.asarray(rows)[others], messages)
            return self.mix_one(agent, own, heard, sound[others], exchange)

        return jax.vmap(one)(jnp.arange(self.graph.agents), messages, neighbours)

    def mix_one(
        self, agent: Array, own: PyTree, heard: PyTree, sound: Bool[Array, "neighbours"], exchange: Array
    ) -> PyTree:
        """The share of a message that is missing or unsound stays with the agent, so the shares sum to 1."""
        shares = jnp.asarray(self.shares)[exchange % len(self.shares), agent]
        arrived = sound & (shares > 0)
        if self.lost:
            key = new_key(self.seed ^ 0x5EED, agent, exchange)
            arrived &= jax.random.uniform(key, arrived.shape) >= self.lost
        pick = jax.vmap(jnp.where, (0, 0, None))
        heard = jax.tree.map(lambda theirs, mine: pick(arrived, theirs, mine), heard, own)
        return self.rule.mix(own, heard, Links(arrived, shares * arrived, exchange))


def is_finite(tree: PyTree) -> Bool[Array, ""]:
    return jnp.array([jnp.isfinite(leaf).all() for leaf in jax.tree.leaves(tree)], bool).all()


def consensus_error(weights: PyTree) -> float:
    """The root mean square of each weight's distance from the agents' mean. One row an agent."""
    leaves = [np.asarray(leaf, float) for leaf in jax.tree.leaves(weights)]
    squares = sum(np.sum((leaf - leaf.mean(axis=0)) ** 2) for leaf in leaves)
    return float(np.sqrt(squares / sum(leaf.size for leaf in leaves)))


def size_in_bytes(message: PyTree) -> int:
    return sum(leaf.size * leaf.dtype.itemsize for leaf in jax.tree.leaves(message))
