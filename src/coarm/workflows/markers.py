"""`coarm markers`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from coarm.errors import InputError, require_range
from coarm.files import write_whole
from coarm.vision.dictionaries import dictionary_name
from coarm.vision.frame import Frame
from coarm.vision.image_files import read_frame
from coarm.vision.marker_pose import locate_marker
from coarm.vision.markers import Marker, find_markers, main_dictionary
from coarm.vision.pose_file import read_pose
from coarm.vision.poses import format_point, rotation_vector
from coarm.workflows.outputs import new_path
from coarm.workflows.result import Result


@dataclass(frozen=True)
class FoundMarker:
    id: int
    dictionary: str
    corners: np.ndarray
    position: np.ndarray | None = None
    rotation: np.ndarray | None = None
    """A rotation vector. None when the picture cannot tell which of `possible_rotations` it is."""
    possible_rotations: tuple[np.ndarray, ...] = ()
    rms_px: float | None = None

    def __str__(self) -> str:
        line = f"{self.id:>5}  {self.dictionary}  pixel {format_point(self.corners.mean(axis=0), 1)}"
        if self.position is None:
            return line
        turn = (
            "ambiguous: it is too small to show its tilt"
            if self.rotation is None
            else format_point(self.rotation)
        )
        return f"{line}  position {format_point(self.position, 4)}  rotation {turn}"


@dataclass(frozen=True)
class Markers(Result):
    markers: list[FoundMarker]
    dictionary: str | None
    frame: str
    advice: str | None = None

    @property
    def fell_short(self) -> bool:
        return not self.markers

    def __str__(self) -> str:
        if not self.markers:
            return f"No markers. {self.advice}"
        poses = f", with poses in the {self.frame} frame" if self.markers[0].position is not None else ""
        return "\n".join([f"{len(self.markers)} found{poses}:", *map(str, self.markers)])


def markers(
    image: Path,
    /,
    *,
    intrinsics: Path | None = None,
    size: float | None = None,
    dictionary: str | None = None,
    depth: Path | None = None,
    depth_unit: float | None = None,
    pose: Path | None = None,
    picture: Path | None = None,
) -> Markers:
    """Find ArUco and AprilTag markers, and with --intrinsics and --size their poses.

    Args:
        image: A picture.
        intrinsics: The camera's file, as for `coarm camera`.
        size: The side of a marker's black square, in metres.
        dictionary: Such as ARUCO_ORIGINAL or 6X6_250. Left out, whichever fits.
        depth: Depth registered to the picture. It gives the distance, so --size may be left out.
        depth_unit: Metres a count of that depth.
        pose: The camera's pose, to answer in the base frame.
        picture: A new PNG file to draw the markers in.
    """
    if size is not None:
        require_range("--size, in metres,", size, 0.002, 2)
    has_scale = size is not None or depth is not None
    if (has_scale or pose is not None) and not (has_scale and intrinsics is not None):
        raise InputError("a marker's pose needs --intrinsics, and --size or --depth.")
    picture = None if picture is None else new_path(picture, "", suffixes=(".png",))
    frame = read_frame(color=image, depth=depth, intrinsics=intrinsics, depth_unit=depth_unit)
    answer_from_camera = np.eye(4) if pose is None else read_pose(pose).base_from_camera()
    found = find_markers(frame.require_color(), dictionary, frame.intrinsics)
    if picture is not None:
        from coarm.vision.pictures import markers_picture

        write_whole(picture, markers_picture(frame.require_color(), found))
    return Markers(
        [_located(frame, marker, size, answer_from_camera) for marker in found],
        main_dictionary(found),
        "camera" if pose is None else "base",
        None if found else _advice(frame, dictionary),
    )


def _located(frame: Frame, marker: Marker, size: float | None, answer_from_camera: np.ndarray) -> FoundMarker:
    located = None if frame.intrinsics is None else locate_marker(frame, marker, size)
    if located is None:
        return FoundMarker(marker.id, marker.dictionary, marker.corners)
    poses = [
        answer_from_camera @ pose for pose in (located.camera_from_object, located.rival) if pose is not None
    ]
    turns = tuple(map(rotation_vector, poses))
    rotation = turns[0] if len(turns) == 1 else None
    return FoundMarker(
        marker.id, marker.dictionary, marker.corners, poses[0][:3, 3], rotation, turns, located.rms_px
    )


def _advice(frame: Frame, dictionary: str | None) -> str:
    if dictionary is not None and (others := find_markers(frame.require_color(), None, frame.intrinsics)):
        fitting = main_dictionary(others)
        return f"None is of {dictionary_name(dictionary)}, but --dictionary {fitting} finds some."
    return "A marker must have a white margin all round, be 20 pixels across, and not be mirrored."
