"""Printed markers and boards, as the simulated camera sees them."""

from dataclasses import dataclass

import cv2
import mujoco
import numpy as np

from coarm.vision.intrinsics import Intrinsics, pixel_rays

INK, PAPER = 25.0, 235.0
_SUBPIXELS = 4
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
    directions = cv2.transform(pixel_rays(lens), sheet_from_camera[:3, :3])
    distance = eye[2] / np.maximum(-directions[..., 2], 1e-6)
    rows, columns = sheet.image.shape
    scale = columns / sheet.width
    u = (eye[0] + distance * directions[..., 0]) * scale + (columns - 1) / 2
    v = (rows - 1) / 2 - (eye[1] + distance * directions[..., 1]) * scale
    shown = (u > -0.5) & (u < columns - 0.5) & (v > -0.5) & (v < rows - 0.5) & ~(depth < distance - _LIFT)
    if not shown.any():
        return
    left, top, width, height = cv2.boundingRect(shown.astype(np.uint8))
    window = np.s_[max(top - 1, 0) : top + height + 1, max(left - 1, 0) : left + width + 1]
    # A sensor's pixel gathers light over its area, which is what lets corners be found between pixels.
    fine = [cv2.resize(axis[window], None, fx=_SUBPIXELS, fy=_SUBPIXELS) for axis in (u, v)]
    samples = cv2.remap(sheet.image, fine[0], fine[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    grey = cv2.resize(samples.astype(np.float32), u[window].shape[::-1], interpolation=cv2.INTER_AREA)
    grey = INK + cv2.GaussianBlur(grey, (5, 5), 0.6) * (PAPER - INK) / 255
    color[window][shown[window]] = grey[shown[window]][:, None]
    depth[shown] = np.fmin(depth, distance)[shown]
