"""The theses' own measures of a reach."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int
from numpy.lib.stride_tricks import sliding_window_view

from coarm.arm.arrays import Array
from coarm.cell.cell import Cell
from coarm.control.motion.smoothness import smoothness
from coarm.control.thesis_loops import Paths
from coarm.tasks.theses.arm import TOLERANCE, ThesisTask
from coarm.tasks.theses.liu import TOP_PROGRESS


class ThesisScores(NamedTuple):
    """One row an episode, which ends with its success, as in both theses."""

    succeeded: Bool[Array, "episodes"]
    end: Int[Array, "episodes"]  # the step of the success, or the last
    error: Float[Array, "episodes"]  # at the end
    model_error: Float[Array, "episodes"]  # the same, had the arm been that of training
    path_error: Float[Array, "episodes"]  # Liu's: the path's excess over the straight line, as a share of it
    contact: Bool[Array, "episodes"]
    steady: Bool[Array, "episodes"]  # never faster to or from the goal than Liu's smoothness term allows
    peak_jerk: Float[Array, "episodes"]  # of the commands, from rest
    severe: Bool[Array, "episodes"]


def score(paths: Paths, task: ThesisTask, cell: Cell) -> ThesisScores:
    steps_at_goal = task.STEPS_AT_GOAL
    rows, steps = np.arange(len(paths.goals)), np.arange(paths.tool.shape[1])
    distance = np.linalg.norm(paths.tool - paths.goals[:, None], axis=-1)
    near = np.pad(distance[:, 1:] <= TOLERANCE, ((0, 0), (steps_at_goal, 0)))
    held = np.all(sliding_window_view(near, steps_at_goal, axis=1), axis=-1)
    end = np.where(np.any(held, axis=1), held.argmax(axis=1), steps[-1])
    within = steps <= end[:, None]

    travelled = (np.linalg.norm(np.diff(paths.tool, axis=1), axis=-1) * within[:, 1:]).sum(axis=1)
    straight = np.linalg.norm(paths.tool[rows, end] - paths.tool[:, 0], axis=-1)
    progress = abs(np.diff(np.linalg.norm(paths.modelled - paths.goals[:, None], axis=-1))) * within[:, 1:]
    from_rest = np.pad(paths.commanded.astype(float), ((0, 0), (3, 0), (0, 0)), mode="edge")
    jerks = [
        smoothness(cell, path[None, : last + 4], task.PERIOD)
        for path, last in zip(from_rest, end, strict=True)
    ]
    return ThesisScores(
        succeeded=np.any(held, axis=1),
        end=end,
        error=distance[rows, end],
        model_error=np.linalg.norm(paths.modelled[rows, end] - paths.goals, axis=-1),
        path_error=travelled / np.maximum(straight, 1e-6) - 1,
        contact=(paths.touching & within).any(axis=1),
        steady=progress.max(axis=1) <= TOP_PROGRESS * task.PERIOD,
        peak_jerk=np.concatenate([each.peak_jerk for each in jerks]),
        severe=np.concatenate([each.severe for each in jerks]),
    )
