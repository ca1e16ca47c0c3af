"""The ArUco and AprilTag dictionaries, by name."""

import functools

import cv2
import numpy as np

from coarm.errors import InputError, unknown_name

_SIZES = (50, 100, 250, 1000)
_SINGLES = (
    "ARUCO_ORIGINAL",
    "ARUCO_MIP_36H12",
    "APRILTAG_16H5",
    "APRILTAG_25H9",
    "APRILTAG_36H10",
    "APRILTAG_36H11",
)
NAMES = (
    *(f"DICT_{bits}X{bits}_{size}" for bits in (4, 5, 6, 7) for size in _SIZES),
    *(f"DICT_{name}" for name in _SINGLES),
)
FAMILIES = tuple(name for name in NAMES if not name.endswith(("_50", "_100", "_250")))
"""Each smaller dictionary is the start of the largest of its kind, so these cover all the rest."""


def dictionary_name(typed: str) -> str:
    """OpenCV's spelling, from any letter case and with or without DICT_."""
    short = typed.strip().upper().replace("-", "_").removeprefix("DICT_")
    name = "DICT_" + ("ARUCO_ORIGINAL" if short == "ORIGINAL" else short)
    if name not in NAMES:
        raise unknown_name("dictionary", typed, [known.removeprefix("DICT_").lower() for known in NAMES])
    return name


@functools.cache
def load_dictionary(name: str) -> cv2.aruco.Dictionary:
    return cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, dictionary_name(name)))


def smallest_holding(family: str, highest_id: int) -> str:
    if not family.endswith("_1000"):
        return family
    return family.removesuffix("1000") + str(next(size for size in _SIZES if highest_id < size))


def largest_holding(name: str) -> str:
    return name if name in FAMILIES else name.rpartition("_")[0] + "_1000"


def marker_cells(dictionary: str, marker_id: int) -> np.ndarray:
    """A marker with its black border, one pixel a cell: 0 or 255."""
    codes = load_dictionary(dictionary)
    if not 0 <= marker_id < len(codes.bytesList):
        raise InputError(
            f"{dictionary} has ids from 0 to {len(codes.bytesList) - 1}, and no marker {marker_id}."
        )
    return cv2.aruco.generateImageMarker(codes, marker_id, codes.markerSize + 2)
