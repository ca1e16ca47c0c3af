"""Goals as users give them, checked against the cell."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from coarm.cell.cell import Cell
from coarm.cell.reachability import require_goals
from coarm.errors import InputError
from coarm.tables import read_columns
from coarm.tasks.route.goals import Poses, checked_poses, goal_poses

MAX_GOALS = 1000  # in one run on a robot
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


def goal_rows(
    given: Sequence, file: Path | None, direction: Sequence | None, turn_deg: float | None, may_be_none: bool
) -> np.ndarray:
    """As `read_goals` gives them."""
    try:
        points = np.array(given, float, ndmin=2) if len(given) else np.empty((0, 3))
    except ValueError:
        points = np.empty(0)
    if points.shape[1:] != (3,):
        raise InputError("--goal takes three numbers: X Y Z.")
    if file is not None and len(points):
        raise InputError("give --goal or --goals, not both.")
    rows = np.pad(points, ((0, 0), (0, 4)), constant_values=np.nan) if file is None else read_goals(file)
    if len(rows) > MAX_GOALS:
        raise InputError(f"there are {len(rows):,} goals, and one run takes {MAX_GOALS:,} at most.")
    if not (len(rows) or may_be_none):
        raise InputError("say where to go: --goal X Y Z, --goals CSV, --marker ID or --home.")
    for flag, value, columns in (
        ("--direction", direction, rows[:, 3:6]),
        ("--turn-deg", turn_deg, rows[:, 6:]),
    ):
        if value is None:
            continue
        if np.size(value) != columns.shape[1] or not np.isfinite(value).all():
            raise InputError(
                f"{flag} takes {'three finite numbers' if columns.shape[1] > 1 else 'a finite number'}."
            )
        if not np.isnan(columns).all():
            raise InputError(f"{file} has columns for that already. Leave out {flag}.")
        columns[:] = value
    return rows
