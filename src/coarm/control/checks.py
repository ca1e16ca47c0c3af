"""What must hold before an arm moves. All of it only reads."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from coarm.arm.kinematics import Kinematics
from coarm.arm.models import JOINT_NAMES, display_name
from coarm.cell.cell import Cell
from coarm.cell.reachability import describe
from coarm.errors import InputError
from coarm.robots.protocol import Robot
from coarm.robots.state import Program, State, why_busy, why_slowed, why_unsafe
from coarm.robots.ur.calibration import joint_origins, read_table
from coarm.robots.ur.robot import UrRobot

POSE_TOLERANCE = 0.001
_CALIBRATION_TOLERANCE = 0.0005
_CALIBRATION_SIZE = 0.006  # the most that a factory calibration is known to move the flange
_PAYLOAD_TOLERANCE = 1.0  # kg
_STILL, _STILL_SECONDS = 5e-4, 0.1
_READ_CALIBRATION = "Read the arm's own calibration: coarm teach calibration"


class Check(NamedTuple):
    name: str
    passed: bool
    detail: str


def require_stated(cell: Cell) -> None:
    if not (check := _stated(cell)).passed:
        raise InputError(check.detail)


def require_ready(robot: Robot, cell: Cell) -> None:
    require_passed(robot, check_robot(robot, cell))


def require_passed(robot: Robot, checks: list[Check]) -> None:
    if failed := [check for check in checks if not check.passed]:
        raise InputError(f"{robot.identity.name}: " + " Also, ".join(check.detail for check in failed))


def check_robot(robot: Robot, cell: Cell) -> list[Check]:
    if not robot.identity.real:
        return [_position(robot.read(), cell)]
    geometry = check_geometry(robot, cell)
    if not geometry[0].passed:
        return geometry  # the rest would only repeat that it is another arm
    return [_stated(cell), *geometry, *_readiness(robot, cell), _position(robot.read(), cell)]


def check_geometry(robot: Robot, cell: Cell) -> list[Check]:
    """Whether a position in the cell is the same position for the controller."""
    model = check_model(robot, cell)
    return [model, *_calibration(robot, cell), *_tool_pose(robot.read(), cell)] if model.passed else [model]


def check_model(robot: Robot, cell: Cell) -> Check:
    model = robot.identity.model
    if model is None:
        unknown = (
            "the robot tells neither its model nor its tool pose, so it cannot be told from another arm."
        )
        return _check("model", "judged by the tool pose", robot.read().tool_position is None and unknown)
    fault = f"the robot is a {display_name(model)}, and the cell and its policies are for a {cell.arm_name}."
    return _check("model", display_name(model), model != cell.arm.model and fault)


def is_still(robot: Robot) -> bool:
    time.sleep(_STILL_SECONDS / 2)  # the latest state may be from before the call
    before = robot.read()
    time.sleep(_STILL_SECONDS)
    return bool(np.abs(robot.read().joints - before.joints).max() <= _STILL)


def _check(name: str, finding: str, fault: str | bool | None) -> Check:
    return Check(name, not fault, str(fault or finding))


def _stated(cell: Cell) -> Check:
    fault = (
        f"a real arm moves only with a cell that states {' and '.join(cell.unstated)} itself. "
        "Write one with `coarm init`, fill that in, and give it with --cell."
    )
    finding = f"tool {cell.tool.kind}, table at {cell.table.height:g} m"
    return _check("cell", finding, bool(cell.unstated) and fault)


def _calibration(robot: Robot, cell: Cell) -> Iterator[Check]:
    """The tool pose can agree where the arm stands, and be millimetres off elsewhere."""
    if not isinstance(robot, UrRobot):
        return
    try:
        own = Kinematics(joint_origins(read_table(robot.host), cell.model), cell.kinematics.tcp)
    except OSError as error:
        yield Check("calibration", True, f"not readable ({error}), so judged by the tool pose")
        return
    joints = np.random.default_rng(0).uniform(-np.pi, np.pi, (200, 6))
    gap = np.linalg.norm(own.tool_position(joints) - cell.kinematics.tool_position(joints), axis=-1).max()
    fault = f"the cell's kinematics are up to {gap * 1000:.1f} mm from the controller's. {_READ_CALIBRATION}."
    yield _check("calibration", f"within {gap * 1000:.2f} mm", not gap <= _CALIBRATION_TOLERANCE and fault)


def _tool_pose(state: State, cell: Cell) -> Iterator[Check]:
    if state.tool_position is None:
        yield Check(
            "tool pose", True, "not published, so the pendant's TCP and the calibration are unchecked"
        )
        return
    pose = cell.kinematics.tool_pose(state.joints)
    offset = (state.tool_position - pose[:3, 3]) @ pose[:3, :3]
    gap = float(np.linalg.norm(offset))
    fix = (
        f"Check tool.tcp against the pendant. {_READ_CALIBRATION}."
        if gap < _CALIBRATION_SIZE
        else f"The pendant's TCP seems to be {describe((cell.tool.tcp + offset).round(3) + 0)}, and "
        f"tool.tcp is {describe(np.array(cell.tool.tcp))}. Make both describe the tool that is on the arm."
    )
    fault = f"the controller has the tool {gap * 1000:.1f} mm from where the cell has it. {fix}"
    yield _check("tool pose", f"within {gap * 1000:.2f} mm", not gap <= POSE_TOLERANCE and fault)


def _readiness(robot: Robot, cell: Cell) -> Iterator[Check]:
    still, state = is_still(robot), robot.read()
    yield _check("safety", "running, and no stop", why_unsafe(state))
    if robot.identity.owns_program:
        idle = "the driver's program is not running. Play External Control on the pendant."
        yield _check("program", "the driver's is running", state.program != Program.PLAYING and idle)
    else:
        yield _check("program", "none is playing", why_busy(state))
    if isinstance(robot, UrRobot):
        remote = robot.in_remote_control()
        local = "the pendant is in local control. Switch it to Remote Control, at its top right."
        yield _check(
            "remote control", "on" if remote else "cannot be asked on this version", remote is False and local
        )
    yield _check("speed slider", f"{state.slider:.0%}", why_slowed(state))
    if state.payload is not None:
        fault = (
            f"the pendant's payload is {state.payload:g} kg, and tool.mass is {cell.tool.mass:g} kg. "
            "Correct the wrong one: a wrong payload causes protective stops."
        )
        wrong = not abs(state.payload - cell.tool.mass) <= _PAYLOAD_TOLERANCE
        yield _check("payload", f"{state.payload:g} kg", wrong and fault)
    yield _check("at rest", "yes", not still and "the arm is moving. Let it come to rest.")


def _position(state: State, cell: Cell) -> Check:
    turns, gaps = np.abs(state.joints - cell.home), cell.limiter.gaps(state.joints)
    fault = None
    if turns.max() > np.pi:
        fault = (
            f"{JOINT_NAMES[turns.argmax()]} is {np.degrees(turns.max()):.0f} degrees from home, and coarm "
            "does not unwind a joint by more than half a turn, for the sake of its cables. Jog it nearer."
        )
    elif gaps.min() <= 0:
        part, other = cell.limiter.collision.gap_names()[gaps.argmin()]
        fault = f"by the cell, the {part} touches {other}. Jog the arm clear, or correct the cell."
    return _check("position", f"{gaps.min() * 1000:.0f} mm clear", fault)
