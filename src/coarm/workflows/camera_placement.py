"""What the two commands that place a camera share: their result, and the files that the cell names."""

from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from coarm.files import write_whole
from coarm.vision.image_files import encode_png
from coarm.vision.pose_file import UNKNOWN_TCP, CameraPose, Mount, pose_json
from coarm.vision.poses import format_point, rotation_vector
from coarm.vision.stillness import REFERENCE_ADVICE, has_landmarks
from coarm.workflows.outputs import new_path
from coarm.workflows.result import Result


@dataclass(frozen=True)
class Placement(Result):
    mount: Mount
    parent: str
    """The frame in which `translation` and `rotation`, a rotation vector, give the camera's optical frame."""
    translation: np.ndarray
    rotation: np.ndarray
    out: Path
    picture: Path
    reference: Path | None

    @abstractmethod
    def findings(self) -> list[str]:
        """How well the calibration fits."""

    def __str__(self) -> str:
        lines = [
            f"The camera's optical frame in {self.parent}: at {format_point(self.translation, 4)}, "
            f"rotation vector {format_point(self.rotation, 4)}.",
            *self.findings(),
            f"Wrote {self.out} and {self.picture}.",
        ]
        if self.parent == UNKNOWN_TCP:
            return "\n".join(
                [*lines, "Before a cell can use it, run this again with the pendant's TCP as --tcp."]
            )
        lines += ["In the cell, under [camera]:", f'pose = "{self.out.as_posix()}"']
        if self.reference is None:
            return "\n".join([*lines, f"Before anything moves the camera, {REFERENCE_ADVICE}."])
        return "\n".join([*lines, f'reference = "{self.reference.as_posix()}"'])


def placement_path(out: Path | None) -> Path:
    return new_path(out, "camera-pose.json", ".png", ".reference.png", ".poses.csv", suffixes=(".json",))


def save_placement(out: Path, pose: CameraPose, picture: bytes, view: np.ndarray | None) -> dict[str, Any]:
    """Write the files, and give the fields of a `Placement`. `view` is what the camera sees now."""
    reference = None
    if view is not None and has_landmarks(view):
        write_whole(reference := out.with_suffix(".reference.png"), encode_png(view))
    write_whole(out.with_suffix(".png"), picture)
    write_whole(out, pose_json(pose))
    return {
        "mount": pose.mount,
        "parent": pose.parent,
        "translation": pose.matrix[:3, 3],
        "rotation": rotation_vector(pose.matrix),
        "out": out,
        "picture": out.with_suffix(".png"),
        "reference": reference,
    }
