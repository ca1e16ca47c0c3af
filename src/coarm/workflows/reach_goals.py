"""Goals as users give them, checked against the cell."""

from pathlib import Path

import numpy as np

from coarm.cell.cell import Cell
from coarm.cell.reachability import require_goals
from coarm.errors import InputError
from coarm.tables import read_columns
from coarm.tasks.route.goals import Poses, checked_poses, goal_poses

_ORIENTATION = ("dx", "dy", "dz", "turn_deg")


def read_goals(file: Path) -> np.ndarray:
    """Rows of x, y, z, dx, dy, dz and turn_deg, with NaN in the columns that the file lacks."""
    return read_columns(file, ("x", "y", "z"), optional=_ORIENTATION)


def poses_of(cell: Cell, rows: np.ndarray, source: str, can_orient: bool) -> Poses:
    given = ~np.isnan(rows[:, 3:]).all(axis=0)
    if given[:3].any() and not given[:3].all():
        raise InputError(f"{source}: a direction needs all three of dx, dy and dz.")
    if can_orient:
        directions, turns = rows[:, 3:6] if given[0] else None, np.radians(rows[:, 6]) if given[3] else None
        return checked_poses(cell, source, rows[:, :3], directions, turns)
    if given.any():
        raise InputError(
            f"{source}: this policy only points the tool down. For a direction or a turn, train one with "
            "`coarm train reach --anywhere`."
        )
    require_goals(cell, rows[:, :3], source)
    return goal_poses(cell, rows[:, :3])
