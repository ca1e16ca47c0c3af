"""The stand-in for a real picking cell: an arm in MuJoCo, with a gap that only its world knows of."""

from dataclasses import replace

import mujoco
import numpy as np

from coarm.cell.cell import Cell
from coarm.physics.camera_scene import marker_sheet
from coarm.physics.pile import bring_back, item_bodies
from coarm.physics.suction import Suction
from coarm.robots.cameras.simulated import SimulatedCamera
from coarm.robots.pile_scenery import PileScenery
from coarm.robots.world import World
from coarm.tasks.pick.scenes import Scene, SceneSettings
from coarm.vision.intrinsics import Intrinsics
from coarm.vision.pose_file import CameraPose
from coarm.vision.poses import look_at, make_pose

_CAMERA_HEIGHT, _PIXEL, _BORDER = 1.0, 0.0012, 0.11


class StandIn(PileScenery):
    stated_pose: CameraPose
    """Where its cell believes the camera to be."""

    def __init__(self, cell: Cell, truth: SceneSettings, places: dict, random: np.random.Generator) -> None:
        self._truth, self._random = truth, random
        bench = Scene(truth, random).bench
        super().__init__(cell, bench.items, bench.data.qpos.reshape(-1, 7), places)

    def attach(self, world: World) -> None:
        floor, half = np.array(self._zone.floor), np.array(self._zone.size) / 2
        around = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y] * (half + _BORDER - 0.04)
        marks = [
            marker_sheet(number, make_pose(floor + np.append(spot, 0)), dictionary="DICT_6X6_50")
            for number, spot in enumerate(around)
        ]
        side, focal = round(2 * (half.max() + _BORDER) / _PIXEL), _CAMERA_HEIGHT / _PIXEL
        lens = Intrinsics(fx=focal, fy=focal, cx=(side - 1) / 2, cy=(side - 1) / 2, width=side, height=side)
        pose = look_at(floor + np.array([0, 0, _CAMERA_HEIGHT]), floor, right=(0, 1, 0))
        sensor = replace(self._truth.camera, intrinsics=lens)
        self.camera = SimulatedCamera(
            world.model, world.data, CameraPose(pose), marks, sensor, rng=self._random
        )
        self.stated_pose = CameraPose(make_pose(-np.append(self._truth.camera_shift, 0)) @ pose)
        self.cup, self._world = Suction(world.model, world.data, "cup", self._truth.cup), world

    def refill(self) -> None:
        """As a person would: the same objects, in a new heap."""
        model, data = self._world.model, self._world.data
        poses = (
            Scene(self._truth, self._random).bench.data.qpos.reshape(-1, 7)
            + np.r_[self._zone.floor, 0, 0, 0, 0]
        )
        for body, pose in zip(item_bodies(model), poses, strict=True):
            bring_back(model, data, body, pose)
        mujoco.mj_forward(model, data)
