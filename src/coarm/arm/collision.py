"""How far the arm and its tool are from the table, the obstacles and themselves."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import equinox as eqx
import numpy as np
from jaxtyping import Bool, Float

from coarm.arm.arrays import Array, cross, dot, length, namespace
from coarm.arm.distance import segment_to_box, segment_to_segment
from coarm.arm.kinematics import Kinematics
from coarm.arm.shapes import BASE, SELF_PAIRS, Capsule


class _Nearest(NamedTuple):
    gap: Float[Array, "... gaps"]
    point: Float[Array, "... gaps 3"]  # on the capsule's core
    away: Float[Array, "... gaps 3"]  # the direction in which moving that point opens the gap
    moved_by: Bool[Array, "gaps 6"]  # the joints that move the point but not the other side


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
        return namespace(ends).concatenate([group.gap for group in self._nearest(ends)], axis=-1)

    def slopes(self, frames: Float[Array, "... 6 4 4"]) -> Float[Array, "... gaps 6"]:
        """How fast each gap opens as each joint turns."""
        axes, pivots = frames[..., None, :, :3, 2], frames[..., None, :, :3, 3]
        slopes = [
            group.moved_by * dot(group.away[..., None, :], cross(axes, group.point[..., None, :] - pivots))
            for group in self._nearest(self.ends(frames))
        ]
        return namespace(frames).concatenate(slopes, axis=-2)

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

    def _nearest(self, ends: Float[Array, "... capsules 2 3"]) -> Iterator[_Nearest]:
        xp = namespace(ends)
        start, end = ends[..., 0, :], ends[..., 1, :]
        moved_by = np.arange(6) <= np.array(self.links)[:, None]

        inner, outer = np.array(self.pairs).T
        point, apart = segment_to_segment(
            start[..., outer, :], end[..., outer, :], start[..., inner, :], end[..., inner, :]
        )
        yield _between(
            point, apart, self.radii[inner] + self.radii[outer], moved_by[outer] & ~moved_by[inner]
        )

        start, end, radii, moved_by = start[..., 1:, :], end[..., 1:, :], self.radii[1:], moved_by[1:]
        lowest = xp.where(start[..., 2:] < end[..., 2:], start, end)
        yield _Nearest(lowest[..., 2] - self.table_height - radii, lowest, np.array([0.0, 0, 1]), moved_by)

        if count := len(self.boxes):
            low, high = self.boxes[:, None, 0], self.boxes[:, None, 1]
            point, apart = segment_to_box(start[..., None, :, :], end[..., None, :, :], low, high)
            point, apart = (part.reshape(*start.shape[:-2], -1, 3) for part in (point, apart))
            yield _between(point, apart, xp.tile(radii, count), np.tile(moved_by, (count, 1)))


def _between(point: Array, apart: Array, radii: Array, moved_by: np.ndarray) -> _Nearest:
    distance = length(apart)
    return _Nearest(distance - radii, point, apart / distance[..., None], moved_by)


def _levers(kinematics: Kinematics, inner: Capsule, outer: Capsule) -> list[float]:
    """An upper bound on the outer capsule's distance from the axis of each joint between the two."""
    spans = np.linalg.norm(kinematics.origins[:, :3, 3], axis=-1)
    extent = np.linalg.norm([outer.start, outer.end], axis=-1).max()
    return [
        spans[joint + 1 : outer.link + 1].sum() + extent if inner.link < joint <= outer.link else 0.0
        for joint in range(6)
    ]
