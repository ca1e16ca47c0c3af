"""Finding ArUco markers in a picture."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from coarm.vision.dictionaries import (
    FAMILIES,
    dictionary_name,
    load_dictionary,
    marker_cells,
    smallest_holding,
)
from coarm.vision.intrinsics import Intrinsics
from coarm.vision.marker_edges import refine_corners, resemblance

_LEAST_RESEMBLANCE = 0.8
_ANY_LENS = Intrinsics(1000.0, 1000.0, 0.0, 0.0)
_LONGEST_SIDE = 2600  # Larger pictures are searched at this size, and measured at their own.


@dataclass(frozen=True, eq=False)
class Marker:
    id: int
    corners: np.ndarray
    """(4, 2) pixels, clockwise from the print's top left."""
    dictionary: str
    noise_px: float = 0.7
    """How far off each corner may be. The default is that of OpenCV's whole-pixel corners."""


def find_markers(
    color: np.ndarray, dictionary: str | None = None, lens: Intrinsics | None = None
) -> list[Marker]:
    """In order of id. Without a dictionary, all are tried, and each marker names the smallest that fits."""
    grey = cv2.cvtColor(color, cv2.COLOR_RGB2GRAY)
    levels, lens = grey.astype(np.float32), lens or _ANY_LENS
    scored = []
    for marker in _candidates(grey, FAMILIES if dictionary is None else (dictionary_name(dictionary),)):
        cells = marker_cells(marker.dictionary, marker.id)
        corners = refine_corners(levels, marker.corners, cells, lens)
        if corners is not None:
            # On real prints the error is mostly the paper's warp, which grows with the size.
            noise_px = max(0.1, 0.002 * float(np.linalg.norm(corners[0] - corners[2])))
            marker = replace(marker, corners=corners, noise_px=noise_px)
        scored.append((resemblance(levels, marker.corners, cells, lens), marker))
    scored.sort(key=lambda pair: -pair[0])
    found = _one_for_each_square([marker for score, marker in scored if score >= _LEAST_RESEMBLANCE])
    if dictionary is None:
        found = _under_smallest_names(found)
    return sorted(found, key=lambda marker: (marker.id, marker.corners[0, 0]))


def main_dictionary(markers: list[Marker]) -> str | None:
    """The dictionary that most of these markers belong to."""
    names = [marker.dictionary for marker in markers]
    return max(names, key=names.count, default=None)


def shrunk(grey: np.ndarray, longest_side: int) -> tuple[np.ndarray, int]:
    """The picture, made smaller by a whole factor if it is longer than that, and the factor."""
    shrink = -(-max(grey.shape) // longest_side)
    return cv2.resize(grey, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA), shrink


def _candidates(grey: np.ndarray, dictionaries: tuple[str, ...]) -> list[Marker]:
    if min(grey.shape) < 8 * -(-max(grey.shape) // _LONGEST_SIDE):
        return []
    small, shrink = shrunk(grey, _LONGEST_SIDE)
    detector = cv2.aruco.ArucoDetector([load_dictionary(name) for name in dictionaries])
    corners, ids, _, which = detector.detectMarkersMultiDict(small)
    if not len(corners):
        return []
    return [
        Marker(int(marker_id), (square.reshape(4, 2).astype(float) + 0.5) * shrink - 0.5, dictionaries[index])
        for square, marker_id, index in zip(corners, np.ravel(ids), map(int, np.ravel(which)), strict=True)
    ]


def _one_for_each_square(markers: list[Marker]) -> list[Marker]:
    """The first of those that several dictionaries read in the same place."""
    middles, kept = np.array([marker.corners.mean(axis=0) for marker in markers]), list[int]()
    for index, marker in enumerate(markers):
        diagonal = np.linalg.norm(marker.corners[0] - marker.corners[2])
        if not (np.linalg.norm(middles[kept] - middles[index], axis=1) < 0.2 * diagonal).any():
            kept.append(index)
    return [markers[index] for index in kept]


def _under_smallest_names(markers: list[Marker]) -> list[Marker]:
    highest = {marker.dictionary: marker.id for marker in sorted(markers, key=lambda marker: marker.id)}
    return [
        replace(marker, dictionary=smallest_holding(marker.dictionary, highest[marker.dictionary]))
        for marker in markers
    ]
