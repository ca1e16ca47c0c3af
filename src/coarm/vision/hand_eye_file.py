"""The CSV of pose pairs for a hand-eye calibration."""

from pathlib import Path

import numpy as np

from coarm.errors import InputError
from coarm.tables import read_columns
from coarm.vision.poses import make_pose, rotation_vector

COLUMNS = [f"{what}_{axis}" for what in ("tool", "marker") for axis in ("x", "y", "z", "rx", "ry", "rz")]
MAX_PAIRS = 5000
_FARTHEST = 5.0


def read_pairs(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """`base_from_tool` and `camera_from_marker`, each (n, 4, 4)."""
    rows = read_columns(path, COLUMNS)
    if len(rows) > MAX_PAIRS:
        raise InputError(f"{path}: has {len(rows):,} poses, and the limit is {MAX_PAIRS:,}. Keep 15 to 50.")
    for name, largest in zip(COLUMNS, np.abs(rows).max(axis=0), strict=True):
        limit, unit = (2 * np.pi + 0.01, "radians") if name[-2] == "r" else (_FARTHEST, "metres")
        if largest > limit:
            raise InputError(f"{path}: {name} reaches {largest:g}, but must be in {unit}.")
    tools, markers = (np.array([make_pose(row[:3], row[3:]) for row in half]) for half in np.hsplit(rows, 2))
    return tools, markers


def pairs_csv(base_from_tool: np.ndarray, camera_from_marker: np.ndarray) -> str:
    rows = np.hstack(
        [
            np.hstack([poses[:, :3, 3], rotation_vector(poses)])
            for poses in (base_from_tool, camera_from_marker)
        ]
    )
    return "\n".join([",".join(COLUMNS), *(",".join(f"{value:.7f}" for value in row) for row in rows), ""])
