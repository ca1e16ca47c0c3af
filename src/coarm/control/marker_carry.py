"""Picking up a marked box from just above it, and putting it down somewhere else."""

import numpy as np

from coarm.cell.cell import Cell
from coarm.cell.reachability import describe, why_unreachable
from coarm.control.camera_guards import cell_with_box, limiter_carrying
from coarm.control.mover import Mover
from coarm.errors import InputError
from coarm.vision.poses import make_pose

LOWEST_BOX = 0.02
TOUCH_SPEED, TOUCH_FORCE = 0.02, 10.0
_OVERTRAVEL = 0.004  # past the lid, for a suction cup
_BITE = 0.02  # down the box's sides, for fingers
_AIR = 0.03  # under the guard's shape of the box, while it travels


class Carry:
    """`place` is where the tool lets go, unless the box touches down sooner."""

    def __init__(self, cell: Cell, base_from_marker: np.ndarray, half_side: float, place: np.ndarray) -> None:
        self._cell, self._marker, self._fingers = cell, base_from_marker, cell.tool.kind == "2f-85"
        top, table = base_from_marker[:3, 3], cell.table.height
        height = top[2] - table
        if height < LOWEST_BOX:
            raise InputError(
                f"the marker lies {max(height, 0) * 1000:.0f} mm above the table, and --grip needs a box of "
                f"{LOWEST_BOX * 1000:g} mm or more."
            )
        self._hangs = height - (min(_BITE, height / 3) if self._fingers else 0)
        self._hold = np.array([*top[:2], table + self._hangs])
        self.place = np.array([*place[:2], max(place[2], table + self._hangs)])
        self._lift = np.array([0, 0, half_side + _AIR])
        for name, point in (
            ("the box", self._hold),
            ("--place", self.place),
            ("--place", self.place + self._lift),
        ):
            if reason := why_unreachable(cell, point):
                raise InputError(f"{name}: {describe(point)} {reason}.")
        self._loaded = limiter_carrying(cell, "box", self._hangs, half_side)
        self._placed = cell_with_box(cell, self.place + (top - self._hold), half_side).limiter
        self._unmoved = cell_with_box(cell, top, half_side).limiter

    def do(self, mover: Mover) -> str | None:
        """From above the box, to home. Says what went wrong, if the box was not put down."""
        if not self._pick_up(mover):
            mover.release()
            mover.move_line(self._hold + self._lift)
            mover.go_home(limiter=self._unmoved)
            return "the gripper did not get hold of the box."
        over_place = self._cell.kinematics.tool_pose(mover.commanded)
        over_place[:3, 3] = self.place + self._lift
        mover.move_line(self._hold + self._lift, until=lambda: not mover.gripper.holding())
        if mover.gripper.holding():
            mover.move_tool(over_place, limiter=self._loaded)
        if not mover.gripper.holding():
            # Where it fell is unknown, so the arm stays where it is.
            return "the box was dropped."
        self._lower(mover, self.place)
        mover.release()
        mover.move_line(over_place[:3, 3])
        mover.go_home(limiter=self._placed)
        return None

    def _pick_up(self, mover: Mover) -> bool:
        if not self._fingers:
            mover.gripper.grip()
            self._lower(mover, np.subtract(self._hold, (0, 0, _OVERTRAVEL)), until_held=True)
            return mover.grip()
        mover.release()
        pose = self._cell.kinematics.tool_pose(mover.commanded)
        off_square = np.arctan2(*self._marker[1::-1, 0]) - np.arctan2(*pose[1::-1, 0])
        turn = (off_square + np.pi / 4) % (np.pi / 2) - np.pi / 4
        pose[:3, :3] = make_pose(rotation_vector=(0, 0, turn))[:3, :3] @ pose[:3, :3]
        mover.move_line(pose)
        return not self._lower(mover, self._hold) and mover.grip()

    def _lower(self, mover: Mover, end: np.ndarray, until_held: bool = False) -> bool:
        """Whether it met something on the way."""
        force = None if mover.state.force is None else TOUCH_FORCE
        until = mover.gripper.holding if until_held else None
        return mover.move_line(end, tool_speed=TOUCH_SPEED, until=until, force=force)
