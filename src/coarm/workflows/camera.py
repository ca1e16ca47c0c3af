"""`coarm camera`."""

import math
from dataclasses import asdict, dataclass
from pathlib import Path

from coarm.vision.intrinsics import Intrinsics
from coarm.vision.intrinsics_file import read_intrinsics
from coarm.workflows.result import Result


@dataclass(frozen=True)
class Lens(Intrinsics, Result):
    def __str__(self) -> str:
        size = "picture size not stated"
        if self.width is not None:
            view_deg = 2 * math.degrees(math.atan(self.width / 2 / self.fx))
            size = f"{self.width}x{self.height}, {view_deg:.0f} degrees wide"
        return (
            f"fx {self.fx:.3f}  fy {self.fy:.3f}  cx {self.cx:.3f}  cy {self.cy:.3f}  ({size})\n"
            f"distortion {' '.join(f'{term:.5g}' for term in self.distortion)}"
        )


def camera(file: Path, /) -> Lens:
    """Read a camera's intrinsics, as every --intrinsics flag does.

    Args:
        file: ROS camera info (a file or a topic echo), OpenCV YAML or XML, RealSense or Open3D JSON, or a
            3x3 matrix.
    """
    return Lens(**asdict(read_intrinsics(file)))
