"""An Azure Kinect, through pyk4a."""

import contextlib
from typing import Any

import cv2

from coarm.errors import CoarmError, InputError, import_extra, unknown_name
from coarm.robots.cameras.protocol import TIMEOUT, WARM_UP, newest, skip_stale
from coarm.vision.depth_units import scaled
from coarm.vision.frame import Frame
from coarm.vision.intrinsics import Intrinsics

_SIZES = ("1280x720", "1920x1080", "2560x1440", "2048x1536", "3840x2160")
_DEPTH_UNIT = 0.001


class KinectCamera:
    live = True

    def __init__(self, number: int = 0, size: tuple[int, int] | None = None) -> None:
        width, height = size or (1280, 720)
        if f"{width}x{height}" not in _SIZES:
            raise unknown_name("Azure Kinect picture size", f"{width}x{height}", _SIZES)
        k4a = import_extra("pyk4a", "kinect")
        self._fault = k4a.K4AException
        wanted = k4a.Config(
            color_resolution=k4a.ColorResolution[f"RES_{height}P"], synchronized_images_only=True
        )
        self._device = k4a.PyK4A(wanted, device_id=number)
        try:
            self._device.start()
        except self._fault as error:
            raise InputError(
                f"kinect://{number}: cannot be started. Check its power and USB 3 cables."
            ) from error
        calibration, lens = self._device.calibration, k4a.CalibrationType.COLOR
        self._lens = Intrinsics.from_matrix(
            calibration.get_camera_matrix(lens), calibration.get_distortion_coefficients(lens), width, height
        )
        skip_stale(self._read, WARM_UP)

    def capture(self) -> Frame:
        return self._frame(skip_stale(self._read))

    def next_frame(self) -> Frame:
        return self._frame(newest(self._read))

    def _frame(self, images: Any) -> Frame:
        color = cv2.cvtColor(images.color, cv2.COLOR_BGRA2RGB)
        return Frame(color, scaled(images.transformed_depth, _DEPTH_UNIT), self._lens)

    def close(self) -> None:
        with contextlib.suppress(self._fault):  # It was unplugged.
            self._device.stop()

    def _read(self) -> Any:
        try:
            return self._device.get_capture(timeout=round(1000 * TIMEOUT))
        except self._fault as error:
            raise CoarmError("the Azure Kinect sends no frames.") from error
