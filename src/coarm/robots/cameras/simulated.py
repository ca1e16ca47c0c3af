"""The ray-cast camera behind the `Camera` protocol."""

import contextlib
import copy
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import mujoco
import numpy as np

from coarm.cell.cell import Cell
from coarm.physics.camera import RayCamera
from coarm.physics.camera_scene import SENSOR, landmark_sheets, stand_in_pose
from coarm.physics.camera_sheets import Sheet, body_pose
from coarm.physics.model import cell_spec
from coarm.vision.frame import Frame
from coarm.vision.pose_file import CameraPose, Mount


@dataclass(eq=False)
class SimulatedCamera:
    """A stand-in that watches a MuJoCo scene, which another thread may be stepping under `lock`."""

    model: mujoco.MjModel
    data: mujoco.MjData
    pose: CameraPose
    sheets: list[Sheet] = field(default_factory=list)
    sensor: RayCamera = SENSOR
    has_depth: bool = True
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))
    lock: Any = field(default_factory=contextlib.nullcontext)
    live: bool = True

    @classmethod
    def of_cell(
        cls, cell: Cell, sheets: Sequence[Sheet] = (), mount: Mount = "fixed", **more: Any
    ) -> "SimulatedCamera":
        """Over a scene of its own, with the arm at home."""
        model = cell_spec(cell).compile()
        data = mujoco.MjData(model)
        data.qpos[:6] = cell.home
        return cls(model, data, stand_in_pose(cell, mount), [*landmark_sheets(cell), *sheets], **more)

    def capture(self) -> Frame:
        with self.lock:
            moment = copy.copy(self.data)
        mujoco.mj_kinematics(self.model, moment)
        tool0 = body_pose(moment, "tool") if self.pose.mount == "wrist" else None
        sensor = self.sensor if self.has_depth else replace(self.sensor, baseline=0.0)
        frame = sensor.render(self.model, moment, self.pose.base_from_camera(tool0), self.rng, self.sheets)
        return frame if self.has_depth else replace(frame, depth=None)

    def close(self) -> None:
        pass
