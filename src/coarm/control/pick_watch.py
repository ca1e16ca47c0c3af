"""Looking at the pile: where the arm stands meanwhile, and when what it sees is safe to act on."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from coarm.arm.collision import Collision
from coarm.arm.limiter import Limiter
from coarm.cell.cell import Cell
from coarm.control.camera_lookout import Lookout
from coarm.control.mover import Condition, Mover
from coarm.control.paths import why_blocked
from coarm.control.pick_sentry import Sentry, off_the_arm
from coarm.errors import CoarmError, InputError
from coarm.progress import say
from coarm.tasks.pick.eye import Eye
from coarm.tasks.pick.of_cell import zone_of
from coarm.tasks.pick.picks import has_changed
from coarm.tasks.pick.view import Zone, look
from coarm.vision.frame import Frame
from coarm.vision.heightmap import Heightmap, make_heightmap
from coarm.vision.pose_file import CameraPose

_BETWEEN_FRAMES = 0.2  # seconds, in which even a slow hand moves
_QUIET_AFTER_A_HAND = 4  # looks in a row that must find all still again
_WATCHED_MARGIN = 0.02
_LEAST_SEEN = 0.3


def look_joints(cell: Cell, camera: CameraPose, limiter: Limiter, towards: np.ndarray) -> np.ndarray:
    """Home, turned just out of a fixed camera's view, and towards a place if it can be."""
    if cell.pick.look_deg is not None:
        return np.radians(cell.pick.look_deg)
    if camera.mount == "wrist":
        return cell.home
    zone, eye = zone_of(cell), camera.matrix[:3, 3]
    side = np.copysign(1, zone.floor[0] * towards[1] - zone.floor[1] * towards[0])
    for turn in np.radians([0, *(sign * each for sign in (side, -side) for each in range(10, 130, 10))]):
        joints = cell.home + np.array([turn, 0, 0, 0, 0, 0])
        if not _hides(cell, joints, eye, zone) and not why_blocked(
            limiter, np.linspace(cell.home, joints, 50)
        ):
            return joints
    raise InputError(
        "no turn of the base takes the arm from home out of the camera's view of the pick area, clear of "
        "the obstacles and of pick.tallest. Set pick.look_deg to joint angles that do."
    )


def _body_points(cell: Cell, joints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points along the cores of the arm's capsules, and the radius at each."""
    collision = cell.limiter.collision
    ends = collision.ends(cell.kinematics.frames(joints))
    return np.linspace(ends[:, 0], ends[:, 1], 20).reshape(-1, 3), np.tile(collision.radii, 20)


def _hides(cell: Cell, joints: np.ndarray, eye: np.ndarray, zone: Zone) -> bool:
    """Whether any of the arm stands over the zone, or between it and the camera."""
    points, radii = _body_points(cell, joints)
    stretch = (eye[2] - zone.floor[2]) / np.maximum(eye[2] - points[:, 2], 1e-3)
    shadows = eye[:2] + stretch[:, None] * (points[:, :2] - eye[:2])
    half = np.array(zone.size) / 2
    return any(
        (np.abs(spots - zone.floor[:2]) < half + reach[:, None]).all(axis=1).any()
        for spots, reach in ((points[:, :2], radii), (shadows, radii * stretch))
    )


class Watch:
    def __init__(self, lookout: Lookout, cell: Cell) -> None:
        self._lookout, self._cell, self._zone = lookout, cell, zone_of(cell)
        self._base_from_camera = np.eye(4)
        self._sentry: Sentry | None = None

    def when_still(self, mover: Mover, eye: Eye) -> tuple[Heightmap, np.ndarray]:
        """The heightmap and its cells on objects. The arm waits while anything moves or stands too high."""

        def checked_frame() -> Frame:
            frames, base_from_camera = self._lookout.look(mover.state.joints)
            self._base_from_camera = eye.corrected(base_from_camera)
            return frames[0]

        last, whole = self._wait(mover, checked_frame, self._cell.limiter.collision, needed=1)
        if self._lookout.pose.mount == "fixed":
            self._sentry = Sentry(self._lookout.camera, self._base_from_camera, whole)
        heightmap, on_objects = look(last, self._base_from_camera, self._zone)
        return heightmap, on_objects & whole.seen[self._middle(whole.heights, on_objects)]

    def undisturbed(
        self, mover: Mover, body: Collision, moves: Callable[[Condition], object], lowest: float = 0.0
    ) -> bool:
        """Make moves that end on the alarm they are given, and say whether there was none.

        After an alarm, the arm waits where it is until all is still. A camera on the wrist raises none.
        """
        if self._sentry is None:
            moves(lambda: False)
            return True
        with self._sentry.watching(mover, body, lowest) as alarm:
            moves(alarm)
        if not alarm():
            return True
        say("Waiting: something has come into the pick area.")
        self._wait(mover, self._lookout.camera.capture, body, _QUIET_AFTER_A_HAND)
        return False

    def _wait(
        self, mover: Mover, first: Callable[[], Frame], body: Collision, needed: int
    ) -> tuple[Frame, Heightmap]:
        """Until `needed` looks in a row find no trouble."""
        began, quiet = mover.state.time, 0
        while True:
            frames = [first()]
            mover.wait(_BETWEEN_FRAMES)
            frames.append(self._lookout.camera.capture())
            before, after = (self._all_heights(frame, mover, body) for frame in frames)
            trouble = self._trouble(before.heights, after.heights)
            quiet = 0 if trouble else quiet + 1
            if quiet == needed:
                return frames[1], after
            if trouble and mover.state.time - began > self._cell.pick.patience:
                raise CoarmError(f"after {self._cell.pick.patience:g} s of waiting, {trouble}.")
            if trouble and needed == 1:
                say(f"Waiting: {trouble}.")
                needed = _QUIET_AFTER_A_HAND

    def _trouble(self, before: np.ndarray, after: np.ndarray) -> str | None:
        zone = self._zone
        highest = max(zone.tallest, zone.tote_height + 0.01)
        for heights in (before, after):
            # False readings come as specks. A finger is wider.
            high = cv2.medianBlur((heights > highest).astype(np.uint8), 3)
            if cv2.erode(high, np.ones((3, 3), np.uint8)).any():
                return f"something in the pick area stands above pick.tallest, {zone.tallest:g} m"
        if np.isfinite(after).mean() < _LEAST_SEEN:
            return "something hides the pick area from the camera"
        return "something in the pick area is moving" if has_changed(before, after) else None

    def _all_heights(self, frame: Frame, mover: Mover, body: Collision) -> Heightmap:
        """Up to the camera, and a little further out than the picks, with the arm's own body left out."""
        wider = replace(self._zone, size=tuple(np.add(self._zone.size, 2 * _WATCHED_MARGIN)))
        area = wider.area(ceiling=max(self._base_from_camera[2, 3] - wider.floor[2], 0.05))
        heightmap = make_heightmap(replace(frame, color=None), self._base_from_camera, area)
        rows, columns = np.nonzero(heightmap.heights > 0.02)
        own = ~off_the_arm(heightmap.positions(rows, columns), mover, body, mover.state.joints[None])
        heightmap.heights[rows[own], columns[own]] = np.nan
        return heightmap

    @staticmethod
    def _middle(wide: np.ndarray, narrow: np.ndarray) -> tuple[slice, ...]:
        return tuple(
            slice((a - b) // 2, (a - b) // 2 + b) for a, b in zip(wide.shape, narrow.shape, strict=True)
        )
