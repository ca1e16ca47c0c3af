"""The classical ways to the same goals, by name."""

import functools
from typing import Literal

from coarm.cell.cell import Cell
from coarm.control.motion.flight import PilotFor, path_pilots
from coarm.control.motion.planners import RRT, OmplPlanner, Tuning
from coarm.control.motion.pursuit import Pursuit, PursuitPilot

Baseline = Literal["rrt", "rrt-connect", "diff-ik"]


def baseline_pilots(name: Baseline, cell: Cell, seed: int = 0) -> PilotFor:
    if name == "diff-ik":
        return functools.partial(PursuitPilot, Pursuit(cell))
    return path_pilots(OmplPlanner(cell, RRT if name == "rrt" else Tuning(), seed))
