"""One picture from a camera."""

from dataclasses import dataclass

import numpy as np

from coarm.errors import InputError
from coarm.vision.depth_units import to_metres
from coarm.vision.intrinsics import Intrinsics, pixel_rays


@dataclass(frozen=True, eq=False)
class Frame:
    """Colour and depth through one lens: pixel (u, v) of each shows the same point."""

    color: np.ndarray | None = None
    """(height, width, 3) uint8, always in RGB order."""
    depth: np.ndarray | None = None
    """(height, width) float32: metres along the optical axis, NaN where there is no reading."""
    intrinsics: Intrinsics | None = None

    @classmethod
    def from_arrays(
        cls,
        depth: np.ndarray,
        intrinsics: Intrinsics,
        color: np.ndarray | None = None,
        depth_unit: float | None = None,
    ) -> "Frame":
        """As a camera's library gives them: depth in counts of `depth_unit` metres, with 0 for holes."""
        if depth.ndim != 2 or not (color is None or (color.dtype == np.uint8 and color.shape[2:] == (3,))):
            raise InputError("depth must be (height, width), and color (height, width, 3) of uint8 in RGB.")
        pixels = None if color is None else np.ascontiguousarray(color)
        return cls(pixels, to_metres(depth, depth_unit), intrinsics)

    def __post_init__(self) -> None:
        if self.depth is not None and self.depth.dtype.kind != "f":
            raise InputError("a frame's depth is in metres. For a camera's counts, use Frame.from_arrays.")
        sizes = [image.shape[1::-1] for image in (self.color, self.depth) if image is not None]
        if len(set(sizes)) > 1:
            raise InputError(
                "the colour picture is {}x{} and the depth {}x{}. ".format(*sizes[0], *sizes[1])
                + "Save depth that is registered (aligned) to colour, as `coarm capture` does."
            )
        if self.intrinsics is not None and sizes:
            object.__setattr__(self, "intrinsics", self.intrinsics.for_image(*sizes[0]))

    def require_color(self) -> np.ndarray:
        if self.color is None:
            raise InputError("this needs a colour picture, and the frame has none.")
        return self.color

    def require_depth(self) -> np.ndarray:
        if self.depth is None:
            raise InputError("this needs depth, and the camera gives only colour.")
        return self.depth

    def require_intrinsics(self) -> Intrinsics:
        if self.intrinsics is None:
            raise InputError(
                "this camera does not report its intrinsics. Run `coarm calibrate camera`, "
                "and name its file with --intrinsics or as camera.intrinsics in the cell."
            )
        return self.intrinsics

    def points(self, at_most: int | None = None) -> np.ndarray:
        """(n, 3) in the camera frame, one for each depth reading, or for an even spread of them."""
        depth = self.require_depth()
        index = np.flatnonzero(np.isfinite(depth))
        if at_most is not None and len(index) > at_most:
            index = index[np.random.default_rng(0).integers(len(index), size=at_most)]
        return pixel_rays(self.require_intrinsics()).reshape(-1, 3)[index] * depth.ravel()[index, None]
