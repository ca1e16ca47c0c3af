"""`coarm heightmap`."""

import io
import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from coarm.errors import InputError, require_range
from coarm.files import write_whole
from coarm.vision.heightmap import Area, Heightmap, make_heightmap
from coarm.vision.image_files import encode_png, read_frame
from coarm.vision.pictures import heightmap_picture
from coarm.vision.pose_file import read_pose
from coarm.vision.table import area_in_view, check_view, find_table
from coarm.workflows.outputs import make_folder, new_path
from coarm.workflows.result import Result

Point = tuple[float, float, float]


@dataclass(frozen=True)
class Heightmaps(Result):
    out: Path
    frame: str
    area: Area
    shape: tuple[int, int]
    readings: int
    """Depth pixels that are not holes."""
    seen_rate: float
    highest: float

    def __str__(self) -> str:
        return (
            f"{self.shape[1]}x{self.shape[0]} cells of {self.area.cell * 1000:g} mm, {self.area} in the "
            f"{self.frame} frame.\n{self.readings:,} depth readings saw {self.seen_rate:.0%} of them; "
            f"the highest is {self.highest * 1000:.0f} mm above the table.\n"
            f"Wrote {self.out}. Look at {self.out / 'picture.png'}."
        )


def heightmap(
    *,
    depth: Path,
    intrinsics: Path,
    color: Path | None = None,
    pose: Path | None = None,
    depth_unit: float | None = None,
    cell: Path | None = None,
    area_min: Point | None = None,
    area_max: Point | None = None,
    resolution: float = 0.002,
    out: Path | None = None,
) -> Heightmaps:
    """Turn an RGB-D frame into maps of height and colour, seen from straight above.

    Args:
        depth: A 16-bit PNG, a TIFF or a NumPy file, with 0 or NaN for holes.
        intrinsics: The colour camera's file, as for `coarm camera`.
        color: The picture that the depth is registered to.
        pose: A 4x4 camera-to-base matrix or a hand-eye file. Left out: the cell's, or else the table is
            found in the depth.
        depth_unit: Metres a count of the depth.
        cell: A cell file, whose workspace and table are the area to map. Left out: all that is in view.
        area_min: Or the area's lowest corner in the base frame, whose z is the table's height,
        area_max: and its highest.
        resolution: The side of a heightmap cell, in metres.
        out: A new folder. Left out: heightmap, or heightmap-2 and so on.
    """
    require_range("--resolution, in metres,", resolution, 0.0002, 0.05)
    if (area_min is None) != (area_max is None):
        raise InputError("give both --area-min and --area-max, or neither.")
    folder = new_path(out, "heightmap")
    if cell is not None:
        from coarm.cell.loading import load_cell

        stated = load_cell(cell)
        pose, depth_unit = pose or stated.camera.pose, depth_unit or stated.camera.depth_unit
        area_min = area_min or (*stated.workspace.min[:2], stated.table.height)
        area_max = area_max or stated.workspace.max
    area = Area(area_min, area_max, resolution) if area_min and area_max else None
    if area is not None and pose is None:
        raise InputError(
            "an area in the base frame needs the camera's pose: give --pose, or set camera.pose."
        )
    frame = read_frame(depth=depth, color=color, intrinsics=intrinsics, depth_unit=depth_unit)
    if pose is None:
        frame_name, camera, table = "table", find_table(frame), 0.0
    else:
        frame_name, camera = "base", read_pose(pose).base_from_camera()
        table = check_view(frame, camera, area)
    area = area or area_in_view(frame, camera, resolution, table)
    maps = make_heightmap(frame, camera, area)
    _save(maps, folder, frame_name, camera)
    readings, highest = np.isfinite(frame.require_depth()).sum(), np.nan_to_num(maps.heights).max()
    return Heightmaps(
        folder, frame_name, area, area.shape, int(readings), float(maps.seen.mean()), float(highest)
    )


def _save(maps: Heightmap, folder: Path, frame_name: str, camera: np.ndarray) -> None:
    make_folder(folder)
    np.save(heights := io.BytesIO(), maps.heights)
    write_whole(folder / "heights.npy", heights.getvalue())
    if maps.color is not None:
        write_whole(folder / "color.png", encode_png(maps.color))
    layout = {**asdict(maps.area), "frame": frame_name, "frame_from_camera": camera.tolist()}
    write_whole(folder / "area.json", json.dumps(layout, indent=2) + "\n")
    write_whole(folder / "picture.png", heightmap_picture(maps, frame_name))
