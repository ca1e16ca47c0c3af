"""A webcam or a video file, through OpenCV."""

from pathlib import Path

import cv2
import numpy as np

from coarm.errors import CoarmError, InputError
from coarm.robots.cameras.protocol import WARM_UP, newest, skip_stale
from coarm.vision.frame import Frame


class OpenCvCamera:
    def __init__(self, device: int | Path, size: tuple[int, int] | None = None) -> None:
        """`device` is a webcam's number or a video's path."""
        self.live = isinstance(device, int)
        self._name = f"webcam {device}" if self.live else str(device)
        self._stream = cv2.VideoCapture(device if isinstance(device, int) else str(device.absolute()))
        if not self._stream.isOpened():
            hint = (
                "Is it plugged in, and free of other programs?"
                if self.live
                else "Is it a picture or a video?"
            )
            raise InputError(f"{self._name}: cannot be opened. {hint}")
        if self.live:
            if size is not None:
                self._stream.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
                self._stream.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
            # Focusing changes the focal length, and so undoes the calibration.
            self._stream.set(cv2.CAP_PROP_AUTOFOCUS, 0)
            skip_stale(self._read, WARM_UP)

    def capture(self) -> Frame:
        return Frame(cv2.cvtColor(skip_stale(self._read) if self.live else self._read(), cv2.COLOR_BGR2RGB))

    def next_frame(self) -> Frame:
        return Frame(cv2.cvtColor(newest(self._read), cv2.COLOR_BGR2RGB))

    def close(self) -> None:
        self._stream.release()

    def _read(self) -> np.ndarray:
        arrived, pixels = self._stream.read()
        if not arrived:
            raise CoarmError(f"{self._name}: gives no more frames.")
        return pixels
