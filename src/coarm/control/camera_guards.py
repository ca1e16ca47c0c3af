"""The limiter, told of things that the cell does not list: a marked box, or a board on the tool."""

import numpy as np

from coarm.arm.collision import Collision
from coarm.arm.limiter import Limiter
from coarm.arm.shapes import Capsule
from coarm.cell.cell import Cell
from coarm.vision.table import MAX_OFFSET


def cell_with_box(cell: Cell, top: np.ndarray, half_side: float) -> Cell:
    """With a box that stands on the table as an obstacle, unless `top` is on the table itself."""
    if top[2] - cell.table.height <= MAX_OFFSET:
        return cell
    low, high = (top[:2] - half_side).tolist(), (top[:2] + half_side).tolist()
    box = {"min": (*low, cell.table.height), "max": (*high, float(top[2]))}
    return cell.changed(obstacles=[*(each.model_dump() for each in cell.obstacles), box])


def limiter_carrying(cell: Cell, name: str, length: float, radius: float) -> Limiter:
    """It keeps a capsule, from the tool point along the tool's axis, off the table and the obstacles."""
    x, y, z = cell.tool.tcp
    capsules = [*cell.capsules, Capsule(name, 5, (x, y, z), (x, y, z + length), radius)]
    collision = Collision(cell.kinematics, capsules, cell.table.height, cell.limiter.collision.boxes)
    return Limiter(cell.kinematics, collision, cell.motion_limits)
