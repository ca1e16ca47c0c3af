"""`coarm pick`."""

import io
import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from coarm.cell.cell import Cell
from coarm.cell.loading import choose_cell
from coarm.errors import InputError, require_range
from coarm.files import write_whole
from coarm.runs.folder import Run
from coarm.tasks.pick.in_view import look_without_cell
from coarm.tasks.pick.of_cell import cup_of, zone_of
from coarm.tasks.pick.picks import ranked_picks
from coarm.tasks.pick.view import look, survey
from coarm.vision.frame import Frame
from coarm.vision.heightmap import Heightmap
from coarm.vision.image_files import read_frame
from coarm.vision.pose_file import read_pose
from coarm.vision.poses import format_point, transform
from coarm.vision.table import check_view, find_table
from coarm.workflows.camera_outputs import new_path
from coarm.workflows.eval_pick import pick_policy
from coarm.workflows.result import Result

_MOST_CELLS = 60_000


@dataclass(frozen=True)
class RankedPick:
    pixel: tuple[int, int]
    position: np.ndarray
    normal: np.ndarray  # out of the surface
    score: float


@dataclass(frozen=True)
class Picks(Result):
    picks: list[RankedPick]
    frame: str  # of the positions and normals: base or camera
    picture: Path | None

    @property
    def fell_short(self) -> bool:
        return not self.picks

    def __str__(self) -> str:
        lines = [f"Best first, in the {self.frame} frame:" if self.picks else "There is nothing to pick."]
        lines += [
            f"  {rank}. pixel {pick.pixel}, position {format_point(pick.position)}, "
            f"normal {format_point(pick.normal, 2)}, score {pick.score:.2f}"
            for rank, pick in enumerate(self.picks, start=1)
        ]
        return "\n".join(lines + [f"Picture: {self.picture}"] * bool(self.picture))


def pick(
    run: Path,
    /,
    *,
    depth: Path,
    intrinsics: Path,
    color: Path | None = None,
    pose: Path | None = None,
    depth_unit: float | None = None,
    cell: Path | None = None,
    count: int = 5,
    picture: Path | None = None,
) -> Picks:
    """Rank the places in an RGB-D frame where a suction cup will hold. Nothing moves.

    Args:
        run: The folder that `coarm train pick` made.
        depth: A 16-bit PNG, a TIFF or a NumPy file, with 0 or NaN for holes.
        intrinsics: The colour camera's file, as for `coarm camera`.
        color: The picture that the depth is registered to.
        pose: A 4x4 camera-to-base matrix or a hand-eye file. Left out: the cell's, or else the table is
            found in the depth, and the answer is in the camera's frame.
        depth_unit: Metres a count of the depth.
        cell: A cell file, whose pick area is the only place to look. Left out: all that is in view.
        count: The most picks to give.
        picture: A new PNG file for the picks and the Q map.
    """
    require_range("--count", count, 1, 50)
    trained, stated = Run.open(run), None if cell is None else choose_cell(cell=cell)
    policy, cup = pick_policy(trained, stated), cup_of(stated or trained.cell())
    picture = picture and new_path(picture, "", suffixes=(".png",))
    if stated:
        pose, depth_unit = pose or stated.camera.pose, depth_unit or stated.camera.depth_unit
        if pose is None:
            raise InputError("the cell's pick area needs the camera's pose: give --pose, or set camera.pose.")
    frame = read_frame(depth=depth, color=color, intrinsics=intrinsics, depth_unit=depth_unit)
    map_from_camera = find_table(frame) if pose is None else read_pose(pose).base_from_camera()
    view = survey(*_look(frame, map_from_camera, stated, has_pose=pose is not None), cup.radius, _MOST_CELLS)

    camera_from_map, lens = np.linalg.inv(map_from_camera), frame.require_intrinsics()
    answer_from_map = camera_from_map if pose is None else np.eye(4)
    size = np.array(frame.require_depth().shape[::-1])

    def pixel_of(position: np.ndarray) -> tuple[int, int]:
        u, v = np.clip(lens.project(transform(camera_from_map, position)).round(), 0, size - 1)
        return int(u), int(v)

    # A cell can have a reading although the pixel at its very middle has none.
    offered = ranked_picks(view, policy(view), cup)
    on_depth = (each for each in offered if np.isfinite(frame.require_depth()[pixel_of(each.position)[::-1]]))
    best = list(itertools.islice(on_depth, count))
    picks = [
        RankedPick(
            pixel_of(each.position),
            transform(answer_from_map, each.position),
            answer_from_map[:3, :3] @ each.normal,
            each.score,
        )
        for each in best
    ]
    if picture:
        from coarm.report.picking import frame_picture

        pixels, png = np.reshape([each.pixel for each in picks], (-1, 2)), io.BytesIO()
        frame_picture(frame, pixels, view, best, policy).savefig(png, format="png")
        write_whole(picture, png.getvalue())
    return Picks(picks, "camera" if pose is None else "base", picture)


def _look(
    frame: Frame, map_from_camera: np.ndarray, cell: Cell | None, has_pose: bool
) -> tuple[Heightmap, np.ndarray]:
    if cell is None:
        return look_without_cell(
            frame, map_from_camera, check_view(frame, map_from_camera, None) if has_pose else 0.0
        )
    zone = zone_of(cell)
    check_view(frame, map_from_camera, zone.area())
    return look(frame, map_from_camera, zone)
