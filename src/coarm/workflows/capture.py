"""`coarm capture`."""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from coarm.errors import InputError, require_range
from coarm.files import write_whole
from coarm.progress import say
from coarm.robots.cameras import Camera, open_camera
from coarm.vision.frame import Frame
from coarm.vision.image_files import INTRINSICS_FILE, encode_png
from coarm.vision.intrinsics_file import intrinsics_json
from coarm.workflows.outputs import make_folder, new_path
from coarm.workflows.result import Result

DEPTH_UNIT = 0.0001
"""Sixteen bits of this reach 6.5 m."""


@dataclass(frozen=True)
class Capture(Result):
    color: Path
    depth: Path | None
    intrinsics: Path | None
    depth_unit: float | None
    holes: float | None
    frames: int

    def __str__(self) -> str:
        files = {"color": self.color, "depth": self.depth, "intrinsics": self.intrinsics}
        flags = " ".join(f"--{flag} {path}" for flag, path in files.items() if path)
        holes = "no depth" if self.holes is None else f"{self.holes:.0%} of the depth is holes"
        return f"Saved {self.frames} frame{'s' * (self.frames > 1)} in {self.color.parent}; {holes}.\n{flags}"


def capture(
    *,
    camera: str | None = None,
    cell: Path | None = None,
    intrinsics: Path | None = None,
    depth_unit: float | None = None,
    count: int = 1,
    every: float = 2.0,
    out: Path | None = None,
) -> Capture:
    """Save a frame, with its intrinsics and depth unit, in the form that the other commands read.

    Args:
        camera: webcam://0, realsense://, kinect://, ros2://NAMESPACE, a video, a folder of pictures, or
            stand-in for a simulated one. Left out, the cell's camera.source.
        cell: A cell file, for its [camera] section.
        intrinsics: A file to use in place of what the camera reports.
        depth_unit: Metres a count of integer depth, where the source does not say.
        count: How many frames, as for `coarm calibrate camera`.
        every: Seconds between them.
        out: A new folder. Left out: capture, or capture-2 and so on.
    """
    require_range("--count", count, 1, 999)
    require_range("--every", every, 0, 3600)
    folder, source = new_path(out, "capture"), _source(camera, cell)
    if cell is not None:
        from coarm.cell.loading import load_cell

        section = load_cell(cell).camera
        intrinsics, depth_unit = intrinsics or section.intrinsics, depth_unit or section.depth_unit
    with open_camera(source, intrinsics, depth_unit) as opened:
        frame = opened.capture()
        make_folder(folder)
        result = _save(frame, folder, 1, count)
        for number in range(2, count + 1):
            say(f"frame {number - 1} of {count} saved")
            time.sleep(every if opened.live else 0)
            _save(opened.capture(), folder, number, count)
    return result


def _source(camera: str | None, cell: Path | None) -> str | Camera:
    if camera not in (None, "stand-in"):
        return camera
    from coarm.cell.loading import choose_cell

    work_cell = choose_cell(cell=cell)
    source = camera or work_cell.camera.source
    if source is None:
        raise InputError("name a camera, as in --camera webcam://0, or a --cell that sets camera.source.")
    if source != "stand-in":
        return source
    from coarm.physics.camera_scene import sample_sheets
    from coarm.robots.cameras.simulated import SimulatedCamera

    return SimulatedCamera.of_cell(work_cell, sample_sheets(work_cell))


def _save(frame: Frame, folder: Path, number: int, count: int) -> Capture:
    tail = f"-{number:03}" if count > 1 else ""
    color, depth, lens, unit, holes = folder / f"color{tail}.png", None, None, None, None
    write_whole(color, encode_png(frame.require_color()))
    if frame.depth is not None:
        depth, unit, holes = folder / f"depth{tail}.png", DEPTH_UNIT, float(np.isnan(frame.depth).mean())
        counts = np.rint(frame.depth / DEPTH_UNIT)
        write_whole(depth, encode_png(np.where(counts < 2**16 - 1, counts, 0).astype(np.uint16)))
    if frame.intrinsics is not None:
        lens = folder / INTRINSICS_FILE
        write_whole(lens, intrinsics_json(frame.intrinsics, depth_unit=unit))
    return Capture(color, depth, lens, unit, holes, count)
