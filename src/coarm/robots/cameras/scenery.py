"""A stand-in camera in the world of `sim` or the emulator, with markers, marked boxes and a board to see."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import mujoco
import numpy as np

from coarm.cell.cell import Cell
from coarm.errors import require_range
from coarm.physics import camera_scene
from coarm.physics.camera_scene import board_sheet, landmark_sheets, marker_sheet, on_table, stand_in_pose
from coarm.physics.pile import ITEM_PREFIX
from coarm.physics.suction import Cup, Suction, add_suction
from coarm.robots.cameras.simulated import SimulatedCamera
from coarm.robots.world import Scenery, World
from coarm.vision.boards import Board
from coarm.vision.pose_file import Mount
from coarm.vision.poses import make_pose

_BOX_MASS = 0.1
_BOX_MARGIN = 0.01
_MOVING = 0.05  # rad/s


class Marked(NamedTuple):
    """A marker on the table, or on the lid of a box of this height."""

    id: int
    x: float
    y: float
    height: float = 0.0
    turn: float = 0.3
    speed: float = 0.0  # along y, for one on the table, as on a conveyor


class CameraScenery(Scenery):
    camera: SimulatedCamera

    def __init__(
        self,
        cell: Cell,
        marked: Sequence[Marked] = (),
        mount: Mount = "fixed",
        board_on: Literal["table", "tool"] | None = None,
        board: Board | None = None,
    ) -> None:
        self._cell, self._mount, self._fingers = cell, mount, cell.tool.kind == "2f-85"
        self._size = cell.camera.marker_size or camera_scene.MARKER_SIZE
        dictionary = cell.camera.dictionary or camera_scene.MARKER_DICTIONARY
        self._boxes: dict[str, Marked] = {}
        self._sheets = landmark_sheets(cell)
        self._conveyed: list[tuple[np.ndarray, Marked]] = []
        self._running = 0.0  # seconds since the arm first moved, which starts the conveyor
        for each in marked:
            for name, value, low in (("x", each.x, -3), ("y", each.y, -3), ("height", each.height, 0)):
                require_range(f"marker {each.id}'s {name}, in metres,", value, low, 3)
            pose, body = make_pose((each.x, each.y, cell.table.height), (0, 0, each.turn)), "world"
            if each.height:
                pose, body = make_pose((0, 0, each.height / 2)), f"{ITEM_PREFIX}_marked{len(self._boxes)}"
                self._boxes[body] = each
            elif each.speed:
                self._conveyed.append((pose, each))
            self._sheets.append(marker_sheet(each.id, pose, body, self._size, dictionary))
        board = board or Board(9, 6, 0.025)
        if board_on == "table":
            self._sheets.append(board_sheet(board, camera_scene.under_home(cell)))
        if board_on == "tool":
            self._sheets.append(board_sheet(board, camera_scene.held_out(cell, board), "tool"))

    def furnish(self, spec: mujoco.MjSpec) -> None:
        half_side = self._size / 2 + _BOX_MARGIN
        for name, box in self._boxes.items():
            middle = (box.x, box.y, self._cell.table.height + box.height / 2)
            body = spec.worldbody.add_body(name=name, pos=middle, euler=(0, 0, box.turn))
            body.add_freejoint()
            body.add_geom(
                type=mujoco.mjtGeom.mjGEOM_BOX,
                size=(half_side, half_side, box.height / 2),
                mass=_BOX_MASS,
                rgba=(0.75, 0.6, 0.4, 1),
                # The model has no fingers to go round a box, so their capsule passes through it.
                contype=int(not self._fingers),
            )
        add_suction(spec, "tool", list(self._boxes))

    def attach(self, world: World) -> None:
        pose = stand_in_pose(self._cell, self._mount)
        self.camera = SimulatedCamera(world.model, world.data, pose, self._sheets, lock=world.lock)
        self._cup = Suction(world.model, world.data, "tcp", Cup()) if self._boxes else None

    def after_step(self, world: World) -> None:
        if self._conveyed and (self._running or np.abs(world.data.qvel[:6]).max() > _MOVING):
            self._running += world.model.opt.timestep
            for pose, marked in self._conveyed:
                pose[1, 3] = marked.y + marked.speed * self._running
        if self._cup is None:
            return
        self._cup.on = world.gripping
        if not self._fingers:
            self._cup.update()
        elif not world.gripping:
            self._cup.release()
        elif not self._cup.holding:
            self._close_fingers(world, self._cup)
        world.sealed = self._cup.holding

    def _close_fingers(self, world: World, cup: Suction) -> None:
        """They hold a box whose inside the tool point is in."""
        for name, box in self._boxes.items():
            body = world.data.body(name)
            offset = np.abs(world.data.site("tcp").xpos - body.xpos)
            if offset[:2].max() < self._size / 4 and offset[2] < box.height / 2:
                cup.attach(body.id)


def sample_marker(cell: Cell, marker_id: int, on_box: bool) -> Marked:
    """Where `sim` puts the marker that a run asks for."""
    x, y, _ = on_table(cell, 0.45, 0.4)[:3, 3]
    return Marked(marker_id, x, y, 0.05 if on_box else 0.0)


def conveyed_marker(cell: Cell, marker_id: int) -> Marked:
    """For `sim` to follow: it crosses most of the workspace in four seconds, at 0.25 m/s at most."""
    x, y, _ = on_table(cell, 0.25, 0.05)[:3, 3]
    return Marked(marker_id, x, y, speed=min(0.25, (cell.workspace.max[1] - cell.workspace.min[1]) / 4))
