"""Inverse kinematics in NumPy: UR's closed form, then Newton steps that take in the calibration."""

import numpy as np
from jaxtyping import Float

from coarm.arm.arrays import Array, cross, length, namespace
from coarm.arm.kinematics import Kinematics

_SOLVED = 1e-7  # metres and radians
_DOWN_COSINE = np.diag([1.0, -1, 0, 0])
_DOWN_SINE = np.array([[0.0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]])


def inverse(
    kinematics: Kinematics, pose: Float[Array, "... 4 4"], near: Float[Array, "... 6"]
) -> Float[Array, "... 6"]:
    """The joints that put the tool at `pose`, or NaN where there are none.

    The shoulder, elbow and wrist stay on the sides that they have in `near`, and each joint within half
    a turn of it.
    """
    joints, _ = _closed_form(kinematics, pose, np.asarray(near, float))
    for _ in range(12):
        frames = kinematics.frames(joints)
        error = pose_error(kinematics, frames, pose)
        solved = np.abs(error).max(axis=-1, keepdims=True) < _SOLVED
        if solved.all():
            break
        step = joint_change(kinematics, frames, error[..., None], damping=1e-9)[..., 0]
        joints = joints + np.where(solved, 0, np.clip(step, -0.1, 0.1))
    return np.where(solved, joints, np.nan)


def beyond_reach(
    kinematics: Kinematics, pose: Float[Array, "... 4 4"], near: Float[Array, "... 6"]
) -> Float[Array, "..."]:
    """Metres by which the wrist would be too far from the shoulder. Negative when it is within reach."""
    return _closed_form(kinematics, pose, np.asarray(near, float))[1]


def tool_down(
    kinematics: Kinematics, position: Float[Array, "... 3"], like: Float[Array, "6"]
) -> Float[Array, "... 4 4"]:
    """The pose at `position` with the tool down, turned as it is at the joints `like` once the base pans."""
    reference = kinematics.tool_pose(np.asarray(like, float))
    xp = namespace(position)
    pan = xp.arctan2(position[..., 1], position[..., 0]) - np.arctan2(reference[1, 3], reference[0, 3])
    yaw = (np.arctan2(reference[1, 0], reference[0, 0]) + pan)[..., None, None]
    pose = xp.cos(yaw) * _DOWN_COSINE + xp.sin(yaw) * _DOWN_SINE + np.diag([0.0, 0, -1, 1])
    return pose + (position @ np.eye(3, 4))[..., None] * np.array([0.0, 0, 0, 1])


def pose_error(
    kinematics: Kinematics, frames: Float[Array, "... 6 4 4"], pose: Float[Array, "... 4 4"]
) -> Float[Array, "... 6"]:
    """The shift and the rotation vector that take the tool to `pose`."""
    xp = namespace(frames, pose)
    now, wanted = frames[..., 5, :3, :3], pose[..., :3, :3]
    sine = cross(now.swapaxes(-1, -2), wanted.swapaxes(-1, -2)).sum(axis=-2) / 2
    angle = xp.arctan2(length(sine), ((now * wanted).sum(axis=(-1, -2)) - 1) / 2)
    turn = sine * (angle / length(sine))[..., None]
    return xp.concatenate([pose[..., :3, 3] - kinematics.tool(frames)[0], turn], axis=-1)


def joint_change(
    kinematics: Kinematics, frames: Float[Array, "... 6 4 4"], errors: Float[Array, "... 6 n"], damping: float
) -> Float[Array, "... 6 n"]:
    """Damped least squares: the change of the joints for each column, a small `pose_error`."""
    xp = namespace(frames, errors)
    jacobian = xp.concatenate([kinematics.jacobian(frames), frames[..., :3, 2]], axis=-1)
    return xp.linalg.solve(jacobian @ jacobian.swapaxes(-1, -2) + damping * np.eye(6), jacobian @ errors)


def _closed_form(kinematics: Kinematics, pose: np.ndarray, near: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    offsets = np.asarray(kinematics.origins)[:, :3, 3]
    d1, a2, a3, d4 = offsets[0, 2], offsets[2, 0], offsets[3, 0], offsets[3, 2]
    d5, d6 = -offsets[4, 1], offsets[5, 1]
    x, y, z = (pose[..., :3, axis] for axis in range(3))
    wrist = pose[..., :3, 3] - pose[..., :3, :3] @ kinematics.tcp - d6 * z

    near_wrist = kinematics.frames(near)[..., 4, :3, 3]
    ahead = near_wrist[..., 0] * np.cos(near[..., 0]) + near_wrist[..., 1] * np.sin(near[..., 0])
    out = np.copysign(np.sqrt(np.maximum(wrist[..., 0] ** 2 + wrist[..., 1] ** 2 - d4**2, 0)), ahead)
    pan = np.arctan2(wrist[..., 1], wrist[..., 0]) + np.arctan2(d4, out)
    forward = np.stack([np.cos(pan), np.sin(pan), 0 * pan], axis=-1)
    side = np.stack([np.sin(pan), -np.cos(pan), 0 * pan], axis=-1)

    flip = np.copysign(1, np.sin(near[..., 4]))
    wrist_2 = flip * np.arccos(np.clip(np.vecdot(z, side), -1, 1))
    wrist_3 = np.arctan2(-flip * np.vecdot(y, side), flip * np.vecdot(x, side))
    wrist_2_axis = -np.sin(wrist_3)[..., None] * x - np.cos(wrist_3)[..., None] * y
    pitch = np.arctan2(np.vecdot(wrist_2_axis, forward), -wrist_2_axis[..., 2])

    # What is left is a planar arm of two links.
    across, up = out - d5 * np.sin(pitch), wrist[..., 2] - d1 + d5 * np.cos(pitch)
    cosine = (across**2 + up**2 - a2**2 - a3**2) / (2 * a2 * a3)
    elbow = np.copysign(np.arccos(np.clip(cosine, -1, 1)), np.sin(near[..., 2]))
    lift = np.arctan2(up, across) - np.arctan2(a3 * np.sin(elbow), a2 + a3 * np.cos(elbow))

    joints = np.stack([pan, lift, elbow, pitch - lift - elbow, wrist_2, wrist_3], axis=-1)
    return near + (joints - near + np.pi) % (2 * np.pi) - np.pi, np.hypot(across, up) - abs(a2 + a3)
