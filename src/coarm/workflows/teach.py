"""`coarm teach`."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from coarm.arm.calibration import require_fit
from coarm.cell.cell import Cell
from coarm.cell.editing import set_key
from coarm.cell.loading import load_cell
from coarm.cell.reachability import describe, why_unreachable
from coarm.cell.robot import PLACE_NAME
from coarm.control.checks import check_geometry, check_model, require_passed
from coarm.control.jogging import collect_points
from coarm.errors import InputError, require_range, unknown_name
from coarm.files import require_new, write_whole
from coarm.robots.connect import connect
from coarm.robots.protocol import Robot
from coarm.robots.ur.calibration import calibration_text, joint_origins, read_table
from coarm.robots.ur.robot import UrRobot
from coarm.workflows.result import Result

# What to do, and the fewest and the most points.
_LESSONS = {
    "table": ("Touch the table with the tool's tip, at three points far apart.", 3, 3),
    "workspace": ("Bring the tool's tip to opposite corners of the box that goals may lie in.", 2, 100),
    "obstacle": ("Touch the obstacle at its outermost points, its top among them.", 2, 100),
    "place": ("Bring the tool's tip to where it should let go.", 1, 1),
}
_LEAST_SPAN = 0.05  # metres across the table's triangle
_LEVEL = 0.005  # metres between the highest and the lowest of its points


@dataclass(frozen=True)
class Taught(Result):
    cell: Path
    key: str
    value: Any
    previous: Any
    points: list[list[float]]

    def __str__(self) -> str:
        was = "" if self.previous is None else f" It was {self.previous}."
        return f"Wrote {self.key} = {self.value} to {self.cell}.{was}"


def teach(
    what: Literal["table", "workspace", "obstacle", "place", "calibration"],
    /,
    *,
    cell: Path = Path("cell.toml"),
    robot: str | None = None,
    name: str | None = None,
    margin: float = 0.01,
) -> Taught:
    """Write points that you jog the tool to into the cell. It only reads the robot: you move the arm.

    Args:
        what: What to teach. `calibration` needs no points: it reads the factory's from the controller.
        cell: The file to change. Its comments and other keys stay.
        robot: ur://HOST or ros2://. Left out: the cell's robot.address.
        name: The name of a place.
        margin: Added all round an obstacle. Its box always reaches down to the table.
    """
    if what not in (kinds := [*_LESSONS, "calibration"]):
        raise unknown_name("thing to teach", what, kinds)
    if (what == "place") != (name is not None) or not re.fullmatch(PLACE_NAME, "x" if name is None else name):
        raise InputError("a place, and only a place, needs a --name, of letters, digits, - and _.")
    require_range("--margin", margin, 0, 1)
    path = Path(cell)
    before = load_cell(path)
    if what != "calibration" and "tool.kind" in before.unstated:
        raise InputError(f"{path}: set tool.kind first, since every point is where that tool's tip is.")
    if what == "obstacle" and "table.height" in before.unstated:
        raise InputError(f"{path}: an obstacle stands on the table, so first: coarm teach table")

    with robot_to_jog(before.robot.address if robot is None else robot, before) as connected:
        if what == "calibration":
            return _write(path, ("arm", "calibration"), _save_calibration(connected, before, path), [])
        require_passed(connected, check_geometry(connected, before))
        points = collect_points(connected, before, *_LESSONS[what])

    low, high = points.min(axis=0), points.max(axis=0)
    if what == "table":
        return _write(path, ("table", "height"), _table_height(points), points)
    if what == "workspace":
        return _write(path, ("workspace",), _box(low, high), points)
    if what == "obstacle":
        low = np.r_[low[:2] - margin, min(before.table.height, low[2])]
        return _write(path, ("obstacles",), _box(low, high + margin), points)
    if reason := why_unreachable(before, points[0]):
        raise InputError(f"the place {describe(points[0])} {reason}. {path} is unchanged.")
    return _write(path, ("robot", "places", str(name)), points[0].round(4).tolist(), points)


@contextlib.contextmanager
def robot_to_jog(address: str, cell: Cell) -> Iterator[Robot]:
    with contextlib.closing(connect(address, cell)) as robot:
        if not robot.identity.real:
            raise InputError("nobody can jog the arm of `sim`. Give --robot ur://HOST or ros2://.")
        yield robot


def _table_height(points: np.ndarray) -> float:
    sides = points - np.roll(points, 1, axis=0)
    if np.linalg.norm(np.cross(*sides[:2])) <= _LEAST_SPAN * np.linalg.norm(sides, axis=-1).max():
        raise InputError(f"the points lie within {_LEAST_SPAN * 100:g} cm of a line. Spread them out.")
    if (spread := np.ptp(points[:, 2])) > _LEVEL:
        raise InputError(
            f"the points differ by {spread * 1000:.0f} mm in height, and coarm takes the table to be level "
            f"within {_LEVEL * 1000:g} mm. Touch it again, or set table.height to its highest point yourself."
        )
    return round(float(points[:, 2].max()), 4) + 0.0


def _box(low: np.ndarray, high: np.ndarray) -> dict[str, list[float]]:
    return {"min": (low.round(4) + 0.0).tolist(), "max": (high.round(4) + 0.0).tolist()}


def _save_calibration(robot: Robot, cell: Cell, path: Path) -> str:
    if not isinstance(robot, UrRobot):
        raise InputError("the calibration is read from the controller itself: give --robot ur://HOST.")
    if robot.identity.model:
        require_passed(robot, [check_model(robot, cell)])
    require_new(file := path.with_name(f"{path.stem}-calibration.yaml"))
    try:
        origins = joint_origins(read_table(robot.host), cell.model)
    except OSError as error:
        raise InputError(
            f"{robot.identity.name}: its calibration cannot be read: {error}. "
            "Turn on the Primary Client Interface under Settings > Security > Services."
        ) from error
    require_fit(origins, cell.arm.model, robot.identity.name)
    write_whole(file, calibration_text(origins))
    return file.name


def _write(path: Path, keys: tuple[str, ...], value: Any, points: Any) -> Taught:
    key, previous = set_key(path, keys, value)
    return Taught(path, key, value, previous, np.asarray(points).tolist())
