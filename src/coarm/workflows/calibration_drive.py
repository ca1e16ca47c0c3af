"""The half of `coarm calibrate hand-eye` that moves the arm and collects the poses."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from coarm.cell.cell import Cell
from coarm.cell.reachability import describe, joints_at
from coarm.control.calibration_tour import SHIFT, Tour, plan_tour
from coarm.control.camera_guards import limiter_carrying
from coarm.control.camera_lookout import camera_source
from coarm.control.paths import PathBlocked
from coarm.control.session import Session, open_session
from coarm.errors import CoarmError, InputError
from coarm.files import write_whole
from coarm.progress import say
from coarm.robots.cameras import Camera, live_frames, open_camera
from coarm.robots.cameras.scenery import CameraScenery
from coarm.vision.boards import Board, why_not_found
from coarm.vision.flat_pose import flat_pose
from coarm.vision.frame import Frame
from coarm.vision.hand_eye_file import pairs_csv
from coarm.vision.pose_file import Mount

_CAMERA_OVERHANG = 0.15


@dataclass
class Collector:
    """Writes the CSV after every pose, so that a stop loses none."""

    camera: Camera
    board: Board
    cell: Cell
    csv: Path
    tools: list[np.ndarray] = field(default_factory=list)
    boards: list[np.ndarray] = field(default_factory=list)

    def look(self) -> tuple[Frame, np.ndarray | None]:
        """A fresh frame, and `camera_from_board` at the board's middle if that is beyond doubt."""
        frame = live_frames(self.camera)[-1]
        color, lens = frame.require_color(), frame.require_intrinsics()
        if self.board.marker is None:
            self.board = self.board.as_pictured(color)
        corners = self.board.find(color)
        if corners is None:
            return frame, None
        self.board.require_one_way_up()
        seen = flat_pose(corners.points - self.board.touch_points[1:].mean(axis=0), corners.pixels, lens)
        return frame, seen.camera_from_object if seen.rival is None else None

    def record(self, number: int, joints: np.ndarray) -> None:
        frame, seen = self.look()
        if seen is None and number == 1:
            raise CoarmError(
                f"at the first pose {why_not_found(self.board, frame.require_color())} "
                "Jog the arm until the camera sees it, and run this again."
            )
        say(f"pose {number}: {'the board is not in view' if seen is None else f'pair {len(self.tools) + 1}'}")
        if seen is not None:
            self.tools.append(self.cell.kinematics.tool_pose(joints))
            self.boards.append(seen)
            write_whole(self.csv, pairs_csv(np.array(self.tools), np.array(self.boards)))


def collect_pairs(
    robot: str,
    cell: Cell,
    mount: Mount,
    board: Board,
    csv: Path,
    *,
    poses: int,
    overhang: float | None,
    speed: float | None,
    step: bool,
    yes: bool,
) -> np.ndarray:
    """Write the pairs to `csv`, and give the camera's view once the arm is home."""
    diagonal = float(np.hypot(*(np.add(board.inner_corners, 1) * board.square)))
    overhang = overhang or (diagonal if mount == "fixed" else _CAMERA_OVERHANG)
    stand_in = CameraScenery(cell, mount=mount, board_on="tool" if mount == "fixed" else "table", board=board)
    with open_session(robot, cell, speed=speed, yes=yes, step=step, scenery=[stand_in]) as session:
        real = session.robot.identity.real
        source, lens = (
            (camera_source(cell, session.robot), cell.camera.intrinsics) if real else (stand_in.camera, None)
        )
        with open_camera(source, lens, cell.camera.depth_unit) as camera:
            collector = Collector(camera, board, session.cell, csv)
            tour = _rehearsed_tour(session, collector.look()[1], mount, poses, overhang)
            carried = "board" if mount == "fixed" else "camera"
            middle = cell.kinematics.tool_position(tour.stops[0])
            intent = (
                f"go through {len(tour.stops)} poses around {describe(middle.round(2))}, then home.\n"
                f"The {carried} is taken to end within "
                f"{overhang:.2f} m of the tool point. It is kept off the table and the obstacles, but not "
                "off the arm itself: see that it and any cable have room to turn 20 degrees each way."
            )
            tour.go(session.start(intent), collector.record)
            return live_frames(camera)[-1].require_color()


def _rehearsed_tour(
    session: Session, seen: np.ndarray | None, mount: Mount, poses: int, overhang: float
) -> Tour:
    """Around where someone has jogged the arm to show the board, or else over the workspace's middle."""
    cell, middle = session.cell, session.robot.read().joints
    if seen is None and mount == "wrist":
        raise InputError("the camera does not see the board. Jog the arm until it does, from about 0.5 m.")
    if mount == "fixed" and (seen is None or np.allclose(middle, cell.home, atol=0.01)):
        x, y, _ = np.add(cell.workspace.min, cell.workspace.max) / 2
        middle = joints_at(cell, np.array([x, y, cell.table.height + overhang + 2 * SHIFT]))
    pivot = 0.0 if seen is None or mount == "fixed" else float(np.linalg.norm(seen[:3, 3])) - cell.tool.tcp[2]
    limiter = limiter_carrying(cell, "board" if mount == "fixed" else "camera", 0.001, overhang)
    tour = plan_tour(cell, limiter, middle, poses, pivot)
    try:
        session.rehearse(tour.go)
    except PathBlocked as error:
        raise InputError(
            f"nothing has moved, since in the twin {error} It is taken to reach {overhang:.2f} m from the "
            "tool point in every direction: use a smaller board, or measure it and give --overhang."
        ) from error
    return tour
