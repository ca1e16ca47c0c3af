"""Printed markers and boards, as the simulated camera sees them."""

from dataclasses import dataclass

import cv2
import mujoco
import numpy as np

from coarm.vision.intrinsics import Intrinsics, pixel_rays
from coarm.vision.poses import transform

INK, PAPER = 25.0, 235.0
_SUBPIXELS = 4
_COARSE = 8
_LIFT = 0.0005  # A sheet wins over the surface that it lies on.


@dataclass(frozen=True, eq=False)
class Sheet:
    """A print on a surface. Its frame has its origin in the middle, x to the right, y up and z outwards."""

    image: np.ndarray
    """Grey uint8, with square pixels."""
    width: float
    pose: np.ndarray
    """In the frame of `body`."""
    body: int | str = 0
    """The MuJoCo body that carries it. 0 is the world."""

    def base_from_sheet(self, data: mujoco.MjData) -> np.ndarray:
        return body_pose(data, self.body) @ self.pose


def body_pose(data: mujoco.MjData, body: int | str) -> np.ndarray:
    pose = np.eye(4)
    pose[:3] = np.column_stack([data.body(body).xmat.reshape(3, 3), data.body(body).xpos])
    return pose


def draw_sheet(
    color: np.ndarray, depth: np.ndarray, lens: Intrinsics, sheet: Sheet, camera_from_sheet: np.ndarray
) -> None:
    """Paint a sheet into `color` wherever it faces the camera and nothing in `depth` is nearer."""
    sheet_from_camera = np.linalg.inv(camera_from_sheet)
    eye = sheet_from_camera[:3, 3].astype(np.float32)
    if eye[2] <= 0:
        return
    window = _window(pixel_rays(lens), sheet, camera_from_sheet)
    if window is None:
        return
    color, depth = color[window], depth[window]
    directions = pixel_rays(lens)[window] @ sheet_from_camera[:3, :3].T.astype(np.float32)
    distance = eye[2] / np.maximum(-directions[..., 2], 1e-6)
    rows, columns = sheet.image.shape
    scale = columns / sheet.width
    u = (eye[0] + distance * directions[..., 0]) * scale + (columns - 1) / 2
    v = (rows - 1) / 2 - (eye[1] + distance * directions[..., 1]) * scale
    shown = (u > -0.5) & (u < columns - 0.5) & (v > -0.5) & (v < rows - 0.5) & ~(depth < distance - _LIFT)
    if not shown.any():
        return
    # A sensor's pixel gathers light over its area, which is what lets corners be found between pixels.
    fine_u, fine_v = (cv2.resize(axis, None, fx=_SUBPIXELS, fy=_SUBPIXELS) for axis in (u, v))
    samples = cv2.remap(sheet.image, fine_u, fine_v, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    grey = cv2.resize(samples.astype(np.float32), u.shape[::-1], interpolation=cv2.INTER_AREA)
    grey = INK + cv2.GaussianBlur(grey, (5, 5), 0.6) * (PAPER - INK) / 255
    color[shown] = grey[shown][:, None]
    depth[shown] = np.fmin(depth, distance)[shown]


def _window(rays: np.ndarray, sheet: Sheet, camera_from_sheet: np.ndarray) -> tuple[slice, slice] | None:
    """A part of the picture that holds all of the sheet. By rays, as a lens model folds beyond its view."""
    half = np.array([1, sheet.image.shape[0] / sheet.image.shape[1], 0]) * sheet.width / 2
    corners = transform(camera_from_sheet, half * [(-1, -1, 0), (-1, 1, 0), (1, -1, 0), (1, 1, 0)])
    if corners[:, 2].max() <= 0:
        return None
    flat = corners[:, :2] / np.maximum(corners[:, 2:], 1e-6)
    coarse = rays[::_COARSE, ::_COARSE, :2]
    slack = 2 * (coarse[0, 1, 0] - coarse[0, 0, 0])
    near = ((coarse > flat.min(axis=0) - slack) & (coarse < flat.max(axis=0) + slack)).all(axis=-1)
    left, top, width, height = np.multiply(cv2.boundingRect(near.astype(np.uint8)), _COARSE)
    return np.s_[top : top + height, left : left + width] if width else None
