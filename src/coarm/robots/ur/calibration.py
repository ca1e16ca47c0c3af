"""The factory calibration, read from the controller's primary interface. Nothing is sent to it."""

import socket
import struct
import time

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from coarm.arm.calibration import LINKS
from coarm.arm.kinematics import Kinematics, nominal_origins, transform
from coarm.arm.models import Model
from coarm.robots.ur.wire import PRIMARY_PORT, TIMEOUT

HEADER = struct.Struct(">IB")  # of a message, and of each part of a robot state
KINEMATICS = struct.Struct(">6I24dI")  # checksums; theta, a, d and alpha of each joint; status
ROBOT_STATE, KINEMATICS_INFO = 16, 5
_LARGEST = 1_000_000


def read_table(host: str) -> np.ndarray:
    """The controller's Denavit-Hartenberg table, as rows of theta, a, d and alpha. Raises OSError."""
    deadline = time.monotonic() + TIMEOUT
    with socket.create_connection((host, PRIMARY_PORT), TIMEOUT) as link, link.makefile("rb") as stream:
        try:
            while time.monotonic() < deadline:
                size, kind = HEADER.unpack(stream.read(HEADER.size))
                body = stream.read(min(max(size - HEADER.size, 0), _LARGEST))
                while kind == ROBOT_STATE and body:
                    size, part = HEADER.unpack_from(body)
                    if part == KINEMATICS_INFO:
                        return np.reshape(KINEMATICS.unpack_from(body, HEADER.size)[6:30], (4, 6))
                    body = body[max(size, HEADER.size) :]
        except struct.error as error:
            raise OSError("its messages are cut short") from error
    raise OSError("it sent no kinematics")


def joint_origins(table: np.ndarray, model: Model) -> np.ndarray:
    """The same chain, with each frame where the nominal arm has it.

    Nearly parallel axes put a table's frames up to hundreds of metres along them. A frame may slide along
    its own axis and turn about it without changing the arm, which brings it back.
    """
    axes = [np.eye(4)]
    for theta, a, d, alpha in table.T:
        axes.append(axes[-1] @ transform((0, 0, d), yaw=theta) @ transform((a, 0, 0), roll=alpha))
    nominal = Kinematics(nominal_origins(model), np.zeros(3)).frames(np.zeros(6))
    frames = [np.eye(4)]
    for axis, wanted in zip(axes[:5], nominal[:5], strict=True):
        seen = np.linalg.solve(axis, wanted)
        frames.append(axis @ transform((0, 0, seen[2, 3]), yaw=np.arctan2(seen[1, 0], seen[0, 0])))
    frames.append(axes[6])  # the last link is tool0, whose z is the last axis
    return np.linalg.solve(np.array(frames[:-1]), np.array(frames[1:]))


def calibration_text(origins: np.ndarray) -> str:
    """In the format of `ur_calibration`, without its hash."""
    keys = ("x", "y", "z", "roll", "pitch", "yaw")
    rows = np.hstack([origins[:, :3, 3], Rotation.from_matrix(origins[:, :3, :3]).as_euler("xyz")])
    links = {link: dict(zip(keys, row, strict=True)) for link, row in zip(LINKS, rows.tolist(), strict=True)}
    return yaml.safe_dump({"kinematics": links}, sort_keys=False)
