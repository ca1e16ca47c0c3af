"""A camera's lens: the pinhole model with OpenCV's distortion."""

import functools
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from coarm.errors import InputError

# OpenCV's default of five steps leaves whole pixels of error in the corners of a wide lens.
_UNDISTORT_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-5)
# How far from the middle of a picture its principal point may plausibly lie, as a share of the side.
_OFF_CENTRE = 0.12


@dataclass(frozen=True)
class Intrinsics:
    """In pixels, with (0, 0) at the middle of the top left pixel. A bare matrix has no width or height."""

    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = (0.0,) * 5
    """k1, k2, p1, p2, k3, and for a rational model k4, k5, k6."""
    width: int | None = None
    height: int | None = None

    @classmethod
    def from_matrix(
        cls,
        matrix: ArrayLike,
        distortion: ArrayLike = (),
        width: int | None = None,
        height: int | None = None,
    ) -> "Intrinsics":
        (fx, _, cx), (_, fy, cy), _ = np.reshape(matrix, (3, 3)).astype(float).tolist()
        terms = np.ravel(distortion).astype(float).tolist()
        return cls(fx, fy, cx, cy, (*terms, *[0.0] * (5 - len(terms))), width, height)

    @property
    def matrix(self) -> np.ndarray:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    @property
    def coefficients(self) -> np.ndarray:
        return np.array(self.distortion)

    def project(self, points: ArrayLike) -> np.ndarray:
        """Pixels (..., 2) of points (..., 3) in the camera frame."""
        points = np.asarray(points)
        # cv2.projectPoints always works out its Jacobian too, which makes it 30 times slower.
        x, y = points[..., 0] / points[..., 2], points[..., 1] / points[..., 2]
        if any(self.distortion):
            k1, k2, p1, p2, k3, k4, k5, k6 = (*self.distortion, 0.0, 0.0, 0.0)[:8]
            r2, xy = x * x + y * y, 2 * x * y
            gain = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
            x, y = x * gain + p1 * xy + p2 * (r2 + 2 * x * x), y * gain + p2 * xy + p1 * (r2 + 2 * y * y)
        return np.stack([x * self.fx + self.cx, y * self.fy + self.cy], axis=-1)

    def rays(self, pixels: ArrayLike) -> np.ndarray:
        """The point (..., 3) at a depth of 1 m behind each pixel (..., 2)."""
        pixels = np.asarray(pixels, float)
        flat = (pixels - (self.cx, self.cy)) / (self.fx, self.fy)
        if any(self.distortion) and pixels.size:
            flat = cv2.undistortPoints(
                pixels.reshape(-1, 1, 2), self.matrix, self.coefficients, criteria=_UNDISTORT_UNTIL
            ).reshape(pixels.shape)
        return np.concatenate([flat, np.ones_like(flat[..., :1])], axis=-1)

    def for_image(self, width: int, height: int) -> "Intrinsics":
        """The same lens with its size filled in. Refuses a picture that it was not calibrated for."""
        advice = "Calibrate at the resolution that you use, or take the picture at the calibrated one."
        if self.width is not None and (self.width, self.height) != (width, height):
            raise InputError(
                f"the intrinsics are for {self.width}x{self.height} pictures, "
                f"and this one is {width}x{height}. {advice}"
            )
        if self.width is None and max(abs(self.cx / width - 0.5), abs(self.cy / height - 0.5)) > _OFF_CENTRE:
            raise InputError(
                f"the intrinsics have their centre at ({self.cx:.0f}, {self.cy:.0f}), so they are for "
                f"pictures of about {2 * self.cx:.0f}x{2 * self.cy:.0f}, and this one is {width}x{height}. "
                + advice
            )
        return replace(self, width=width, height=height)


@functools.lru_cache(maxsize=4)
def pixel_rays(intrinsics: Intrinsics) -> np.ndarray:
    """`rays` of every pixel, as read-only float32 of shape (height, width, 3)."""
    if intrinsics.width is None or intrinsics.height is None:
        raise InputError("these intrinsics have no picture size. Give them a width and a height.")
    rays, columns = (
        np.empty((intrinsics.height, intrinsics.width, 3), np.float32),
        np.arange(intrinsics.width),
    )
    for row, line in enumerate(rays):
        line[:] = intrinsics.rays(np.column_stack([columns, np.full_like(columns, row)]))
    rays.flags.writeable = False
    return rays
