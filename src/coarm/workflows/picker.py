"""A pick policy that stays loaded, for frame after frame."""

import itertools
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from coarm.cell.cell import Cell
from coarm.cell.loading import choose_cell
from coarm.errors import InputError, require_range
from coarm.runs.folder import Run
from coarm.tasks.pick.in_view import look_without_cell
from coarm.tasks.pick.of_cell import cup_of, zone_of
from coarm.tasks.pick.picks import Failures, Pick, ranked_picks
from coarm.tasks.pick.view import View, look
from coarm.vision.frame import Frame
from coarm.vision.image_files import read_frame
from coarm.vision.pose_file import CameraPose, read_pose, rigid_pose
from coarm.vision.poses import transform
from coarm.vision.table import check_view, find_table
from coarm.workflows.pick_policy import pick_policy

_MOST_CELLS = 60_000


@dataclass(frozen=True, eq=False)
class RankedPick:
    pixel: tuple[int, int]
    position: np.ndarray
    normal: np.ndarray  # out of the surface
    score: float


class Ranking(NamedTuple):
    """How a picker came to its answer. The map's frame is the base's, or without a pose the table's."""

    map_from_camera: np.ndarray
    view: View
    on_map: list[Pick]
    picks: list[RankedPick]


class Picker:
    """Ranks suction picks in RGB-D frames. Nothing moves.

    Args:
        run: The folder that `coarm train pick` made.
        cell: Its pick area is the only place to look. Left out: all the table that is in view.
        pose: Camera to base, as a 4x4 matrix or a file. Left out: the cell's, or else the table is found
            in the depth, and picks are in the camera's frame.
    """

    def __init__(
        self,
        run: str | Path,
        cell: str | Path | Cell | None = None,
        pose: str | Path | np.ndarray | None = None,
    ) -> None:
        trained, self.cell = Run.open(run), None if cell is None else choose_cell(cell=cell)
        self.policy, self._cup = pick_policy(trained, self.cell), cup_of(self.cell or trained.cell())
        if pose is not None and (fit := self.policy.fit):
            # What it learned of the camera's shift was about another pose.
            self.policy = replace(self.policy, fit=fit._replace(shift=np.zeros(2)))
        if pose is None and self.cell and (pose := self.cell.camera.pose) is None:
            raise InputError("the cell's pick area needs the camera's pose: give --pose, or set camera.pose.")
        self.base_from_camera = None
        if pose is not None:
            camera = read_pose(pose) if isinstance(pose, str | Path) else CameraPose(rigid_pose(pose))
            self.base_from_camera = self.policy.eye.corrected(camera.base_from_camera())
        self._failures = Failures()
        self._last: Ranking | None = None

    def __call__(self, frame: Frame, count: int = 5) -> list[RankedPick]:
        """Best first, a cup's width apart. Empty if there is nothing to pick."""
        return self.rank(frame, count).picks

    def failed(self, pick: RankedPick, sealed: bool = False) -> None:
        """This pick, from the latest frame, is not offered again until the pile around it has changed."""
        if self.cell is None:
            raise InputError("a picker remembers failures only with a cell, whose pick area stays in place.")
        if self._last is None or pick not in self._last.picks:
            raise InputError("that pick is not from the latest frame.")
        self._failures.add(self._last.view, self._last.on_map[self._last.picks.index(pick)], sealed)

    def read(self, depth: Path, intrinsics: Path, color: Path | None, depth_unit: float | None) -> Frame:
        if depth_unit is None and self.cell:
            depth_unit = self.cell.camera.depth_unit
        return read_frame(depth=depth, color=color, intrinsics=intrinsics, depth_unit=depth_unit)

    def rank(self, frame: Frame, count: int) -> Ranking:
        require_range("--count", count, 1, 50)
        pose, depth, lens = self.base_from_camera, frame.require_depth(), frame.require_intrinsics()
        map_from_camera = find_table(frame) if pose is None else pose
        view = self._view(frame, map_from_camera)
        camera_from_map = np.linalg.inv(map_from_camera)
        answer_from_map = camera_from_map if pose is None else np.eye(4)

        def answer(pick: Pick) -> RankedPick:
            pixel = lens.project(transform(camera_from_map, pick.position)).round()
            u, v = np.clip(pixel, 0, np.array(depth.shape[::-1]) - 1)
            normal = answer_from_map[:3, :3] @ pick.normal
            return RankedPick((int(u), int(v)), transform(answer_from_map, pick.position), normal, pick.score)

        # A cell can have a reading although the pixel at its very middle has none.
        offered = ranked_picks(view, self.policy(view), self._cup, self._failures)
        best = list(
            itertools.islice((p for p in offered if np.isfinite(depth[answer(p).pixel[::-1]])), count)
        )
        self._last = Ranking(map_from_camera, view, best, [answer(each) for each in best])
        return self._last

    def _view(self, frame: Frame, map_from_camera: np.ndarray) -> View:
        if self.cell:
            check_view(frame, map_from_camera, zone_of(self.cell).area())
            seen = look(frame, map_from_camera, zone_of(self.cell))
        else:
            table = 0.0 if self.base_from_camera is None else check_view(frame, map_from_camera, None)
            seen = look_without_cell(frame, map_from_camera, table)
        return self.policy.eye.survey(*seen, _MOST_CELLS)
