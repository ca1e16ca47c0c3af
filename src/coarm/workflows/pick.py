"""`coarm pick`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from coarm.drawing import png
from coarm.files import write_whole
from coarm.vision.poses import format_point
from coarm.workflows.outputs import new_path
from coarm.workflows.picker import Picker, RankedPick
from coarm.workflows.result import Result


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
    picker = Picker(run, cell, pose)
    picture = picture and new_path(picture, "", suffixes=(".png",))
    frame = picker.read(depth, intrinsics, color, depth_unit)
    _, view, best, picks = picker.rank(frame, count)
    if picture:
        from coarm.report.picking import frame_picture

        pixels = np.reshape([each.pixel for each in picks], (-1, 2))
        write_whole(picture, png(frame_picture(frame, pixels, view, best, picker.policy)))
    return Picks(picks, "camera" if picker.base_from_camera is None else "base", picture)
