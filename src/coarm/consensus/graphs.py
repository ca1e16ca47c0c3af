"""Who talks to whom."""

import itertools
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from coarm.errors import InputError, unknown_name
from coarm.files import read_text
from coarm.tables import COMMENT

MAX_AGENTS = 1024

Edges = tuple[tuple[int, int], ...]

_EDGES: dict[str, Callable[[int], Iterable[tuple[int, int]]]] = {
    "ring": lambda agents: itertools.pairwise([*range(agents), 0]),
    "line": lambda agents: itertools.pairwise(range(agents)),
    "star": lambda agents: itertools.product([0], range(1, agents)),
    "complete": lambda agents: itertools.combinations(range(agents), 2),
}
GRAPHS = (*_EDGES, "exponential")


@dataclass(frozen=True)
class Graph:
    """`hears[phase, k, l]` says that agent k hears agent l. Exchanges take the phases in turn."""

    hears: np.ndarray

    @property
    def agents(self) -> int:
        return self.hears.shape[1]

    @property
    def linked(self) -> np.ndarray:
        """Whether two agents ever talk, either way."""
        return np.asarray((self.hears | self.hears.swapaxes(1, 2)).any(axis=0))

    @property
    def laplacians(self) -> np.ndarray:
        return self.hears.sum(axis=2)[..., None] * np.eye(self.agents) - self.hears

    @property
    def shares(self) -> np.ndarray:
        """Metropolis weights. An agent needs only its neighbours' degrees, and they are always stable."""
        degrees = self.hears.sum(axis=2)
        return self.hears / (1 + np.maximum(degrees[:, :, None], degrees[:, None, :]))

    @property
    def fiedler_value(self) -> float:
        """The Laplacian's second eigenvalue: 0 for a graph in pieces, and higher the better it is linked.

        A graph that changes counts with the mean of its phases.
        """
        mean = self.laplacians.mean(axis=0)
        return max(float(np.linalg.eigvalsh(mean + mean.T)[1] / 2), 0.0)


def named_graph(name: str, agents: int) -> Graph:
    if name == "exponential":
        # One peer at a time, 1, 2, 4... places on. A power of two agents agree exactly after one cycle.
        hops = 2 ** np.arange(max(math.ceil(math.log2(agents)), 1))
        return Graph(np.array([np.roll(np.eye(agents, dtype=bool), hop, axis=1) for hop in hops]))
    if name not in _EDGES:
        raise unknown_name("graph", name, GRAPHS)
    return edge_graph(tuple(_EDGES[name](agents)), agents)


def edge_graph(edges: Edges, agents: int) -> Graph:
    import networkx as nx  # one agent alone need not wait for it

    graph = nx.empty_graph(agents)
    for edge in edges:
        if max(edge) >= agents or min(edge) < 0:
            raise InputError(
                f"the graph's edge {edge} names an agent outside 0 to {agents - 1}. Check --agents."
            )
        graph.add_edge(*edge)
    graph.remove_edges_from(nx.selfloop_edges(graph))
    if not nx.is_connected(graph):
        apart = sorted(set(graph) - nx.node_connected_component(graph, 0))
        raise InputError(
            "the graph is not connected: its Fiedler value, the Laplacian's second eigenvalue, is 0 and must "
            f"be above 0. No path leads from agent 0 to {', '.join(map(str, apart[:10]))}. "
            f'Add an edge such as "0 {apart[0]}". Agents count from 0.'
        )
    return Graph(nx.to_numpy_array(graph, dtype=bool)[None])


def read_edges(path: Path) -> Edges:
    """One edge a line, as two agent numbers. Lines of text above them, and comments after #, are skipped."""
    edges = []
    for number, line in enumerate(read_text(path, limit=500_000).splitlines(), start=1):
        # NetworkX ends each line of an edge list with {}.
        words = re.findall(r"[^\s,;|\"'{}]+", COMMENT.split(line)[0])
        if len(words) == 2 and all(word.isdecimal() and len(word) < 10 for word in words):
            edges.append((int(words[0]), int(words[1])))
        elif words and (edges or _is_like_an_edge(words)):
            raise InputError(
                f"{path}, line {number}: {line.strip()[:40]!r} is not two agent numbers, such as 0 1."
            )
    if not edges:
        raise InputError(f"{path}: has no edges. Write one a line, as two agent numbers such as 0 1.")
    return tuple(dict.fromkeys(edges))


def _is_like_an_edge(words: list[str]) -> bool:
    """A mistyped first edge must not pass for a title."""
    with_digits = sum(any(letter.isdecimal() for letter in word) for word in words)
    return with_digits >= len(words) / 2
