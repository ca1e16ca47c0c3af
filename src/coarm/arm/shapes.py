"""The capsules that stand for an arm and its tool, in the guard, in MuJoCo and in pictures."""

from typing import NamedTuple

import numpy as np

from coarm.arm.models import Corner, Model

BASE = -1  # the link that never moves; links 0 to 5 follow their joints

# A joint's housing is a cylinder that sticks out behind the next axis, by about this many radii.
_OVERHANG = 0.8


class Capsule(NamedTuple):
    name: str
    link: int
    start: Corner  # in the link's frame
    end: Corner
    radius: float


# Neighbouring parts overlap by design, and the elbow's range keeps the two long tubes apart.
_HAND = ("wrist_1", "wrist_2", "wrist_3", "tool", "tool_tip")
SELF_PAIRS = (
    *((part, other) for part in ("base", "shoulder", "upper_arm") for other in _HAND),
    ("base", "forearm"),
    ("shoulder", "forearm"),
    ("base", "elbow"),
    *(("forearm", other) for other in _HAND[2:]),
    *(("elbow", other) for other in _HAND[3:]),
)


def arm_capsules(model: Model, table_height: float) -> list[Capsule]:
    """The base reaches down to the table, so that it covers a pedestal as wide as itself."""
    d1, a2, a3, d4, d5, d6 = model.lengths
    upper, fore = model.tube_offsets
    base, shoulder, elbow, wrist, flange = model.radii
    behind = _OVERHANG * wrist
    # This far back from the flange, the round end just covers the flange's rim.
    rim = float(np.sqrt(wrist**2 - flange**2))
    return [
        Capsule("base", BASE, (0, 0, min(table_height, 0)), (0, 0, d1 + 0.5 * shoulder), base),
        Capsule("shoulder", 1, (0, 0, 0), (0, 0, upper + _OVERHANG * shoulder), shoulder),
        Capsule("upper_arm", 1, (0, 0, upper), (a2, 0, upper), (shoulder + elbow) / 2),
        Capsule("elbow", 1, (a2, 0, fore - _OVERHANG * elbow), (a2, 0, upper + _OVERHANG * elbow), elbow),
        Capsule("forearm", 2, (0, 0, fore), (a3, 0, fore), wrist),
        Capsule("wrist_1", 2, (a3, 0, fore - behind), (a3, 0, d4), wrist),
        Capsule("wrist_2", 3, (0, behind, 0), (0, -d5, 0), wrist),
        Capsule("wrist_3", 4, (0, -behind, 0), (0, d6 - rim, 0), wrist),
    ]


def tool_capsules(tcp: Corner, radius: float, tip_radius: float, tip_length: float) -> list[Capsule]:
    """A body from the flange, and a narrower tip that ends at the tool point. Neither passes it."""
    length = float(np.linalg.norm(tcp))
    if length == 0:
        return []

    def at(distance: float) -> Corner:
        x, y, z = (float(part) * distance / length for part in tcp)
        return x, y, z

    body_end = length - max(tip_length + radius / 2, radius)
    tip_end = length - tip_radius
    return [
        Capsule("tool", 5, at(min(0, body_end - 1e-3)), at(body_end), radius),
        Capsule("tool_tip", 5, at(min(body_end, tip_end - 1e-3)), at(tip_end), tip_radius),
    ]
