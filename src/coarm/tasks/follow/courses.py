"""The courses of moving goals: lines and circles, at an even speed."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.spatial.transform import Rotation

from coarm.arm.arrays import Array
from coarm.cell.cell import Cell
from coarm.cell.reachability import is_clear, joints_at
from coarm.errors import InputError

# The standard evaluation's.
SPEED = 0.25  # m/s
DELAY = 0.1  # seconds
NOISE = 0.001  # metres, one standard deviation on each axis
SECONDS, JUDGED_SECONDS = 5.0, 2.0

_RADII = (0.15, 0.5)
_INSIDE = np.linspace(SECONDS - JUDGED_SECONDS - 0.6, SECONDS + 0.4, 16)


class Courses(NamedTuple):
    middle: Float[Array, "courses 3"]  # where each is at time 0
    axes: Float[Array, "courses 2 3"]  # along it there, and towards the middle of its circle
    curvature: Float[Array, "courses"]

    def after(self, travel: Float[Array, "*courses times"]) -> Float[Array, "courses times 3"]:
        """Where each is after so many metres."""
        curvature = self.curvature[:, None]
        along, aside = np.sin(curvature * travel), 2 * np.sin(curvature * travel / 2) ** 2
        return self.middle[:, None] + np.stack([along, aside], axis=-1) / curvature[..., None] @ self.axes

    def rows(self, which: Array) -> "Courses":
        return Courses(*(part[which] for part in self))


def any_courses(random: np.random.Generator, count: int, circles: Array, radii: Array = _RADII) -> Courses:
    """In any plane, through the origin."""
    curvature = np.where(circles, random.uniform(1 / radii[1], 1 / radii[0], count), 1e-9)
    return Courses(np.zeros((count, 3)), Rotation.random(count, random).as_matrix()[:, :2], curvature)


def draw_courses(cell: Cell, random: np.random.Generator, count: int, speed: float) -> Courses:
    """Lines and circles by turns. Each may come in from outside, and is within reach while it is judged."""
    low, high = np.array(cell.workspace.min), np.array(cell.workspace.max)
    kinds = []
    for circles in (False, True):
        kept: list[Courses] = []
        while sum(len(each.middle) for each in kept) < (count + 1) // 2:
            if len(kept) >= 20 and sum(len(each.middle) for each in kept) < len(kept):
                raise InputError(
                    f"the workspace has no room for goals that move at {speed:g} m/s for "
                    f"{np.ptp(_INSIDE):g} s. Lower --goal-speed."
                )
            courses = any_courses(random, 4096, np.array(circles))
            points = courses.after(speed * _INSIDE)
            least, most = low - points.min(axis=1), high - points.max(axis=1)
            middle = least + random.random(least.shape) * (most - least)
            fitting = courses._replace(middle=middle).rows(
                np.flatnonzero((least <= most).all(axis=1))[:count]
            )
            kept.append(
                fitting.rows(is_clear(cell, joints_at(cell, fitting.after(speed * _INSIDE))).all(axis=1))
            )
        kinds.append(Courses(*(np.concatenate(part)[: (count + 1) // 2] for part in zip(*kept, strict=True))))
    return Courses(
        *(np.stack(pair, 1).reshape(-1, *pair[0].shape[1:])[:count] for pair in zip(*kinds, strict=True))
    )
