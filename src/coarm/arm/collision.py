"""How far the arm and its tool are from the table, the obstacles and themselves."""

from collections.abc import Sequence

import equinox as eqx
import numpy as np
from jaxtyping import Float

from coarm.arm.arrays import Array, dot, length, namespace
from coarm.arm.distance import segment_to_box, segment_to_segment
from coarm.arm.kinematics import Kinematics
from coarm.arm.shapes import BASE, SELF_PAIRS, Capsule


class Collision(eqx.Module):
    """A gap is one distance that must stay positive. `gap_names` gives their order.

    The first capsule is the base, which never moves and so has no gap to the table or an obstacle.
    """

    names: tuple[str, ...] = eqx.field(static=True)
    links: tuple[int, ...] = eqx.field(static=True)
    pairs: tuple[tuple[int, int], ...] = eqx.field(static=True)
    local_ends: Float[Array, "capsules 2 3"]
    radii: Float[Array, "capsules"]
    levers: Float[Array, "6 pairs"]  # the most that a radian of each joint can change each pair's gap
    table_height: Float[Array, ""]
    boxes: Float[Array, "obstacles 2 3"]

    def __init__(
        self, kinematics: Kinematics, capsules: Sequence[Capsule], table_height: float, boxes: Array
    ) -> None:
        self.names = names = tuple(capsule.name for capsule in capsules)
        self.links = tuple(capsule.link for capsule in capsules)
        self.pairs = tuple((names.index(a), names.index(b)) for a, b in SELF_PAIRS if b in names)
        self.local_ends = np.array([(capsule.start, capsule.end) for capsule in capsules], float)
        self.radii = np.array([capsule.radius for capsule in capsules])
        self.levers = np.array([_levers(kinematics, capsules[a], capsules[b]) for a, b in self.pairs]).T
        self.table_height = np.array(table_height, float)
        self.boxes = np.array(boxes, float).reshape(-1, 2, 3)

    def ends(self, frames: Float[Array, "... 6 4 4"]) -> Float[Array, "... capsules 2 3"]:
        """Both ends of each capsule's core, in the base frame."""
        xp = namespace(frames, self.local_ends)
        links = np.array(self.links)
        carried = frames[..., np.maximum(links, 0), None, :3, :]
        placed = carried[..., 3] + dot(carried, self.local_ends[..., None, :])
        return xp.where((links == BASE)[:, None, None], self.local_ends, placed)

    def gaps(self, ends: Float[Array, "... capsules 2 3"]) -> Float[Array, "... gaps"]:
        xp = namespace(ends)
        start, end = ends[..., 0, :], ends[..., 1, :]
        to_table = (xp.minimum(start[..., 2], end[..., 2]) - self.table_height - self.radii)[..., 1:]
        a, b = np.array(self.pairs).T
        to_self = segment_to_segment(start[..., a, :], end[..., a, :], start[..., b, :], end[..., b, :])
        gaps = [to_self - self.radii[a] - self.radii[b], to_table]
        if len(self.boxes):
            low, high = self.boxes[:, None, 0], self.boxes[:, None, 1]
            to_boxes = segment_to_box(start[..., None, 1:, :], end[..., None, 1:, :], low, high)
            gaps.append((to_boxes - self.radii[1:]).reshape(*to_table.shape[:-1], -1))
        return xp.concatenate(gaps, axis=-1)

    def closing(
        self, joint_change: Float[Array, "... 6"], end_change: Float[Array, "... capsules 2 3"]
    ) -> Float[Array, "... gaps"]:
        """The most that each gap can change over a short move."""
        xp = namespace(end_change)
        travel = length(end_change[..., 1:, :, :]).max(axis=-1)
        return xp.concatenate([abs(joint_change) @ self.levers, *[travel] * (1 + len(self.boxes))], axis=-1)

    def gap_names(self) -> list[tuple[str, str]]:
        """What each gap lies between, such as ("forearm", "obstacles[0]")."""
        others = ["the table", *(f"obstacles[{index}]" for index in range(len(self.boxes)))]
        own = [(self.names[b], f"the arm's {self.names[a]}") for a, b in self.pairs]
        return own + [(name, other) for other in others for name in self.names[1:]]


def _levers(kinematics: Kinematics, inner: Capsule, outer: Capsule) -> list[float]:
    """An upper bound on the outer capsule's distance from the axis of each joint between the two."""
    spans = np.linalg.norm(kinematics.origins[:, :3, 3], axis=-1)
    extent = np.linalg.norm([outer.start, outer.end], axis=-1).max()
    return [
        spans[joint + 1 : outer.link + 1].sum() + extent if inner.link < joint <= outer.link else 0.0
        for joint in range(6)
    ]
