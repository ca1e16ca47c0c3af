"""Whether a camera still stands where it was calibrated, from the picture that it took then.

Things on the table come and go, so a changed picture proves nothing. But if the camera has moved, nothing
is where it was. So the proof of stillness is a number of small features, far apart, each still in its place.
"""

import cv2
import numpy as np

from coarm.vision.intrinsics import Intrinsics, pixel_rays
from coarm.vision.poses import transform

MAX_TURN = 0.0015
"""Radians: 1.5 mm at a metre."""
REFERENCE_ADVICE = (
    "stick a few markers or crosses of tape around the edge of the table, put the arm at home, run "
    "`coarm capture`, and name its color.png as camera.reference in the cell"
)
_LEAST_FEATURES = 6
_LEAST_SPREAD = 0.25  # of the picture's width
_PATCH = (15, 15)
_SAME_PATCH = 0.85


def why_moved(reference: np.ndarray, color: np.ndarray, lens: Intrinsics) -> str | None:
    """None when `color` shows that the camera has not moved since it took `reference`."""
    before, now = _smooth_grey(reference), _smooth_grey(color)
    features = _features(before)
    if not _is_proof(features, before.shape[1]):
        return "the reference picture has too few features to show whether the camera has moved"
    tracked, found, _ = cv2.calcOpticalFlowPyrLK(
        before, _exposed_like(now, before), features, None, maxLevel=0
    )
    likeness = np.array([_likeness(before, a, now, b) for a, b in zip(features, tracked, strict=True)])
    shift = np.where(
        (np.ravel(found) > 0) & (likeness > _SAME_PATCH), np.linalg.norm(tracked - features, axis=1), np.inf
    )
    still = shift <= MAX_TURN * lens.fx
    nudged = ~still & (shift < 8 * MAX_TURN * lens.fx)
    # A camera turned about its own axis leaves the middle of the picture in place, and nudges the rest.
    if _is_proof(features[still], before.shape[1]) and nudged.sum() < still.sum() / 2:
        return None
    by = f", and {nudged.sum()} are {np.median(shift[nudged]):.1f} px off" if nudged.any() else ""
    return f"the camera has moved: {still.sum()} of {len(features)} reference features are in place{by}"


def has_landmarks(reference: np.ndarray) -> bool:
    return _is_proof(_features(_smooth_grey(reference)), reference.shape[1])


def table_seen_from(
    color: np.ndarray, lens: Intrinsics, taken_at: np.ndarray, seen_from: np.ndarray, table_height: float
) -> np.ndarray:
    """A picture of the table as it would look from another `base_from_camera`, for a camera on the wrist."""
    directions = pixel_rays(lens) @ seen_from[:3, :3].T
    reach = (seen_from[2, 3] - table_height) / np.maximum(-directions[..., 2:], 1e-3)
    pixels = lens.project(transform(np.linalg.inv(taken_at), seen_from[:3, 3] + reach * directions))
    return cv2.remap(
        color, pixels.astype(np.float32), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )


def _smooth_grey(color: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(cv2.cvtColor(color, cv2.COLOR_RGB2GRAY), (5, 5), 1)


def _exposed_like(grey: np.ndarray, other: np.ndarray) -> np.ndarray:
    gain = (np.median(other[::8, ::8]) + 1) / (np.median(grey[::8, ::8]) + 1)
    return cv2.convertScaleAbs(grey, alpha=float(gain))


def _features(grey: np.ndarray) -> np.ndarray:
    # Corners in an absolute sense: on a blank table, the best "corners" are the sensor's noise.
    sharp = (cv2.cornerMinEigenVal(grey, 7) > 4e-4).astype(np.uint8)
    corners = cv2.goodFeaturesToTrack(grey, 400, 1e-3, grey.shape[1] / 60, mask=sharp, blockSize=7)
    return np.empty((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)


def _likeness(first: np.ndarray, at_first: np.ndarray, second: np.ndarray, at_second: np.ndarray) -> float:
    if not ((at_second >= 0) & (at_second < second.shape[::-1])).all():
        return 0.0
    one = cv2.getRectSubPix(first, _PATCH, at_first.tolist())
    other = cv2.getRectSubPix(second, _PATCH, at_second.tolist())
    return float(cv2.matchTemplate(one, other, cv2.TM_CCOEFF_NORMED)[0, 0])


def _is_proof(features: np.ndarray, width: int) -> bool:
    return len(features) >= _LEAST_FEATURES and bool(
        np.hypot(*np.ptp(features, axis=0)) >= _LEAST_SPREAD * width
    )
