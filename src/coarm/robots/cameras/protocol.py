"""What every camera offers, and the two promises that motion rests on: frames are fresh, and not frozen."""

import time
from collections.abc import Callable
from typing import Protocol, TypeVar

import numpy as np

from coarm.errors import CoarmError, InputError
from coarm.vision.frame import Frame

Raw = TypeVar("Raw")

TIMEOUT = 5.0
LATENCY = 0.3
"""Seconds allowed from a frame's exposure to its arrival."""
WARM_UP = 1.0
"""Seconds for automatic exposure to settle after a camera is opened."""
_QUEUED_FRAMES = 5  # Drivers hold up to four.
_AT_ONCE = 0.008  # seconds
_REPEATS_ALLOWED = 3


class Camera(Protocol):
    """One that queues frames may also offer `next_frame()`, which is quicker, but older by its latency."""

    live: bool
    """False for files and videos, which show the past."""

    def capture(self) -> Frame:
        """A frame exposed after this call began, with any depth registered to colour."""

    def close(self) -> None: ...


def next_frame(camera: Camera) -> Frame:
    """The next frame to arrive, for following things that move."""
    return getattr(camera, "next_frame", camera.capture)()


def newest(read: Callable[[], Raw]) -> Raw:
    """A read that returns at once came from the queue. One that had to wait has only just arrived."""
    for _ in range(_QUEUED_FRAMES):
        began, raw = time.monotonic(), read()
        if time.monotonic() - began > _AT_ONCE:
            break
    return raw


def skip_stale(read: Callable[[], Raw], seconds: float = LATENCY) -> Raw:
    """Read past whatever a driver has queued or has on its way, such as the arm still in view."""
    for _ in range(_QUEUED_FRAMES):
        read()
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        read()
    return read()


def live_frames(camera: Camera, count: int = 2) -> list[Frame]:
    """Fresh frames that differ from each other, as a working sensor's always do by their noise."""
    if not camera.live:
        raise InputError("camera.source is a recording, and the arm moves only on a live picture.")
    frames, repeats = [camera.capture()], 0
    while len(frames) < max(count, 2):
        frame = camera.capture()
        if not _is_repeat(frames[-1], frame):
            frames.append(frame)
        elif (repeats := repeats + 1) == _REPEATS_ALLOWED:
            raise CoarmError("the camera's picture is frozen: it sends the same frame again and again.")
    return frames


def _is_repeat(first: Frame, second: Frame) -> bool:
    """Colour and depth come from two sensors, and either can freeze alone."""
    pairs = ((first.color, second.color), (first.depth, second.depth))
    return any(a is not None and b is not None and np.array_equal(a, b, equal_nan=True) for a, b in pairs)
