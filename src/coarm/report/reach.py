"""The parts of a report that show how a reach policy did in MuJoCo."""

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.ticker import FormatStrFormatter, NullFormatter

from coarm.arm.models import JOINT_NAMES
from coarm.cell.cell import Cell
from coarm.control.evaluation import Episodes, Scores
from coarm.physics.model import TIMESTEP
from coarm.report.animation import arm_animation
from coarm.report.page import Part, new_figure

_SHOWN = 4  # episodes in the animation
_FRAME_STEPS = 20
_MOST_POINTS = 3000


def reach_parts(
    cell: Cell, scores: Scores, succeeded: np.ndarray, sample: Episodes, tolerance: float
) -> list[Part]:
    return [
        Part("The arm", "The first episodes, at their true speed.", drawing=animation(cell, sample)),
        _error_map(scores, succeeded, tolerance),
        _joint_speeds(cell, sample),
    ]


def animation(cell: Cell, sample: Episodes, rows: np.ndarray | None = None) -> str:
    """Each episode is cut a little after the arm has come to rest."""
    joints, goals = [], []
    for row in (range(len(sample.goals)) if rows is None else rows)[:_SHOWN]:
        path = sample.motion.joints[row, ::_FRAME_STEPS]
        moving = np.flatnonzero(np.abs(path - path[-1]).max(axis=1) > 0.003)
        joints.append(path[: moving.max(initial=0) + 15])
        goal = np.broadcast_to(sample.goals[row], sample.motion.tool_position[row].shape)
        goals.append(goal[::_FRAME_STEPS][: len(joints[-1])])
    frames = np.concatenate(joints)
    return arm_animation(cell, frames, np.concatenate(goals), len(frames) * _FRAME_STEPS * TIMESTEP)


def _error_map(scores: Scores, succeeded: np.ndarray, tolerance: float) -> Part:
    goals, error, missed = scores.goals[:_MOST_POINTS], scores.error[:_MOST_POINTS], ~succeeded[:_MOST_POINTS]
    figure = new_figure(height=3.4)
    scale = LogNorm(30 * tolerance, 3000 * tolerance, clip=True)
    for axes, (across, up), title in zip(
        figure.subplots(1, 2), ((1, 0), (1, 2)), ("From above", "From the front"), strict=True
    ):
        points = axes.scatter(goals[:, across], goals[:, up], c=1000 * error, norm=scale, s=16)
        axes.scatter(goals[missed, across], goals[missed, up], marker="x", color="#d62728", s=40)
        axes.set(title=title, xlabel=f"{'xyz'[across]} (m)", ylabel=f"{'xyz'[up]} (m)")
    bar = figure.colorbar(points, label="error (mm)", format=FormatStrFormatter("%g"))
    bar.ax.yaxis.set_minor_formatter(NullFormatter())
    text = "Each goal, coloured by the worst error of its last 1.5 s. A red cross is a miss."
    return Part("Error over the workspace", text, figure)


def _joint_speeds(cell: Cell, sample: Episodes) -> Part:
    speeds = np.diff(sample.motion.joints, axis=1) / TIMESTEP
    fastest = np.abs(speeds).max(axis=(1, 2)).argmax()
    figure = new_figure(height=2.8)
    axes = figure.subplots()
    axes.plot(np.arange(speeds.shape[1]) * TIMESTEP, speeds[fastest], label=JOINT_NAMES, linewidth=1.2)
    for limit in (-cell.limits.speed, cell.limits.speed):
        axes.axhline(limit, color="#9aa7b1", linestyle="--", linewidth=1)
    axes.set(xlabel="time (s)", ylabel="speed (rad/s)")
    axes.legend(ncols=2, loc="upper right", fontsize=9)
    text = f"The fastest of the first {len(speeds)} episodes, as simulated. Dashes mark the cell's limit."
    return Part("Joint speeds", text, figure)
