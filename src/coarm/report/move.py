"""The report of a move on a robot: the twin's path over the arm's, and the gap between them."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial import KDTree

from coarm.arm.kinematics import Kinematics
from coarm.control.aim import Outcome
from coarm.report.page import Part, new_figure, write_page

_BYTES_READ = 10_000_000  # of a longer trace, every so many rows are read
_ARM, _TWIN = "tab:blue", "tab:orange"


class Comparison(NamedTuple):
    """One move."""

    times: np.ndarray
    arm: np.ndarray
    twin: np.ndarray
    gaps: np.ndarray  # from each of the arm's points to the twin's path


def compare(trace: Path, kinematics: Kinematics, twin_paths: Sequence[np.ndarray]) -> list[Comparison]:
    with trace.open() as file:
        lines = itertools.islice(file, 1, None, trace.stat().st_size // _BYTES_READ + 1)
        rows = np.loadtxt(lines, delimiter=",", usecols=range(8), ndmin=2)
    moves = []
    for episode, twin in enumerate(twin_paths, start=1):
        if len(own := rows[rows[:, 0] == episode]):
            arm = kinematics.tool_position(own[:, 2:])
            moves.append(Comparison(own[:, 1], arm, twin, distance_to_path(arm, twin)))
    return moves


def distance_to_path(points: np.ndarray, path: np.ndarray) -> np.ndarray:
    """To the segments on either side of the path's nearest point."""
    nearest = KDTree(path).query(points)[1]
    offsets = (points - path[nearest])[:, None]
    spans = path[np.clip(nearest[:, None] + [-1, 1], 0, len(path) - 1)] - path[nearest, None]
    shares = np.clip(np.vecdot(offsets, spans) / (np.vecdot(spans, spans) + 1e-18), 0, 1)
    return np.linalg.norm(offsets - shares[..., None] * spans, axis=-1).min(axis=1)


def write_move_report(
    path: Path, robot: str, summary: str, moves: Sequence[Comparison], outcomes: Sequence[Outcome]
) -> None:
    table = [
        (number, *(f"{value:.4f}" for value in end.goal), f"{end.error_mm:.2f}", f"{end.tilt_deg:.2f}",
         f"{end.seconds:.1f}", "yes" if end.reached else "no")
        for number, end in enumerate(outcomes, start=1)
    ]  # fmt: skip
    parts = [
        Part("The arm and its twin", "The twin is MuJoCo, in the rehearsal.", figure=_paths(moves, outcomes)),
        Part(
            "The gap",
            "From the tool to the nearest point of the twin's path in the same move.",
            figure=_gaps(moves),
        ),
        Part(
            "Goals",
            "By the measured joints and the cell's kinematics, with the arm at rest.",
            table=[("Goal", "x", "y", "z", "Error, mm", "Tilt, deg", "Seconds", "Reached"), *table],
        ),
    ]
    write_page(path, f"A move on {robot}", summary, parts)


def _paths(moves: Sequence[Comparison], outcomes: Sequence[Outcome]) -> Figure:
    figure = new_figure(height=4.2)
    goals = np.array([outcome.goal for outcome in outcomes]).reshape(-1, 3)
    arm, twin = (np.concatenate([getattr(move, whose) for move in moves]) for whose in ("arm", "twin"))
    for axes, title, up in zip(figure.subplots(1, 2), ("From above", "From the side"), (1, 2), strict=True):
        axes.plot(arm[:, 0], arm[:, up], color=_ARM, linewidth=2.5, label="arm")
        axes.plot(twin[:, 0], twin[:, up], color=_TWIN, linewidth=1.2, linestyle="--", label="twin")
        axes.plot(goals[:, 0], goals[:, up], "kx", label="goal")
        axes.set(title=title, xlabel="x, m", ylabel=f"{'xyz'[up]}, m")
        axes.set_aspect("equal", adjustable="datalim")
    axes.legend()
    return figure


def _gaps(moves: Sequence[Comparison]) -> Figure:
    figure = new_figure(height=2.6)
    axes = figure.subplots()
    for move in moves:
        axes.plot(move.times, 1000 * move.gaps, color=_ARM)
    axes.set(xlabel="seconds", ylabel="gap, mm", ylim=(0, None))
    return figure
