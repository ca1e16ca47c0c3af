"""From a camera's address to the camera."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import parse_qsl

from coarm.errors import InputError, unknown_name
from coarm.robots.cameras.kinect import KinectCamera
from coarm.robots.cameras.opencv import OpenCvCamera
from coarm.robots.cameras.protocol import Camera, next_frame
from coarm.robots.cameras.realsense import RealSenseCamera
from coarm.robots.cameras.recorded import ImageFiles
from coarm.robots.cameras.ros2 import TOPICS, Ros2Camera
from coarm.robots.cameras.served import ServedCamera
from coarm.vision.frame import Frame
from coarm.vision.image_files import SUFFIXES
from coarm.vision.intrinsics import Intrinsics
from coarm.vision.intrinsics_file import read_intrinsics

_OPTIONS = {
    "webcam": ["size"],
    "realsense": ["size"],
    "kinect": ["size"],
    "ros2": list(TOPICS),
    "stand-in": [],
}


@contextlib.contextmanager
def open_camera(
    source: str | Path | Camera, intrinsics: Path | None = None, depth_unit: float | None = None
) -> Iterator[Camera]:
    """The camera at an address such as realsense://, or in a file. `intrinsics` replace its own."""
    lens = None if intrinsics is None else read_intrinsics(intrinsics)
    with contextlib.ExitStack() as stack:
        if isinstance(source, str | Path):
            size = (lens.width, lens.height) if lens and lens.width and lens.height else None
            source = (
                _device(str(source), size, depth_unit)
                if "://" in str(source)
                else _recording(Path(source), intrinsics, depth_unit)
            )
            stack.callback(source.close)
        yield source if lens is None else _Calibrated(source, lens, source.live)


@dataclass
class _Calibrated:
    camera: Camera
    lens: Intrinsics
    live: bool

    def capture(self) -> Frame:
        return replace(self.camera.capture(), intrinsics=self.lens)

    def next_frame(self) -> Frame:
        return replace(next_frame(self.camera), intrinsics=self.lens)

    def close(self) -> None:
        self.camera.close()


def _recording(path: Path, intrinsics: Path | None, depth_unit: float | None) -> Camera:
    if not path.exists():
        raise InputError(
            f"{path}: is no file or folder, nor a camera ({', '.join(f'{kind}://' for kind in _OPTIONS)})."
        )
    if path.is_dir() or path.suffix.lower() in SUFFIXES:
        return ImageFiles(path, intrinsics, depth_unit)
    return OpenCvCamera(path)


def _device(address: str, size: tuple[int, int] | None, depth_unit: float | None) -> Camera:
    kind, _, rest = address.strip().partition("://")
    name, _, query = rest.partition("?")
    kind, options = kind.lower(), dict(parse_qsl(query, keep_blank_values=True))
    if kind not in _OPTIONS:
        raise unknown_name("kind of camera", kind, _OPTIONS)
    if unknown := options.keys() - _OPTIONS[kind]:
        raise unknown_name(f"option of {kind}://", min(unknown), _OPTIONS[kind])
    if "size" in options:
        width, height = _whole_numbers(r"(\d{2,4})[xX](\d{2,4})", options["size"], address, "?size=1280x720")
        size = (width, height)
    if kind == "ros2":
        return Ros2Camera(name, options, depth_unit)
    if kind == "realsense":
        return RealSenseCamera(name, size)
    if kind == "stand-in":
        (port,) = _whole_numbers(r"[\w.-]+:(\d{1,5})", name, address, "stand-in://127.0.0.1:30200")
        return ServedCamera(name.partition(":")[0], port)
    (number,) = _whole_numbers(r"(\d{1,3})", name or "0", address, f"{kind}://0")
    return KinectCamera(number, size) if kind == "kinect" else OpenCvCamera(number, size)


def _whole_numbers(pattern: str, text: str, address: str, example: str) -> list[int]:
    match = re.fullmatch(pattern, text)
    if match is None:
        raise InputError(f"the camera's address is {address!r}. Write it like {example}.")
    return [int(group) for group in match.groups()]
