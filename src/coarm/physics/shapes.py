"""The shapes of things to pick. Each stands upright on z = 0 and fits a box of the sides it is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from jaxtyping import Float, Int

Vertices = Float[np.ndarray, "vertices 3"]


@dataclass(frozen=True)
class Part:
    """One convex piece. `size` holds MuJoCo's half sizes; a mesh without faces is its vertices' hull."""

    kind: Literal["box", "cylinder", "sphere", "ellipsoid", "mesh"]
    size: tuple[float, float, float] = (0.0, 0.0, 0.0)
    position: tuple[float, float, float] = (0.0, 0.0, 0.0)
    vertices: Vertices | None = field(default=None, repr=False)
    faces: Int[np.ndarray, "faces 3"] | None = field(default=None, repr=False)


Shape = Callable[[float, float, float], list[Part]]


def _block(x: float, y: float, z: float, at: tuple[float, float, float] = (0, 0, 0)) -> Part:
    return Part("box", (x / 2, y / 2, z / 2), (at[0], at[1], at[2] + z / 2))


def _drum(diameter: float, height: float, bottom: float = 0.0) -> Part:
    return Part("cylinder", (diameter / 2, height / 2, 0), (0, 0, bottom + height / 2))


def _ring(corners: int, x: float, y: float, z: float) -> Vertices:
    angles = 2 * np.pi * np.arange(corners) / corners
    return np.stack([x / 2 * np.cos(angles), y / 2 * np.sin(angles), np.full(corners, z)], axis=1)


def _hull(*vertices: Vertices) -> list[Part]:
    return [Part("mesh", vertices=np.concatenate(vertices))]


def _extruded(outline: list[tuple[float, float]], width: float) -> list[Part]:
    return _hull(np.array([(x, y, z) for x, z in outline for y in (-width / 2, width / 2)]))


def box(x: float, y: float, z: float) -> list[Part]:
    return [_block(x, y, z)]


def can(x: float, y: float, z: float) -> list[Part]:
    return [_drum(x, z)]


def ball(x: float, y: float, z: float) -> list[Part]:
    return [Part("sphere", (x / 2, 0, 0), (0, 0, x / 2))]


def wedge(x: float, y: float, z: float) -> list[Part]:
    low = max(z - 0.4 * x, 0.3 * z)
    return _extruded([(-x / 2, 0), (x / 2, 0), (x / 2, low), (-x / 2, z)], y)


def hexagon(x: float, y: float, z: float) -> list[Part]:
    return _hull(_ring(6, x, x, 0), _ring(6, x, x, z))


def bottle(x: float, y: float, z: float) -> list[Part]:
    return [_drum(x, 0.7 * z), _drum(0.55 * x, 0.3 * z, bottom=0.7 * z)]


def ell(x: float, y: float, z: float) -> list[Part]:
    arm = _block(0.5 * x, 0.45 * y, z, (-0.25 * x, 0.275 * y, 0))
    return [_block(x, 0.55 * y, z, (0, -0.225 * y, 0)), arm]


def tee(x: float, y: float, z: float) -> list[Part]:
    return [_block(x, 0.55 * y, z, (0, -0.225 * y, 0)), _block(0.45 * x, 0.45 * y, z, (0, 0.275 * y, 0))]


def steps(x: float, y: float, z: float) -> list[Part]:
    return [_block(x / 2, y, z, (-x / 4, 0, 0)), _block(x / 2, y, 0.6 * z, (x / 4, 0, 0))]


def frustum(x: float, y: float, z: float) -> list[Part]:
    return _hull(_ring(16, x, x, 0), _ring(16, 0.65 * x, 0.65 * x, z))


def triangle(x: float, y: float, z: float) -> list[Part]:
    corners = [(-x / 2, -y / 2), (x / 2, -y / 2), (0, y / 2)]
    return _hull(np.array([(*corner, height) for corner in corners for height in (0, z)]))


def house(x: float, y: float, z: float) -> list[Part]:
    eaves = max(z - 0.2 * x, 0.4 * z)
    return _extruded([(-x / 2, 0), (x / 2, 0), (x / 2, eaves), (0, z), (-x / 2, eaves)], y)


def pebble(x: float, y: float, z: float) -> list[Part]:
    return [Part("ellipsoid", (x / 2, y / 2, z / 2), (0, 0, z / 2))]


def lid(x: float, y: float, z: float) -> list[Part]:
    """Its knob is in the middle, just where a rule would put the cup."""
    return [_drum(x, 0.7 * z), _drum(0.15 * x, 0.3 * z, bottom=0.7 * z)]


def arch(random: np.random.Generator, x: float, y: float, z: float) -> list[Part]:
    """A block whose top is bent one way, by anything from too little to matter to too much for a cup."""
    sag = random.uniform(0.05, 0.5) * z
    top = [(x * along, z - 4 * sag * along**2) for along in np.linspace(-0.5, 0.5, 15)]
    return _extruded([(-x / 2, 0), (x / 2, 0), *top], y)


def lump(random: np.random.Generator, x: float, y: float, z: float) -> list[Part]:
    """No shape in particular: a hull of random facets, or a block with smaller blocks set into it."""
    if random.random() < 0.6:
        corners = int(random.integers(4, 8))
        crown = _ring(corners, x, y, 0) * random.uniform(0.7, 1, (corners, 1))
        crown = np.vstack([crown, random.uniform(-0.25, 0.25, (random.integers(1, 6), 3)) * [x, y, 0]])
        crown[:, 2] = z * (1 - random.uniform(0.05, 0.9) * np.hypot(crown[:, 0] / x, crown[:, 1] / y))
        return _hull(crown, crown[:corners] * [1, 1, 0])
    parts = [_block(0.85 * x, 0.85 * y, 0.8 * z)]
    for _ in range(2):
        sides = random.uniform(0.1, 0.5, 2) * [x, y]
        at = random.uniform(-0.5, 0.5, 2) * ([x, y] - sides)
        parts.append(_block(sides[0], sides[1], random.uniform(0.8, 1) * z, (at[0], at[1], 0)))
    return parts


MIXED: tuple[Shape, ...] = (box, can, ball, wedge, hexagon, bottle)
NOVEL: tuple[Shape, ...] = (ell, tee, steps, frustum, triangle, house, pebble, lid)
FLAT_TOPPED: tuple[Shape, ...] = (box, can, hexagon, ell, tee, frustum, triangle)
