"""Forward kinematics in the controller's `base` frame, for joints with any leading axes."""

from collections.abc import Sequence

import equinox as eqx
import jax
import numpy as np
from jaxtyping import Float

from coarm.arm.arrays import Array, cross, dot, namespace, weighted_sum, with_slopes
from coarm.arm.models import Model

# A turn about z is cos * _COSINE + sin * _SINE + _FIXED.
_COSINE = np.diag([1.0, 1.0, 0.0, 0.0])
_SINE = np.array([[0.0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]])
_FIXED = np.diag([0.0, 0.0, 1.0, 1.0])


class Kinematics(eqx.Module):
    origins: Float[Array, "6 4 4"]  # each joint in the link before it; the last link is tool0
    tcp: Float[Array, "3"]  # the tool point in tool0

    def frames(self, joints: Float[Array, "... 6"]) -> Float[Array, "... 6 4 4"]:
        """Each link in the base frame. A link's z axis is its joint's axis."""
        in_numpy = namespace(joints, self.origins) is np
        return _chain(self.origins, np.asarray(joints)) if in_numpy else _traced_chain(self.origins, joints)

    def tool(self, frames: Float[Array, "... 6 4 4"]) -> tuple[Float[Array, "... 3"], Float[Array, "... 3"]]:
        """The tool's position, and the unit vector along which it points."""
        flange = frames[..., 5, :3, :]
        return dot(flange, self.tcp) + flange[..., 3], flange[..., 2]

    def tool_position(self, joints: Float[Array, "... 6"]) -> Float[Array, "... 3"]:
        return self.tool(self.frames(joints))[0]

    def tool_pose(self, joints: Float[Array, "... 6"]) -> Float[Array, "... 4 4"]:
        """Base from tool: at the tool point, with the axes of tool0."""
        flange = self.frames(joints)[..., 5, :, :]
        xp = namespace(flange)
        position = dot(flange, self.tcp) + flange[..., 3]
        return xp.concatenate([flange[..., :3], position[..., None]], axis=-1)

    def jacobian(self, frames: Float[Array, "... 6 4 4"]) -> Float[Array, "... 6 3"]:
        """The velocity of the tool point for a unit speed of each joint."""
        levers = self.tool(frames)[0][..., None, :] - frames[..., :3, 3]
        return cross(frames[..., :3, 2], levers)

    def moving_tool(self, joints: Float[Array, "6"]) -> tuple[Float[Array, "3"], Float[Array, "3"]]:
        """As `tool`, in JAX, with a derivative that is cheap to take."""
        frames = self.frames(jax.lax.stop_gradient(joints))
        position, axis = self.tool(frames)
        return (
            with_slopes(position, self.jacobian(frames).T, joints),
            with_slopes(axis, cross(frames[:, :3, 2], axis).T, joints),
        )


def _chain(origins: Float[Array, "6 4 4"], joints: Float[Array, "... 6"]) -> Float[Array, "... 6 4 4"]:
    xp = namespace(joints, origins)
    angles = joints[..., None, None]
    local = xp.cos(angles) * (origins @ _COSINE) + xp.sin(angles) * (origins @ _SINE) + origins @ _FIXED
    frames = [local[..., 0, :, :]]
    for link in range(1, 6):
        frames.append(weighted_sum(frames[-1], local[..., link, None, :, :]))
    return xp.stack(frames, axis=-3)


_traced_chain = jax.jit(_chain)  # traced once, however often a program uses it


def transform(position: Sequence[float], roll: float = 0, pitch: float = 0, yaw: float = 0) -> np.ndarray:
    """A translation, then Rz(yaw) Ry(pitch) Rx(roll), as in URDF."""
    (cr, cp, cy), (sr, sp, sy) = np.cos([roll, pitch, yaw]), np.sin([roll, pitch, yaw])
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr, position[0]],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr, position[1]],
            [-sp, cp * sr, cp * cr, position[2]],
            [0, 0, 0, 1],
        ]
    )


def nominal_origins(model: Model) -> np.ndarray:
    """The joints of an uncalibrated arm, in the frames that UR's calibration files use."""
    d1, a2, a3, d4, d5, d6 = model.lengths
    return np.array(
        [
            transform((0, 0, d1)),
            transform((0, 0, 0), roll=np.pi / 2),
            transform((a2, 0, 0)),
            transform((a3, 0, d4)),
            transform((0, -d5, 0), roll=np.pi / 2),
            transform((0, d6, 0), roll=-np.pi / 2),
        ]
    )


def tilt_of(axis: Float[Array, "... 3"]) -> Float[Array, "..."]:
    """Radians between the tool's direction and straight down."""
    xp = namespace(axis)
    return xp.arccos(xp.clip(-axis[..., 2], -1, 1))
