"""The figures of the nine UR arms. Every model of an arm in coarm is built from this table.

Lengths, speeds, torques and masses are those of Universal Robots' ROS 2 description. The radii are
coarm's own: see "Collision shapes" in docs/cell.md.
"""

from typing import NamedTuple

Six = tuple[float, float, float, float, float, float]
Corner = tuple[float, float, float]

JOINT_NAMES = ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")


class Radii(NamedTuple):
    base: float
    shoulder: float
    elbow: float
    wrist: float
    flange: float


class Model(NamedTuple):
    lengths: Six  # Denavit-Hartenberg d1, a2, a3, d4, d5, d6
    speed_deg: Six
    torque: Six
    link_masses: Six
    tube_offsets: tuple[float, float]  # of the upper arm and the forearm, along the shoulder's axis
    radii: Radii
    workspace: tuple[Corner, Corner]  # of the default cell


_UR3_RADII = Radii(0.064, 0.048, 0.041, 0.035, 0.0315)
_UR5_RADII = Radii(0.075, 0.062, 0.060, 0.042, 0.0315)
_UR10_RADII = Radii(0.095, 0.078, 0.063, 0.048, 0.0315)
_UR20_RADII = Radii(0.1225, 0.112, 0.088, 0.062, 0.05)

# fmt: off
MODELS = {
    "ur3": Model(
        (0.1519, -0.24365, -0.21325, 0.11235, 0.08535, 0.0819),
        (180, 180, 180, 360, 360, 360), (56, 56, 28, 12, 12, 12),
        (2.0, 3.42, 1.26, 0.8, 0.8, 0.35),
        (0.1198, 0.0275), _UR3_RADII, ((-0.41, -0.17, 0.05), (-0.27, 0.17, 0.19)),
    ),
    "ur5": Model(
        (0.089159, -0.425, -0.39225, 0.10915, 0.09465, 0.0823),
        (180, 180, 180, 180, 180, 180), (150, 150, 150, 28, 28, 28),
        (3.7, 8.393, 2.33, 1.219, 1.219, 0.1879),
        (0.13585, 0.0165), _UR5_RADII, ((-0.68, -0.34, 0.05), (-0.33, 0.34, 0.30)),
    ),
    "ur10": Model(
        (0.1273, -0.612, -0.5723, 0.163941, 0.1157, 0.0922),
        (120, 120, 180, 180, 180, 180), (330, 330, 150, 56, 56, 56),
        (7.1, 12.7, 4.27, 2.0, 2.0, 0.365),
        (0.177, 0.049042), _UR10_RADII, ((-1.0, -0.5, 0.05), (-0.45, 0.5, 0.45)),
    ),
    "ur3e": Model(
        (0.15185, -0.24355, -0.2132, 0.13105, 0.08535, 0.0921),
        (180, 180, 180, 360, 360, 360), (54, 54, 28, 9, 9, 9),
        (1.98, 3.4445, 1.437, 0.871, 0.805, 0.261),
        (0.12, 0.027), _UR3_RADII, ((-0.41, -0.17, 0.05), (-0.27, 0.17, 0.19)),
    ),
    "ur5e": Model(
        (0.1625, -0.425, -0.3922, 0.1333, 0.0997, 0.0996),
        (180, 180, 180, 180, 180, 180), (150, 150, 150, 28, 28, 28),
        (3.761, 8.058, 2.846, 1.37, 1.3, 0.365),
        (0.138, 0.007), _UR5_RADII, ((-0.69, -0.34, 0.05), (-0.33, 0.34, 0.33)),
    ),
    "ur10e": Model(
        (0.1807, -0.6127, -0.57155, 0.17415, 0.11985, 0.11655),
        (120, 120, 180, 180, 180, 180), (330, 330, 150, 54, 54, 54),
        (7.369, 13.051, 3.989, 2.1, 1.98, 0.615),
        (0.1762, 0.0393), _UR10_RADII, ((-1.0, -0.5, 0.05), (-0.45, 0.5, 0.5)),
    ),
    "ur16e": Model(
        (0.1807, -0.4784, -0.36, 0.17415, 0.11985, 0.11655),
        (120, 120, 180, 180, 180, 180), (330, 330, 150, 54, 54, 54),
        (7.369, 10.45, 4.321, 2.18, 2.033, 0.907),
        (0.176, 0.04), _UR10_RADII, ((-0.74, -0.35, 0.05), (-0.42, 0.35, 0.35)),
    ),
    "ur20": Model(
        (0.2363, -0.862, -0.7287, 0.201, 0.1593, 0.1543),
        (120, 120, 150, 210, 210, 210), (738, 738, 433, 107, 107, 107),
        (16.343, 29.632, 7.879, 3.054, 3.126, 0.926),
        (0.26, 0.043), _UR20_RADII, ((-1.34, -0.67, 0.05), (-0.60, 0.67, 0.67)),
    ),
    "ur30": Model(
        (0.2363, -0.637, -0.5037, 0.201, 0.1593, 0.1543),
        (120, 120, 150, 210, 210, 210), (738, 738, 433, 107, 107, 107),
        (16.343, 28.542, 7.156, 3.054, 3.126, 0.926),
        (0.26, 0.043), _UR20_RADII, ((-1.0, -0.48, 0.05), (-0.54, 0.48, 0.48)),
    ),
}
# fmt: on

# The elbow stops at half a turn, where the arm would pass through itself.
JOINT_RANGE_DEG: Six = (360, 360, 180, 360, 360, 360)


def display_name(model: str) -> str:
    return f"UR{model[2:]}"
