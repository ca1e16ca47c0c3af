"""An Intel RealSense, through pyrealsense2."""

import contextlib
from typing import Any

import numpy as np

from coarm.errors import CoarmError, InputError, import_extra
from coarm.robots.cameras.protocol import TIMEOUT, WARM_UP, newest, skip_stale
from coarm.vision.depth_units import scaled
from coarm.vision.frame import Frame
from coarm.vision.intrinsics import Intrinsics


class RealSenseCamera:
    live = True

    def __init__(self, serial: str = "", size: tuple[int, int] | None = None) -> None:
        rs = import_extra("pyrealsense2", "realsense")
        wanted = rs.config()
        if serial:
            wanted.enable_device(serial)
        wanted.enable_stream(rs.stream.color, *(size or (1280, 720)), rs.format.rgb8, 0)
        wanted.enable_stream(rs.stream.depth, rs.format.z16, 0)
        self._pipeline, self._align = rs.pipeline(), rs.align(rs.stream.color)
        try:
            self._pipeline.start(wanted)
        except RuntimeError as error:
            raise InputError(
                f"realsense://{serial}: cannot be started: {error}. Check the serial number and the USB 3 "
                "cable, or ask for a smaller picture with ?size=640x480."
            ) from error
        skip_stale(self._read, WARM_UP)

    def capture(self) -> Frame:
        return self._frame(skip_stale(self._read))

    def next_frame(self) -> Frame:
        return self._frame(newest(self._read))

    def _frame(self, raw: Any) -> Frame:
        frames = self._align.process(raw)
        color, depth = frames.get_color_frame(), frames.get_depth_frame()
        # The unit is the device's own: 1 mm on most, 0.1 mm on a D405 and 0.25 mm on an L515.
        metres = scaled(np.asarray(depth.get_data()), depth.get_units())
        return Frame(
            np.array(color.get_data()), metres, _lens(color.profile.as_video_stream_profile().intrinsics)
        )

    def close(self) -> None:
        with contextlib.suppress(RuntimeError):  # It was unplugged.
            self._pipeline.stop()

    def _read(self) -> Any:
        try:
            return self._pipeline.wait_for_frames(round(1000 * TIMEOUT))
        except RuntimeError as error:
            raise CoarmError(f"the RealSense sends no frames: {error}.") from error


def _lens(stated: Any) -> Intrinsics:
    return Intrinsics(
        stated.fx, stated.fy, stated.ppx, stated.ppy, tuple(stated.coeffs), stated.width, stated.height
    )
