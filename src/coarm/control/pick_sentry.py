"""Watching the pick area while the arm moves in it, as far as a fixed camera can see past the arm."""

import contextlib
import threading
import time
from collections import deque
from collections.abc import Iterator

import cv2
import numpy as np

from coarm.arm.collision import Collision
from coarm.control.mover import Condition, Mover
from coarm.errors import CoarmError
from coarm.robots.cameras.protocol import LATENCY, Camera, next_frame
from coarm.vision.frame import Frame
from coarm.vision.heightmap import Heightmap
from coarm.vision.intrinsics import pixel_rays
from coarm.vision.poses import transform

_EVERY = 0.25  # seconds
_COARSE = 4  # cells of the heightmap, so 8 mm
_RISEN = 0.015
_RAYS_ACROSS = 240


def off_the_arm(points: np.ndarray, mover: Mover, body: Collision, joints: np.ndarray) -> np.ndarray:
    """Whether each point is clear of the arm in all these rows of joints, by pick.arm_margin."""
    ends = np.concatenate([body.ends(mover.cell.kinematics.frames(row)) for row in joints])
    clear = np.ones(len(points), bool)
    for (start, end), radius in zip(ends, np.tile(body.radii, len(joints)), strict=True):
        offsets, span = points[clear] - start, end - start
        along = np.clip(offsets @ span / (span @ span + 1e-12), 0, 1)
        clear[clear] = (
            np.linalg.norm(offsets - along[:, None] * span, axis=1) > radius + mover.cell.pick.arm_margin
        )
    return clear


class Sentry:
    """It raises the alarm for anything two fingers wide that stands above the pile as it was last seen."""

    def __init__(self, camera: Camera, base_from_camera: np.ndarray, still: Heightmap) -> None:
        self._camera, self._base_from_camera, self._area = camera, base_from_camera, still.area
        # Widened, since the pile's own edges and holes come out a little differently in each frame.
        widened = cv2.dilate(np.nan_to_num(still.heights), np.ones((3 * _COARSE,) * 2, np.uint8))
        self._pile = widened[_COARSE // 2 :: _COARSE, _COARSE // 2 :: _COARSE]

    def sees_intruder(
        self, frame: Frame, mover: Mover, body: Collision, joints: np.ndarray, lowest: float
    ) -> bool:
        depth, area = frame.require_depth(), self._area
        some = (slice(None, None, max(min(depth.shape) // _RAYS_ACROSS, 1)),) * 2
        seen = pixel_rays(frame.require_intrinsics())[some] * depth[some][..., None]
        points = transform(self._base_from_camera, seen[np.isfinite(depth[some])])
        cells = ((points[:, 1::-1] - area.min[1::-1]) // (_COARSE * area.cell)).astype(int)
        inside = ((cells >= 0) & (cells < self._pile.shape)).all(axis=1)
        points, cells = points[inside], cells[inside]
        risen = points[:, 2] - area.min[2] > np.maximum(self._pile[tuple(cells.T)] + _RISEN, lowest)
        strange = np.zeros(self._pile.shape, np.uint8)
        strange[tuple(cells[risen][off_the_arm(points[risen], mover, body, joints)].T)] = 1
        return bool(cv2.erode(strange, np.ones((3, 3), np.uint8), borderValue=0).any())

    @contextlib.contextmanager
    def watching(self, mover: Mover, body: Collision, lowest: float = 0.0) -> Iterator[Condition]:
        """Gives the alarm, for moves to end on. What is under `lowest` over the table does not raise it."""
        poses = deque([(time.monotonic(), mover.state.joints)], maxlen=200)
        alarm, ended, due = threading.Event(), threading.Event(), mover.state.time + _EVERY
        faults: list[Exception] = []

        def check() -> None:
            asked = time.monotonic()
            frame, known = next_frame(self._camera), list(poses)
            # The frame was exposed at some time since then. In `sim` the arm stands still meanwhile.
            recent = [
                joints for when, joints in known if when > asked - LATENCY and mover.robot.identity.real
            ]
            if self.sees_intruder(frame, mover, body, np.array(recent or [known[-1][1]]), lowest):
                alarm.set()

        def keep_checking() -> None:
            try:
                while not ended.wait(_EVERY / 2):
                    check()
            except Exception as fault:  # the arm must not go on unwatched
                faults.append(fault)
                alarm.set()

        def is_raised() -> bool:
            nonlocal due
            poses.append((time.monotonic(), mover.state.joints))
            if not mover.robot.identity.real and mover.state.time >= due:
                due = mover.state.time + _EVERY
                check()
            return alarm.is_set()

        thread = threading.Thread(target=keep_checking if mover.robot.identity.real else None, daemon=True)
        thread.start()
        try:
            yield is_raised
        finally:
            ended.set()
        thread.join()  # a camera serves one reader at a time. After a stop, nothing reads it again
        if faults:
            raise CoarmError(f"the camera failed while the arm moved: {faults[0]}") from faults[0]
