"""An RGB-D camera over any MuJoCo scene, by casting rays. It needs no OpenGL."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import mujoco
import numpy as np

from coarm.physics.camera_sheets import Sheet, draw_sheet
from coarm.physics.pile import porous_and_gloss
from coarm.vision.frame import Frame
from coarm.vision.intrinsics import Intrinsics, pixel_rays
from coarm.vision.poses import make_pose
from coarm.vision.registration import register_depth

VGA = Intrinsics(fx=615.0, fy=615.0, cx=319.5, cy=239.5, width=640, height=480)
RANGE = 6.0
_EDGE_STEP = 0.005
_EDGE_SHARE = 0.6
_GLARE = 1.6  # standard deviations, which leaves about 4% of a glossy face
_BACKGROUND = (0.16, 0.18, 0.22, 1.0)


@dataclass(frozen=True)
class RayCamera:
    """The defaults of `depth_noise` and `holes` are those of the standard evaluation."""

    intrinsics: Intrinsics = VGA
    depth_noise: float = 0.0015
    holes: float = 0.05
    """The share of pixels without a reading. Most lie along the edges of things."""
    color_noise: float = 2.0
    """In grey levels out of 255."""
    baseline: float = 0.0
    """How far the depth lens sits to the right of the colour lens."""
    ripple: float = 0.0
    """A smooth error in the depth of everything, in metres."""
    ripple_size: float = 0.012
    """From a crest to a trough."""
    groups: tuple[int, ...] = (0, 1, 2)
    """The geom groups that it sees. As in MuJoCo's viewer, 3 and up are hidden."""

    def render(
        self,
        model: mujoco.MjModel,
        data: mujoco.MjData,
        base_from_camera: np.ndarray,
        rng: np.random.Generator | None = None,
        sheets: Sequence[Sheet] = (),
    ) -> Frame:
        """What it sees of a scene whose kinematics are up to date. Without `rng`, no noise and no holes."""
        depth, geoms, facing = self.cast(model, data, base_from_camera)
        color = _palette(model).take(geoms, axis=0) * (0.45 + 0.55 * facing)[..., None]
        for sheet in sheets:
            camera_from_sheet = np.linalg.inv(base_from_camera) @ sheet.base_from_sheet(data)
            draw_sheet(color, depth, self.intrinsics, sheet, camera_from_sheet)
        color_from_depth = make_pose((self.baseline, 0, 0))
        if self.baseline:
            depth, geoms, _ = self.cast(model, data, base_from_camera @ color_from_depth)
        if rng is not None:
            depth = self._spoil(depth, rng)
            gloss = np.append(porous_and_gloss(model)[1, model.geom_bodyid], 0).astype(np.float32)
            if self.ripple or gloss.any():
                self._ripple(depth, color, gloss[geoms], rng)
            color += self.color_noise * rng.standard_normal((*depth.shape, 1), np.float32)
        if self.baseline:
            depth = register_depth(Frame(None, depth, self.intrinsics), color_from_depth, self.intrinsics)
        return Frame(np.clip(color + 0.5, 0, 255).astype(np.uint8), depth, self.intrinsics)

    def cast(
        self, model: mujoco.MjModel, data: mujoco.MjData, base_from_camera: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each pixel: true depth or NaN, the geom or -1, and how squarely the surface faces the lens."""
        rays = pixel_rays(self.intrinsics)
        shape, count = rays.shape[:2], rays.shape[0] * rays.shape[1]
        # OpenCV does these thin products several times faster than BLAS does.
        directions = cv2.transform(rays, base_from_camera[:3, :3]).astype(float)
        geoms, depth, normals = np.empty(count, np.int32), np.empty(count), np.empty(3 * count)
        visible = np.isin(np.arange(mujoco.mjNGROUP), self.groups).astype(np.uint8)
        origin = np.array(base_from_camera[:3, 3], float)
        # Distances come in units of each ray's length, and these rays are 1 long along the optical axis.
        mujoco.mj_multiRay(
            model, data, origin, directions.ravel(), visible, True, -1, geoms, depth, normals, count, RANGE
        )
        depth[(geoms < 0) | (depth > RANGE)] = np.nan
        facing = np.abs(cv2.transform(normals.reshape(*shape, 3), base_from_camera[None, :3, 2]))
        return (
            depth.astype(np.float32).reshape(shape),
            geoms.reshape(shape),
            facing.astype(np.float32).reshape(shape),
        )

    def _ripple(
        self, depth: np.ndarray, color: np.ndarray, gloss: np.ndarray, rng: np.random.Generator
    ) -> None:
        """Gloss also has spots of glare, which are white and show no depth."""
        pixels = self.ripple_size * self.intrinsics.fx / np.nanmedian(depth[::8, ::8])
        depth += np.hypot(gloss, self.ripple) * _smooth_noise(depth.shape, pixels, rng)
        glare = (gloss > 0) & (_smooth_noise(depth.shape, pixels / 2, rng) > _GLARE)
        depth[glare], color[glare] = np.nan, 0.5 * color[glare] + 127

    def _spoil(self, depth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        step = np.abs(cv2.Laplacian(np.nan_to_num(depth, nan=RANGE), cv2.CV_32F))
        from_edge = cv2.distanceTransform((step < _EDGE_STEP).astype(np.uint8), cv2.DIST_L2, 3).ravel()
        reach = max(1.0, depth.shape[1] / 200)
        band = np.flatnonzero(from_edge <= reach)
        # A scene with few edges cannot hold its share of the holes there; the rest are scattered.
        wanted = self.holes * depth.size
        at_edges = int(min(_EDGE_SHARE * wanted, 0.8 * len(band)))
        lost = rng.random(depth.size, np.float32) < (wanted - at_edges) / (depth.size - at_edges)
        lost[band[np.argsort(from_edge[band] + 2 * reach * rng.random(len(band)))[:at_edges]]] = True
        noisy = depth + np.float32(self.depth_noise) * rng.standard_normal(depth.shape, np.float32)
        noisy[lost.reshape(depth.shape)] = np.nan
        return noisy


def _smooth_noise(shape: tuple[int, ...], pixels: float, rng: np.random.Generator) -> np.ndarray:
    coarse = rng.standard_normal(np.ceil(np.divide(shape, max(pixels, 1))).astype(int), np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def _palette(model: mujoco.MjModel) -> np.ndarray:
    """RGB from 0 to 255 for each geom, and last, for index -1, the background."""
    rgba = np.vstack([model.geom_rgba, _BACKGROUND])
    painted = np.flatnonzero(model.geom_matid >= 0)
    rgba[painted] = model.mat_rgba[model.geom_matid[painted]]
    return (255 * rgba[:, :3]).astype(np.float32)
