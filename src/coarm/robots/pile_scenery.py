"""A pile to pick, its tote and a camera overhead, in the world of `sim` or the emulator."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import mujoco
import numpy as np

from coarm.cell.cell import Cell
from coarm.cell.section import Point
from coarm.files import require_new, write_whole
from coarm.physics.camera_scene import landmark_sheets
from coarm.physics.items import Item, ObjectSet
from coarm.physics.pile import ITEM_PREFIX, Poses, add_pile, add_tote, item_bodies, take_away
from coarm.physics.suction import Suction, add_suction
from coarm.robots.cameras.simulated import SimulatedCamera
from coarm.robots.world import Scenery, World
from coarm.tasks.pick.of_cell import cup_of, scenes_of, zone_of
from coarm.tasks.pick.scenes import Scene
from coarm.vision.image_files import encode_png
from coarm.vision.pose_file import CameraPose, pose_json
from coarm.vision.poses import look_at

_TOTE_COLOUR = (0.25, 0.3, 0.4)
_BELLOWS_STROKE, _BELLOWS_STIFFNESS = 0.008, 1500.0
_AT_A_PLACE = 0.03
_STEPS_BETWEEN_CHECKS = 4


def overhead_camera(cell: Cell) -> CameraPose:
    """Straight above the pick area, and high enough to see the marks beside the workspace."""
    floor = np.array(zone_of(cell).floor)
    height = max(1.0, 1.4 * (cell.workspace.max[0] - cell.workspace.min[0] + 0.25))
    return CameraPose(look_at(floor + np.array([0, 0, height]), floor, right=(0, 1, 0)))


class PileScenery(Scenery):
    """What is let go over one of `places` is taken away, as by a chute, and listed in `delivered`."""

    camera: SimulatedCamera

    def __init__(
        self, cell: Cell, items: Sequence[Item], poses: Poses, places: Mapping[str, Point | np.ndarray]
    ) -> None:
        """`poses` count from the middle of the pick area's floor."""
        self.items, self._poses, self._places = items, poses, places
        self._cell, self._zone = cell, zone_of(cell)
        self.delivered: list[tuple[int, str]] = []
        self._steps = 0

    @classmethod
    def heap(
        cls, cell: Cell, objects: ObjectSet, seed: int, places: Mapping[str, Point | np.ndarray]
    ) -> "PileScenery":
        bench = Scene(scenes_of(cell, objects), np.random.default_rng([seed, 3])).bench
        return cls(cell, bench.items, bench.data.qpos.reshape(-1, 7), places)

    def furnish(self, spec: mujoco.MjSpec) -> None:
        zone = self._zone
        if zone.tote_height:
            add_tote(spec, zone.floor, zone.size, zone.tote_height, _TOTE_COLOUR)
        add_pile(spec, self.items, self._poses + np.r_[zone.floor, 0, 0, 0, 0])
        self._add_bellows(spec)
        add_suction(spec, "cup", [f"{ITEM_PREFIX}{index}" for index in range(len(self.items))])

    def _add_bellows(self, spec: mujoco.MjSpec) -> None:
        """The tool's tip on a spring, as a real cup gives a few millimetres when it is pressed."""
        rigid = spec.geom("tool_tip")
        cup = spec.body("tool").add_body(name="cup", gravcomp=1)
        cup.add_joint(
            type=mujoco.mjtJoint.mjJNT_SLIDE,
            axis=(0, 0, -1),
            range=(0, _BELLOWS_STROKE),
            stiffness=_BELLOWS_STIFFNESS,
            damping=30.0,
            armature=0.5,
            solref_limit=(0.005, 1),
        )
        cup.add_geom(
            name="cup",
            type=rigid.type,
            fromto=rigid.fromto,
            size=rigid.size,
            mass=0.01,
            contype=0,
            rgba=rigid.rgba,
        )
        cup.add_site(name="cup", pos=self._cell.tool.tcp)
        rigid.conaffinity, rigid.group = 0, 3

    def attach(self, world: World) -> None:
        pose, marks = overhead_camera(self._cell), landmark_sheets(self._cell)
        self.camera = SimulatedCamera(world.model, world.data, pose, marks, lock=world.lock)
        self.cup = Suction(world.model, world.data, "cup", cup_of(self._cell))

    def save_calibration(self, folder: Path) -> None:
        """What a perfect calibration would give, for the cell's camera.pose and camera.reference."""
        require_new(folder)
        folder.mkdir()
        write_whole(folder / "pose.json", pose_json(self.camera.pose))
        write_whole(folder / "reference.png", encode_png(self.camera.capture().require_color()))

    def after_step(self, world: World) -> None:
        self._steps += 1
        if self._steps % _STEPS_BETWEEN_CHECKS:  # the emulator has to keep up with the clock
            return
        held, self.cup.on = self.cup.held, world.gripping
        self.cup.update()
        world.sealed = self.cup.holding
        if held is None or world.gripping:
            return
        tip = world.data.site("tcp").xpos
        for name, place in self._places.items():
            if np.linalg.norm(tip[:2] - place[:2]) < _AT_A_PLACE:
                take_away(world.model, world.data, held)
                self.delivered.append((item_bodies(world.model).index(held), name))
                break
