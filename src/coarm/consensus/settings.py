"""The `[consensus]` table of a run's settings."""

from typing import Literal

import jax
from jaxtyping import PyTree
from pydantic import Field

from coarm.cell.section import Section
from coarm.consensus.graphs import MAX_AGENTS, Edges, Graph, edge_graph, named_graph
from coarm.consensus.rules import Average, Laplacian, Mixer
from coarm.consensus.stability import average_rate, laplacian_rate
from coarm.errors import InputError

Rule = Literal["average", "weights", "laplacian", "actor-only", "two-time-scale", "none"]


class ConsensusSettings(Section):
    agents: int = Field(1, ge=1, le=MAX_AGENTS)
    graph: str = "ring"
    edges: Edges | None = None  # those of a graph file, so that the run no longer needs the file
    rule: Rule = "average"
    mix_every: int = Field(1, ge=1, le=1_000_000)  # rounds
    lost: float = Field(0.0, ge=0, lt=1)  # the share of messages to drop, for experiments
    # On Ray: the oldest message to use, in the receiver's exchanges. With 0, agents wait for each other.
    staleness: int = Field(0, ge=0, le=1_000_000)
    # The thesis's rules only.
    coupling: float = Field(0.3, gt=0)
    gain: float = Field(0.9, gt=0)
    memory: float = Field(1.0, gt=0, le=1)
    half_life: float = Field(100.0, gt=0)

    def build_graph(self) -> Graph:
        return edge_graph(self.edges, self.agents) if self.edges else named_graph(self.graph, self.agents)

    def agreement_rate(self, graph: Graph) -> float:
        if self.rule == "none":
            return 1.0
        if self.rule in ("average", "weights"):
            return average_rate(graph)
        return laplacian_rate(graph, self.coupling, self.gain, self.memory)

    def build_rule(self, trained: PyTree) -> Mixer:
        """`trained` has the form of the learner's weights, and is False where a layer is frozen."""
        if self.rule in ("average", "weights"):
            return Average(moments=self.rule == "average")
        names = {"laplacian": list(trained), "none": []}.get(self.rule, ["actor"])
        if not set(names) <= set(trained):
            raise InputError(f"the rule {self.rule!r} mixes an actor, and this learner has none.")
        shared = {
            name: jax.tree.map(lambda learns, name=name: learns and name in names, part)
            for name, part in trained.items()
        }
        half_life = self.half_life if self.rule == "two-time-scale" else None
        return Laplacian(self.coupling * self.gain, self.memory, shared, half_life)
