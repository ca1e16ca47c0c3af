"""Intrinsics from several views of a board."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from coarm.errors import InputError
from coarm.vision.boards import Corners
from coarm.vision.intrinsics import Intrinsics
from coarm.vision.poses import make_pose

LEAST_VIEWS = 3
LEAST_TILT_DEG = 12.0
SURE, MAX_FOCAL_DOUBT = 0.01, 0.04
MAX_RMS_PX = 1.0
"""For a picture 1,000 pixels wide or less. It grows with the width above that."""


@dataclass(frozen=True, eq=False)
class LensFit:
    intrinsics: Intrinsics
    rms_px: float
    view_rms_px: dict[str, float]
    normals: np.ndarray
    """(views, 3): which way the board faces, in the camera frame."""
    focal_doubt: float
    """The standard deviation of the focal length, as a share of it."""


def calibrate_lens(views: dict[str, Corners], width: int, height: int) -> tuple[LensFit, dict[str, float]]:
    """The fit, and the error of each view that was left out because it disagrees with the rest."""
    if len(views) < LEAST_VIEWS:
        raise InputError(
            f"{len(views)} pictures show the board. At least {LEAST_VIEWS} must, and 15 are better."
        )
    views, left_out, scale = dict(views), {}, max(1.0, width / 1000)
    while True:
        fit = _fit(views, width, height)
        worst, error = max(fit.view_rms_px.items(), key=lambda item: item[1])
        if len(views) == LEAST_VIEWS or error <= max(3 * np.median([*fit.view_rms_px.values()]), 0.5 * scale):
            break
        left_out[worst] = error
        del views[worst]
    if fit.rms_px > MAX_RMS_PX * scale:
        raise InputError(
            f"no lens fits these pictures: the corners are {fit.rms_px:.1f} px off, and most in {worst}. "
            "Use one camera at one zoom and focus, and a board that is flat and still."
        )
    # OpenCV's own figure for the doubt misses both of these: it leaves out what it cannot solve for.
    least = np.cos(np.radians(LEAST_TILT_DEG))
    is_tilted, is_varied = (
        np.abs(fit.normals[:, 2]).min() < least,
        np.abs(fit.normals @ fit.normals.T).min() < least,
    )
    if is_varied and fit.focal_doubt <= SURE:
        # k3 bends the picture's corners wildly when it only fits noise, so it must earn its place.
        plainer = _fit(views, width, height, cv2.CALIB_FIX_K3)
        return (plainer if plainer.rms_px < 1.01 * fit.rms_px else fit), left_out
    # Views that are much alike fit many lenses. Then the answer must agree with that for square pixels.
    square = _fit(views, width, height, cv2.CALIB_FIX_ASPECT_RATIO).intrinsics
    doubt = np.max(
        [fit.focal_doubt, abs(square.fx / fit.intrinsics.fx - 1), abs(square.fy / fit.intrinsics.fy - 1)]
    )
    if not (doubt <= MAX_FOCAL_DOUBT and (is_tilted or is_varied)):
        raise InputError(
            "these pictures are too alike to fix the focal length. "
            "Add nearer views, with the board tilted by 20 to 45 degrees each way."
        )
    return replace(fit, focal_doubt=float(doubt)), left_out


def coverage(views: list[Corners], width: int, height: int) -> float:
    """The share of the picture inside the outermost corners seen. Beyond them, distortion is a guess."""
    pixels = np.concatenate([view.pixels for view in views]).astype(np.float32)
    return cv2.contourArea(cv2.convexHull(pixels)) / (width * height)


def _fit(views: dict[str, Corners], width: int, height: int, flags: int = 0) -> LensFit:
    points = [view.points.astype(np.float32) for view in views.values()]
    pixels = [view.pixels.astype(np.float32) for view in views.values()]
    try:
        rms_px, matrix, distortion, turns, _, doubts, _, view_rms_px = cv2.calibrateCameraExtended(
            points, pixels, (width, height), np.eye(3), np.zeros(5), flags=flags
        )
    except cv2.error as error:
        raise InputError("no lens fits these pictures. Add views of the board tilted each way.") from error
    return LensFit(
        Intrinsics.from_matrix(matrix, distortion, width, height),
        float(rms_px),
        dict(zip(views, np.ravel(view_rms_px).tolist(), strict=True)),
        np.array([make_pose(rotation_vector=turn)[:3, 2] for turn in turns]),
        # A singular fit reports no doubt at all.
        float(doubts.flat[1] / abs(matrix[1, 1])) or np.inf,
    )
