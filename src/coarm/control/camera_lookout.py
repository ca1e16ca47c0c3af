"""The cell's camera, with every check that must pass before the arm moves on what it shows."""

import contextlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np

from coarm.cell.cell import Cell
from coarm.errors import CoarmError, InputError
from coarm.robots.cameras import Camera, live_frames, open_camera
from coarm.robots.cameras.simulated import SimulatedCamera
from coarm.robots.protocol import Robot
from coarm.robots.ur.robot import UrRobot
from coarm.vision.frame import Frame
from coarm.vision.heightmap import Area
from coarm.vision.image_files import read_color
from coarm.vision.pose_file import CameraPose, read_pose
from coarm.vision.stillness import REFERENCE_ADVICE, has_landmarks, table_seen_from, why_moved
from coarm.vision.table import check_view


@dataclass(frozen=True, eq=False)
class Lookout:
    camera: Camera
    cell: Cell
    pose: CameraPose
    reference: np.ndarray
    """What the camera saw when it was calibrated, with the arm at home."""

    @classmethod
    def of_stand_in(cls, camera: SimulatedCamera, cell: Cell, pose: CameraPose | None = None) -> "Lookout":
        """A camera in MuJoCo needs no calibration. `pose` is where it is believed to be."""
        return cls(camera, cell, pose or camera.pose, camera.capture().require_color())

    def look(self, joints: np.ndarray, count: int = 2) -> tuple[list[Frame], np.ndarray]:
        """Fresh frames and `base_from_camera`, with the arm at rest at `joints`.

        Raises if the picture is frozen, the camera has moved, or depth puts the table in the wrong place.
        """
        frames, base_from_camera = live_frames(self.camera, count), self._base_from_camera(joints)
        color, lens, table = (
            frames[-1].require_color(),
            frames[-1].require_intrinsics(),
            self.cell.table.height,
        )
        if color.shape != self.reference.shape:
            raise InputError(
                "camera.reference is {}x{}, and the camera's picture is {}x{}. ".format(
                    *self.reference.shape[1::-1], *color.shape[1::-1]
                )
                + "Calibrate at the resolution that you use."
            )
        expected = self.reference
        if self.pose.mount == "wrist":
            expected = table_seen_from(
                expected, lens, self._base_from_camera(self.cell.home), base_from_camera, table
            )
        if reason := why_moved(expected, color, lens):
            raise CoarmError(f"{reason}. Clear the view, or calibrate its pose again.")
        if frames[-1].depth is not None:
            low, high = self.cell.workspace.min, self.cell.workspace.max
            check_view(frames[-1], base_from_camera, Area((low[0], low[1], table), high, cell=0.01))
        return frames, base_from_camera

    def _base_from_camera(self, joints: np.ndarray) -> np.ndarray:
        return self.pose.base_from_camera(np.asarray(self.cell.kinematics.frames(joints)[5]))


def camera_source(cell: Cell, robot: Robot | None = None) -> str:
    source = cell.camera.source
    if source is None:
        raise InputError(
            'the cell names no camera. Set camera.source, such as "realsense://" or "webcam://0".'
        )
    is_emulator = isinstance(robot, UrRobot) and robot.host.startswith(("127.", "localhost"))
    if robot and source.strip().lower().startswith("stand-in") and not is_emulator:
        raise InputError(
            f"camera.source is the emulator's stand-in, which cannot guide {robot.identity.name}."
        )
    return source


@contextlib.contextmanager
def open_lookout(cell: Cell, camera: Camera | str | None = None) -> Iterator[Lookout]:
    """From the cell's [camera] section. `camera` takes the place of its source."""
    section, source = cell.camera, camera or camera_source(cell)
    if section.pose is None:
        raise InputError(
            "the cell has no camera.pose. Run `coarm calibrate hand-eye` or `coarm calibrate table`."
        )
    if section.reference is None or not has_landmarks(reference := read_color(section.reference)):
        raise InputError(
            "camera.reference is not set, or is too bare to show whether the camera has moved. "
            f"If it has not moved since it was calibrated, {REFERENCE_ADVICE}."
        )
    pose = read_pose(section.pose)
    with open_camera(source, section.intrinsics, section.depth_unit) as opened:
        yield Lookout(opened, cell, pose, reference)


def lookout_for(robot: Robot, cell: Cell, stand_ins: Sequence[Any] = ()) -> AbstractContextManager[Lookout]:
    """The cell's camera, or that of the scenery which `sim` was given."""
    if stand_ins:
        return contextlib.nullcontext(Lookout.of_stand_in(stand_ins[0].camera, cell))
    return open_lookout(cell, camera_source(cell, robot))
