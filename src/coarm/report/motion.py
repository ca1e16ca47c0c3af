"""The parts of a report that set a policy's motion beside its baselines'."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from coarm.arm.spline import DECISION_PERIOD
from coarm.cell.cell import Cell
from coarm.control.evaluation import Episodes
from coarm.physics.model import SERVO_STEPS, TIMESTEP
from coarm.report.motion_table import motion_rows
from coarm.report.page import Part, new_figure
from coarm.report.reach import animation

_PATHS = 5
_VIEWS = (("from above", 1, 0), ("from the front", 1, 2), ("from the side", 0, 2))


def motion_parts(cell: Cell, measured: Mapping[str, Any]) -> list[Part]:
    """`measured` has each method's summary, scores and first batch, the policy's first."""
    first = next(iter(measured.values()))
    samples = {name: each.sample.episodes for name, each in measured.items()}
    episodes = first.sample.episodes
    # Detours first, since that is where the methods differ.
    rows = np.argsort(~first.judged.motion.detour[: len(episodes.goals)], kind="stable")[:_PATHS]
    threshold = first.summary.severe_jerk
    text = (
        f"On the same episodes in MuJoCo, a stand-in. Severe jerk is over {threshold:g} rad/s^3 on any joint."
    )
    return [
        Part("Figures", text, table=motion_rows({name: each.summary for name, each in measured.items()})),
        Part(
            "The arm", "The policy's episodes, at their true speed.", drawing=animation(cell, episodes, rows)
        ),
        _paths(cell, samples, rows),
        _over_time(samples, rows[0], threshold),
    ]


def _paths(cell: Cell, samples: Mapping[str, Episodes], rows: np.ndarray) -> Part:
    figure = new_figure(height=2.5 * len(samples))
    grid = figure.subplots(len(samples), len(_VIEWS), sharex="col", sharey="col", squeeze=False)
    for line, (name, episodes) in zip(grid, samples.items(), strict=True):
        for axes, (view, across, up) in zip(line, _VIEWS, strict=True):
            _draw_obstacles(axes, cell, across, up)
            for number, row in enumerate(rows):
                path, goals = episodes.motion.tool_position[row], episodes.goals[row].reshape(-1, 3)
                axes.plot(path[:, across], path[:, up], color=f"C{number}", linewidth=1.4)
                axes.plot(*path[0, [across, up]], "o", color=f"C{number}", markersize=4)
                axes.plot(goals[:, across], goals[:, up], ":", color=f"C{number}", linewidth=1)
                axes.plot(*goals[-1, [across, up]], "x", color=f"C{number}", markersize=8)
            axes.set(xlabel=f"{'xyz'[across]} (m)", ylabel=f"{'xyz'[up]} (m)", aspect="equal")
            axes.set_title(f"{name}, {view}", fontsize=10)
    text = "The tool's path in the same episodes, from a dot to a cross. Brown boxes are the obstacles."
    return Part("Paths side by side", text, figure)


def _draw_obstacles(axes: Axes, cell: Cell, across: int, up: int) -> None:
    for box in cell.obstacles:
        size = np.subtract(box.max, box.min)
        corner = (box.min[across], box.min[up])
        axes.add_patch(Rectangle(corner, size[across], size[up], facecolor="#b98d5f33", edgecolor="#a57b50"))


def _over_time(samples: Mapping[str, Episodes], row: int, threshold: float) -> Part:
    figure = new_figure(height=3.0)
    distance, jerk = figure.subplots(1, 2, sharex=True)
    for name, episodes in samples.items():
        errors = np.linalg.norm(episodes.motion.tool_position[row] - episodes.goals[row], axis=-1)
        distance.semilogy(np.arange(len(errors)) * TIMESTEP, np.maximum(1000 * errors, 0.1), label=name)
        middles = np.abs(np.diff(episodes.commanded[row], 3, axis=0))[SERVO_STEPS // 2 :: SERVO_STEPS]
        jerk.step(np.arange(len(middles)) * DECISION_PERIOD, middles.max(axis=-1) / TIMESTEP**3, where="post")
    jerk.axhline(threshold, color="#9aa7b1", linestyle="--", linewidth=1)
    distance.set(xlabel="time (s)", ylabel="distance to the goal (mm)")
    jerk.set(xlabel="time (s)", ylabel="largest jerk of a joint (rad/s³)")
    distance.legend()
    return Part("One episode", "The first of those paths. Above the dashes, jerk is severe.", figure)
