"""Finding the intrinsics in the files that ROS, OpenCV, RealSense and Open3D write."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from coarm.errors import InputError
from coarm.vision.documents import find, mappings, numbers, read_document
from coarm.vision.intrinsics import Intrinsics

MATRIX_KEYS = ("camera_matrix", "cameramatrix", "k", "intrinsic_matrix", "mtx")
DISTORTION_KEYS = (
    "distortion_coefficients", "distortion", "d", "coeffs", "dist_coeffs", "distcoeffs", "dist_coeff", "dist",
)  # fmt: skip
TERM_KEYS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")
# RealSense's two variants of Brown-Conrady differ from OpenCV's only in products of small terms.
OPENCV_MODELS = (
    "plumb_bob", "rational_polynomial", "radtan", "pinhole", "opencv", "none", "",
    "brown_conrady", "inverse_brown_conrady", "modified_brown_conrady",
)  # fmt: skip


def read_intrinsics(path: Path | str) -> Intrinsics:
    document = read_document(Path(path))
    try:
        if isinstance(document, np.ndarray):
            return intrinsics_from({"k": document})
        return intrinsics_from(_camera_in(document))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def read_depth_unit(path: Path | str) -> float | None:
    """The unit that `coarm capture` stores beside the intrinsics, if this file has one."""
    document = read_document(Path(path))
    if isinstance(document, np.ndarray) or document.get("depth_unit") is None:
        return None
    return float(numbers(document["depth_unit"], f"{path}: depth_unit", 1)[0])


def intrinsics_json(intrinsics: Intrinsics | None, **more: Any) -> str:
    return json.dumps({**(asdict(intrinsics) if intrinsics else {}), **more}, indent=2) + "\n"


def intrinsics_from(fields: dict[str, Any]) -> Intrinsics:
    """From one camera's fields, under any of their usual lower-case names."""
    _require_whole_sensor(fields)
    intrinsics = Intrinsics.from_matrix(_matrix(fields), _distortion(fields), *_size(fields))
    if min(intrinsics.fx, intrinsics.fy) < 20 or not 0.5 <= intrinsics.fx / intrinsics.fy <= 2:
        raise InputError(
            f"the focal lengths are {intrinsics.fx:g} and {intrinsics.fy:g}, which cannot be in pixels. "
            "Is this camera calibrated? `coarm calibrate camera` does that."
        )
    width, height = intrinsics.width or np.inf, intrinsics.height or np.inf
    if not (1 < intrinsics.cx < width and 1 < intrinsics.cy < height):
        raise InputError(f"the centre ({intrinsics.cx:g}, {intrinsics.cy:g}) is not inside the picture.")
    return intrinsics


def _camera_in(document: dict[str, Any]) -> dict[str, Any]:
    cameras = {name: part for name, part in mappings(document) if find(part, "fx", *MATRIX_KEYS) is not None}
    if not cameras:
        raise InputError(
            "has no camera matrix. It needs camera_matrix, K, intrinsic_matrix, or fx, fy, cx, cy."
        )
    if len(cameras) > 1:
        names = ", ".join(name or "the top level" for name in cameras)
        raise InputError(f"holds several cameras ({names}). Keep only the colour camera's part.")
    # The size and the distortion often stand a level above the focal lengths.
    name, camera = cameras.popitem()
    return {key: value for key, value in document.items() if key != name} | camera


def _matrix(fields: dict[str, Any]) -> np.ndarray:
    stored = find(fields, *MATRIX_KEYS)
    if stored is None:
        names = (("fx",), ("fy",), ("cx", "ppx"), ("cy", "ppy"))
        fx, fy, cx, cy = (numbers(find(fields, *keys), keys[0], 1)[0] for keys in names)
        return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    matrix = numbers(stored, "the camera matrix", 9).reshape(3, 3)
    # Open3D stores columns first.
    matrix = matrix.T if matrix[2, :2].any() else matrix
    if matrix.any() and not np.allclose(matrix.flat[[1, 3, 6, 7, 8]], [0, 0, 0, 0, 1]):
        raise InputError("the camera matrix must have the rows (fx 0 cx), (0 fy cy), (0 0 1).")
    return matrix


def _distortion(fields: dict[str, Any]) -> np.ndarray:
    stored = find(fields, *DISTORTION_KEYS)
    unread = [
        key for key in fields if "dist" in key and "model" not in key and isinstance(fields[key], list | dict)
    ]
    if stored is None and unread:
        raise InputError(
            f"{unread[0]} looks like distortion. If it is k1, k2, p1, p2, k3, call it distortion."
        )
    if stored is None or (isinstance(stored, dict) and "k1" in stored):
        stored = [(stored or fields).get(key, 0) for key in TERM_KEYS]
    terms = numbers(stored, "the distortion", 0, 4, 5, 8, 12, 14)
    model = str(find(fields, "distortion_model", "model") or "").lower().removeprefix("distortion.")
    model = "fisheye" if fields.get("fisheye_model") else model.strip().replace(" ", "_")
    is_fisheye = any(word in model for word in ("fisheye", "equidistant", "kannala", "theta"))
    if is_fisheye or terms[8:].any() or (terms.any() and model not in OPENCV_MODELS):
        raise InputError(
            f"the distortion model {model or 'with thin-prism terms'} is not OpenCV's plumb_bob or "
            "rational_polynomial. Use rectified pictures, or run `coarm calibrate camera`."
        )
    return terms[:8] if terms[5:].any() else terms[:5]


def _size(fields: dict[str, Any]) -> tuple[int | None, int | None]:
    stored = [find(fields, f"image_{side}", side) for side in ("width", "height")]
    if all(side is None for side in stored):
        return None, None
    width, height = (numbers(side, "the picture's width or height", 1)[0] for side in stored)
    if min(width, height) < 1 or width % 1 or height % 1:
        raise InputError(f"the picture size is {width:g}x{height:g}, but must be in whole pixels.")
    return int(width), int(height)


def _require_whole_sensor(fields: dict[str, Any]) -> None:
    """ROS gives K for the full sensor even when it publishes a binned or cropped picture."""
    region = fields["roi"] if isinstance(fields.get("roi"), dict) else {}
    if {str(fields.get(f"binning_{axis}", 0)) for axis in "xy"} - {"0", "1"} or any(
        str(region.get(f"{axis}_offset", 0)) != "0" for axis in "xy"
    ):
        raise InputError("the camera info has binning or a region of interest. Publish whole pictures.")
