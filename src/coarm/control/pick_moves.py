"""The moves of one pick: approach, grip, check the grip, lift, carry and put down."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from coarm.arm.inverse import inverse, tool_down
from coarm.arm.limiter import Limiter
from coarm.cell.cell import Cell
from coarm.control.mover import Condition, Mover
from coarm.control.paths import PathBlocked, find_route, tool_line, why_blocked
from coarm.control.pick_guards import PickGuards
from coarm.control.pick_watch import Watch
from coarm.errors import CoarmError
from coarm.physics.bench import OVERTRAVEL
from coarm.tasks.pick.picks import Pick
from coarm.tasks.pick.real import CUT_SHORT, MOST_CUT_SHORT
from coarm.tasks.pick.sight import Attempt
from coarm.vision.heightmap import Heightmap
from coarm.vision.poses import make_pose

TOUCH_SPEED, TOUCH_FORCE = 0.02, 8.0
_STANDOFF = 0.025  # the slow part starts this far before the surface that the camera saw
_BELLOWS = 0.004  # what any cup can be pressed
_PILE_SPEED = 0.25
_EASE_OUT, _EASE_SPEED = 0.01, 0.05
_BUMP_FORCE = 25.0  # the tool's own inertia shows as force on faster moves


@dataclass(frozen=True, eq=False)
class Approach:
    """A pick that the arm can make: poses along its normal, and the limiter for them."""

    hover: np.ndarray
    standoff: np.ndarray
    deepest: np.ndarray
    unfelt: np.ndarray  # the deepest for a robot that reports no force, and so would ram where no seal forms
    limiter: Limiter
    height: float  # of the surface over the table, which is the most that the object can hang below the cup


class PickMoves:
    def __init__(self, cell: Cell) -> None:
        self.cell, self.guards = cell, PickGuards(cell)
        self.carry_height = self.guards.empty_height + self.guards.hang
        self._let_go_at: dict[tuple[float, ...], float] = {}

    def plan(self, pick: Pick, heightmap: Heightmap, start: np.ndarray) -> Approach | None:
        """None if the arm cannot get there from the joints `start`, and out again."""
        cell, position, normal = self.cell, pick.position, pick.normal
        lowest = cell.table.height + cell.limits.clearance + 0.004
        deepest = max(-OVERTRAVEL, (lowest - position[2]) / normal[2])
        if deepest > -0.002:
            return None
        pose = tool_down(cell.kinematics, position, cell.home)
        pose[:3, :3] = Rotation.align_vectors(normal, [0, 0, 1])[0].as_matrix() @ pose[:3, :3]
        out = max((self.guards.empty_height + 0.01 - position[2]) / normal[2], 2 * _STANDOFF)
        hover, standoff, end = (make_pose(along * normal) @ pose for along in (out, _STANDOFF, deepest))
        unfelt = make_pose(max(deepest, -_BELLOWS) * normal) @ pose
        lifted = make_pose((0, 0, self.carry_height - position[2])) @ pose
        tips = np.array([each[:3, 3] for each in (hover, end, lifted)])
        limiter = self.guards.into_pile(heightmap, np.vstack([tips, tips[1:] + out * normal]))
        try:
            joints = inverse(cell.kinematics, hover, start)
            find_route(self.guards.travel, start, joints)
            way_in = tool_line(cell.kinematics, joints, end)
            way_out = tool_line(cell.kinematics, way_in[-1], make_pose(deepest * normal * (1, 1, 0)) @ lifted)
        except PathBlocked:
            return None
        if why_blocked(limiter, np.vstack([way_in, way_out])):
            return None
        return Approach(hover, standoff, end, unfelt, limiter, position[2] - cell.table.height)

    def take(self, mover: Mover, approach: Approach, watch: Watch) -> Attempt | None:
        """It ends over the pile, with the gripper off unless it holds something.

        None if something came into the pick area. `sealed` is NaN if the guard ended the approach.
        """
        limiter, gripper = approach.limiter, mover.gripper
        over_the_pile = inverse(self.cell.kinematics, approach.hover, mover.commanded)
        went_down = stopped_short = is_blocked = sealed = lifted = False

        def come_near(alarm: Condition) -> None:
            nonlocal went_down, stopped_short, is_blocked
            went_down = not mover.move_joints(over_the_pile, limiter=self.guards.travel, until=alarm)
            bump = _if_felt(mover, _BUMP_FORCE)
            try:
                stopped_short = went_down and mover.move_line(
                    approach.standoff, limiter=limiter, tool_speed=_PILE_SPEED, until=alarm, force=bump
                )
            except PathBlocked:
                is_blocked = True

        if not watch.undisturbed(mover, self.guards.travel.collision, come_near):
            if went_down:
                mover.move_line(approach.hover, limiter=limiter, tool_speed=_PILE_SPEED)
            return None
        try:
            sealed = not (stopped_short or is_blocked) and self._touch(mover, approach)
        except PathBlocked:
            sealed = gripper.holding()  # the guard has ended the approach, and the arm is at rest
            is_blocked = not sealed
        if sealed:
            x, y, z = self.cell.kinematics.tool_position(mover.commanded)
            mover.move_line(np.array([x, y, z + _EASE_OUT]), limiter=limiter, tool_speed=_EASE_SPEED)
            mover.move_line(np.array([x, y, self.carry_height]), limiter=limiter, tool_speed=_PILE_SPEED)
            lifted = gripper.holding()
        if not lifted:
            mover.release()
        if not sealed:
            mover.move_line(approach.hover, limiter=limiter, tool_speed=_PILE_SPEED)
        return Attempt(np.nan if is_blocked else sealed, lifted, np.nan, np.nan)

    def _touch(self, mover: Mover, approach: Approach) -> bool:
        mover.gripper.grip()
        force = _if_felt(mover, TOUCH_FORCE)
        mover.move_line(
            approach.deepest if force else approach.unfelt,
            limiter=approach.limiter,
            tool_speed=TOUCH_SPEED,
            until=mover.gripper.holding,
            force=force,
        )
        return mover.grip()

    def drop_back(self, mover: Mover, spot: np.ndarray, heightmap: Heightmap, watch: Watch) -> bool:
        """Let go with the tool at a spot over the pile. False, with no move, if that is out of reach."""
        kinematics, guards, over = (
            self.cell.kinematics,
            self.guards,
            self.over(np.array([*spot[:2], -np.inf])),
        )
        limiter = guards.into_pile(heightmap, spot[None])
        try:
            joints = inverse(kinematics, over, mover.commanded)
            find_route(guards.loaded, mover.commanded, joints)
            if why_blocked(limiter, tool_line(kinematics, joints, make_pose(spot - over[:3, 3]) @ over)):
                return False
        except PathBlocked:
            return False

        def come_down(alarm: Condition) -> None:
            force = _if_felt(mover, _BUMP_FORCE)
            mover.move_line(spot, limiter=limiter, tool_speed=_PILE_SPEED, until=alarm, force=force)

        mover.move_joints(joints, limiter=guards.loaded)
        # The lift may have moved the pile, so only what stands above pick.tallest raises the alarm.
        body, lowest = guards.loaded.collision, self.cell.pick.tallest
        if not any(watch.undisturbed(mover, body, come_down, lowest) for _ in range(MOST_CUT_SHORT)):
            raise CoarmError(CUT_SHORT)
        mover.release()
        mover.move_line(over, limiter=limiter)
        return True

    def over(self, place: np.ndarray) -> np.ndarray:
        """The pose from which the tool comes down to a place."""
        above = np.array([*place[:2], max(self.carry_height, place[2] + self.guards.hang)])
        return tool_down(self.cell.kinematics, above, self.cell.home)

    def put(self, mover: Mover, place: np.ndarray, height: float) -> bool:
        """Carry the object to a place and let go. False if the grip was lost on the way."""
        guards, gripper, over = self.guards, mover.gripper, self.over(place)
        joints = inverse(self.cell.kinematics, over, mover.commanded)
        mover.move_joints(joints, limiter=guards.loaded, until=lambda: not gripper.holding())
        if not gripper.holding():
            mover.release()
            return False
        arrived = self.lower(mover, place, min(height, guards.hang))
        mover.release()
        mover.move_line(over, limiter=guards.travel)
        return arrived

    def lower(self, mover: Mover, place: np.ndarray, hang: float) -> bool:
        """Quickly while the object can meet nothing, and then slowly until it is there or touches down."""
        cell, key = self.cell, tuple(place)
        # What was put here before may still stand as high as the cup was when it let go.
        beneath = self._let_go_at.get(key, cell.table.height)
        start = cell.kinematics.tool_position(mover.commanded)[2]
        if beneath + hang > start + 0.001:
            raise CoarmError(
                f"the place at {place.round(3).tolist()} is full, and the arm still holds an object."
            )
        end = max(place[2], cell.table.height + cell.limits.clearance + 0.005)
        if mover.state.force is None:
            end = max(end, cell.table.height + hang)
        slow_from = min(max(beneath + hang + 0.01, end), start)
        mover.move_line(np.array([*place[:2], slow_from]), limiter=self.guards.travel, tool_speed=_PILE_SPEED)
        arrived = mover.gripper.holding()
        if slow_from > end:
            force = _if_felt(mover, TOUCH_FORCE)
            mover.move_line(
                np.array([*place[:2], end]),
                limiter=self.guards.travel,
                tool_speed=1.5 * TOUCH_SPEED,
                force=force,
            )
        self._let_go_at[key] = cell.kinematics.tool_position(mover.commanded)[2]
        return arrived


def _if_felt(mover: Mover, force: float) -> float | None:
    return None if mover.state.force is None else force
