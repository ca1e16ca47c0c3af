"""The parts of a report that every training run has."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from coarm.consensus.graphs import Graph
from coarm.report.page import Part, new_figure
from coarm.runs.folder import Metrics

_LABELS = {"median_error": "median error (m)"}


def learning_curve(metrics: Metrics, columns: Sequence[str], text: str, unit: str = "steps") -> Part:
    """One panel for each column, with a thin line for each agent where there are several."""
    figure = new_figure(height=2.8)
    steps = [row["steps"] for row in metrics]
    for axes, column in zip(figure.subplots(1, len(columns), squeeze=False)[0], columns, strict=True):
        own = [name for name in metrics[0] if name.removeprefix(f"{column}_").isdecimal()]
        for name in own:
            axes.plot(steps, [row.get(name, np.nan) for row in metrics], linewidth=0.8)
        axes.plot(steps, [row[column] for row in metrics], ".-", color="#17456e", label="worst agent")
        axes.set(xlabel=f"{unit} for each agent", ylabel=_LABELS.get(column, column.replace("_", " ")))
        if column.endswith("_rate"):
            axes.set_ylim(-0.03, 1.03)
        if column.endswith("_error") and metrics[0][column] > 0:
            axes.set_yscale("log")
        if own:
            axes.legend(loc="lower right")
        axes.locator_params(axis="x", nbins=4)
    return Part("Learning curve", text, figure)


class Traffic(NamedTuple):
    """Bytes in and out, for each exchange."""

    busiest_agent: float
    central_server: float

    @classmethod
    def of(cls, graph: Graph, message_bytes: int) -> "Traffic":
        messages = (graph.hears.sum(axis=1) + graph.hears.sum(axis=2)).mean(axis=0).max()
        return cls(messages * message_bytes, 2 * graph.agents * message_bytes)


def consensus_part(metrics: Metrics, graph: Graph, message_bytes: int) -> Part:
    figure = new_figure(height=3.0)
    left, middle, right = figure.subplots(1, 3)
    _draw_graph(left, graph)
    errors = [row["consensus_error"] for row in metrics]
    middle.plot([row["steps"] for row in metrics], errors, ".-", color="#17456e")
    middle.set(
        xlabel="steps for each agent", ylabel="consensus error", yscale="log" if min(errors) else "linear"
    )
    middle.locator_params(axis="x", nbins=4)
    megabytes = np.array(Traffic.of(graph, message_bytes)) / 1e6
    right.bar_label(
        right.bar(["busiest agent", "a central server"], megabytes, color=["#17456e", "#9aa7b1"]), fmt="%.2f"
    )
    right.set_ylabel("MB in and out, each exchange")
    right.margins(y=0.12)
    text = (
        f"{graph.agents} agents, Fiedler value {graph.fiedler_value:.3g}. The consensus error is the root "
        f"mean square distance of each weight from the agents' mean. A message has {message_bytes:,} bytes. "
        "A server would take one from each agent and send one back."
    )
    return Part("Consensus", text, figure)


def _draw_graph(axes: Axes, graph: Graph) -> None:
    import networkx as nx  # one agent alone need not wait for it

    linked = nx.from_numpy_array(graph.linked)
    few = graph.agents <= 24
    style = {"node_size": 260 if few else 12, "node_color": "#17456e", "font_color": "white", "font_size": 9}
    nx.draw_networkx(
        linked, nx.circular_layout(linked), ax=axes, with_labels=few, edge_color="#9aa7b1", **style
    )
    axes.set_aspect("equal")
    axes.margins(0.08)
    axes.set_axis_off()
