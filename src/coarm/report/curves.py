"""The curves of several runs in one panel."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coarm.report.page import new_figure, plain

_MOST_IN_A_LEGEND = 12


def panels(count: int) -> tuple[Figure, list[Axes]]:
    across = 2 if count == 4 else min(count, 3)
    down = math.ceil(count / across)
    figure = new_figure(height=3.4 * down)
    return figure, [figure.add_subplot(down, across, 1 + index) for index in range(count)]


def draw_curves(axes: Axes, curves: Mapping[str, Sequence[np.ndarray]], along: str, column: str) -> None:
    """Each name has one curve for each seed, as two rows. Those that share their steps become a band."""
    lines, labels, least = [], [], np.inf
    for index, (name, own) in enumerate(curves.items()):
        if not (own := [curve for curve in own if curve.size]):
            continue
        style: dict[str, Any] = {"color": f"C{index % 10}", "linestyle": ("-", "--", ":")[index // 10 % 3]}
        if all(np.array_equal(curve[0], own[0][0]) for curve in own):
            low, middle, high = np.percentile([curve[1] for curve in own], [0, 50, 100], axis=0)
            axes.fill_between(own[0][0], low, high, color=style["color"], alpha=0.15, linewidth=0)
            lines += axes.plot(own[0][0], middle, marker="." if len(middle) == 1 else "", **style)
        else:
            lines += axes.plot(*(row for curve in own for row in curve), linewidth=0.9, **style)[:1]
        labels.append(plain(name))
        least = min(least, *(curve[1].min() for curve in own))
    axes.set(xlabel=plain(along.replace("_", " ")), ylabel=plain(column.replace("_", " ")))
    if column.endswith("_rate"):
        axes.set_ylim(-0.03, 1.03)
    if column.endswith("_error") and 0 < least < np.inf:
        axes.set_yscale("log")
    if 0 < len(lines) <= _MOST_IN_A_LEGEND:
        axes.legend(lines, labels, fontsize=7, frameon=False, loc="lower left", bbox_to_anchor=(0, 1))
    axes.locator_params(axis="x", nbins=4)
