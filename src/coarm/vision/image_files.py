"""Colour and depth pictures on disk."""

import io
import math
import struct
import warnings
import zipfile
import zlib
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, TiffImagePlugin

from coarm.errors import InputError
from coarm.vision.depth_units import to_metres
from coarm.vision.documents import read_array
from coarm.vision.frame import Frame
from coarm.vision.intrinsics_file import read_depth_unit, read_intrinsics

INTRINSICS_FILE = "camera.json"
MAX_PIXELS = 100_000_000
# Pillow opens some other formats by starting a program.
FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "PPM", "WEBP")
SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".ppm", ".pgm", ".webp")


def read_frame(
    *,
    depth: Path | str | None = None,
    color: Path | str | None = None,
    intrinsics: Path | str | None = None,
    depth_unit: float | None = None,
) -> Frame:
    """A frame from the files that the flags of the same names give."""
    lens = None if intrinsics is None else read_intrinsics(intrinsics)
    if depth_unit is None and depth is not None and intrinsics is not None:
        depth_unit = read_depth_unit(intrinsics)
    pictures = (
        None if color is None else read_color(color),
        None if depth is None else read_depth(depth, depth_unit),
    )
    try:
        return Frame(*pictures, lens)
    except InputError as error:
        names = ", ".join(str(path) for path in (color, depth, intrinsics) if path is not None)
        raise InputError(f"{names}: {error}") from error


def read_color(path: Path | str) -> np.ndarray:
    """(height, width, 3) uint8 RGB, as the sensor saw it: a phone's rotation tag is not applied."""
    pixels = _read_pixels(Path(path), ("rgb", "color"))
    if pixels.ndim == 2:
        pixels = np.repeat(pixels[..., None], 3, axis=2)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3:
        raise InputError(f"{path}: is not an 8-bit colour or grey picture. Is it the depth?")
    return pixels


def read_depth(path: Path | str, unit: float | None = None) -> np.ndarray:
    """(height, width) float32 metres with NaN for holes, from a 16-bit PNG, a TIFF or a NumPy file."""
    raw = _read_pixels(Path(path), ("depth",))
    raw = raw[..., 0] if raw.shape[2:] == (1,) else raw
    try:
        if raw.ndim != 2 and raw.dtype.itemsize > 1:
            raise InputError(f"depth must have one number a pixel, and this has the shape {raw.shape}.")
        return to_metres(raw, unit)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def intrinsics_beside(picture: Path) -> Path | None:
    """The file that `coarm capture` saves with its pictures, if it is there."""
    path = picture.with_name(INTRINSICS_FILE)
    return path if path.is_file() else None


def color_files(folder: Path) -> list[Path]:
    """A folder's pictures in order of name, less hidden files and depth."""
    pictures = (path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES and path.is_file())
    return sorted(
        path for path in pictures if not path.name.startswith(".") and "depth" not in path.name.lower()
    )


def encode_png(pixels: np.ndarray) -> bytes:
    """RGB or grey uint8, or uint16 depth."""
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


def _read_pixels(path: Path, array_names: tuple[str, ...]) -> np.ndarray:
    try:
        if path.suffix.lower() == ".npy":
            array = read_array(path)
            _require_size(path, array.shape)
            return np.array(array)
        if path.suffix.lower() in (".tif", ".tiff") and "depth" in array_names:
            return _read_depth_tiff(path)
        return _read_archive(path, array_names) if path.suffix.lower() == ".npz" else _read_image(path)
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"{path}: is over the limit of {MAX_PIXELS // 10**6} megapixels.") from error
    except (
        OSError,
        ValueError,
        SyntaxError,
        EOFError,
        struct.error,
        zlib.error,
        zipfile.BadZipFile,
    ) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read as a picture: {reason}.") from error


def _read_image(path: Path) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as image:
        _require_size(path, (image.height, image.width))
        if image.mode.startswith(("I", "F")):
            return np.array(image)
        # A marker drawn on a transparent background is black on white paper.
        paper = Image.new("RGBA", image.size, "white") if image.has_transparency_data else None
        return np.array(
            (Image.alpha_composite(paper, image.convert("RGBA")) if paper else image).convert("RGB")
        )


def _read_depth_tiff(path: Path) -> np.ndarray:
    """Pillow cannot decode 64-bit floats, NumPy's default, and OpenCV cannot tell the size beforehand."""
    with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        tags = TiffImagePlugin.ImageFileDirectory_v2(file.read(8).ljust(8))
        file.seek(tags.next or 0)
        tags.load(file)
    _require_size(path, (tags.get(TiffImagePlugin.IMAGELENGTH, 0), tags.get(TiffImagePlugin.IMAGEWIDTH, 0)))
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("it is damaged")
    return pixels


def _read_archive(path: Path, names: tuple[str, ...]) -> np.ndarray:
    with zipfile.ZipFile(path) as archive:
        members = archive.namelist()
        named = members if len(members) == 1 else [name for name in members if name[:-4].lower() in names]
        if len(named) != 1:
            raise InputError(f"{path}: needs one array called {' or '.join(names)}, and holds {members}.")
        with archive.open(named[0]) as member:
            np.lib.format.read_magic(member)
            shape, _, dtype = np.lib.format.read_array_header_1_0(member)
            if dtype.kind not in "iuf":
                raise InputError(f"{path}: holds {dtype}, not numbers.")
            _require_size(path, shape)
            member.seek(0)
            return np.lib.format.read_array(member, allow_pickle=False)


def _require_size(path: Path, shape: tuple[int, ...]) -> None:
    if len(shape) not in (2, 3) or min(shape) == 0 or math.prod(shape[2:]) > 4:
        raise InputError(f"{path}: holds an array of shape {shape}, which is not a picture.")
    if shape[0] * shape[1] > MAX_PIXELS:
        raise InputError(
            f"{path}: is {shape[1]}x{shape[0]}, over the limit of {MAX_PIXELS // 10**6} megapixels."
        )
