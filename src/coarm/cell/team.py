"""The cells of agents that learn one policy together."""

from collections.abc import Sequence

import numpy as np

from coarm.cell.cell import Cell
from coarm.cell.reachability import require_reachable_workspace
from coarm.errors import InputError

_FAR_AWAY = {"min": (9.9, 9.9, 9.9), "max": (10, 10, 10)}


def shared_cell(cells: Sequence[Cell]) -> Cell:
    """The first cell, with the box around all their workspaces. The run is checked and evaluated in it."""
    first = cells[0]
    for number, cell in enumerate(cells):
        differences = {
            "arm.model": cell.arm.model != first.arm.model,
            "arm.home_deg": cell.arm.home_deg != first.arm.home_deg,
            "limits": cell.limits.model_dump() != first.limits.model_dump(),
            "whether there is a tool": len(cell.capsules) != len(first.capsules),
        }
        if different := [name for name, differs in differences.items() if differs]:
            raise InputError(
                f"cell {number + 1} differs from the first in {' and '.join(different)}, so the same "
                "weights would mean another motion there. Make that the same in all."
            )
    low = np.min([cell.workspace.min for cell in cells], axis=0).tolist()
    high = np.max([cell.workspace.max for cell in cells], axis=0).tolist()
    shared = first.changed(workspace={"min": low, "max": high})
    require_reachable_workspace(shared, "the box around all the cells' workspaces, in the first cell")
    return shared


def with_equal_obstacle_counts(cells: Sequence[Cell]) -> list[Cell]:
    """Agents are vectorised, so their arrays need equal shapes."""
    most = max(len(cell.obstacles) for cell in cells)
    return [
        cell.changed(obstacles=[*cell.obstacles, *[_FAR_AWAY] * missing])
        if (missing := most - len(cell.obstacles))
        else cell
        for cell in cells
    ]
