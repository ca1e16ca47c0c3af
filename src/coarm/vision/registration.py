"""Depth from one lens, as the colour lens beside it would have measured it."""

import cv2
import numpy as np

from coarm.vision.frame import Frame
from coarm.vision.intrinsics import Intrinsics, pixel_rays


def register_depth(raw: Frame, color_from_depth: np.ndarray, color_lens: Intrinsics) -> np.ndarray:
    """Depth for each colour pixel: the nearest reading that lands on it, or NaN."""
    height, width = pixel_rays(color_lens).shape[:2]
    cloud = pixel_rays(raw.require_intrinsics()) * raw.require_depth()[..., None]
    points = cv2.transform(cloud, color_from_depth[:3]).reshape(-1, 3)
    points = points.compress(points[:, 2] > 0, axis=0)
    u, v = np.rint(color_lens.project(points)).astype(np.intp).T
    inside = (u >= 0) & (u < width) & (v >= 0) & (v < height)
    depth = np.full(height * width, np.inf, np.float32)
    np.minimum.at(depth, v[inside] * width + u[inside], points[inside, 2].astype(np.float32))
    return np.where(np.isfinite(depth), depth, np.float32("nan")).reshape(height, width)
