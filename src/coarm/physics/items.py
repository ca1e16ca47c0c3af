"""Things to pick, drawn at random or read from a user's meshes."""

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import mujoco
import numpy as np

from coarm.errors import InputError
from coarm.files import MEGABYTE, read_bytes
from coarm.physics import shapes
from coarm.physics.shapes import Part

ObjectSet = Literal["cubes", "mixed", "novel"]

SIDES = (0.025, 0.08)
MASSES = (0.02, 0.4)
MESH_SIDES = (0.01, 0.2)


@dataclass(frozen=True)
class Form:
    """An object's geometry, standing on z = 0 inside a box of `sides`."""

    name: str
    parts: Sequence[Part]
    sides: tuple[float, float, float]
    flat_topped: bool = False


@dataclass(frozen=True)
class Item:
    form: Form
    mass: float
    colour: tuple[float, float, float]
    porous: bool = False
    gloss: float = 0.0


def draw_items(
    random: np.random.Generator,
    objects: ObjectSet,
    count: int,
    *,
    cube_side: float = 0.05,
    own: Sequence[Form] = (),
    odd_share: float = 0.0,
    arch_share: float = 0.0,
) -> list[Item]:
    """A user's `own` forms make up half of the mixed objects. Arches and lumps have shares of the rest."""

    def draw_form() -> Form:
        if objects == "cubes":
            sides = (cube_side, cube_side, cube_side)
            return Form("cube", shapes.box(*sides), sides, flat_topped=True)
        if objects == "mixed" and own and random.random() < 0.5:
            return own[int(random.integers(len(own)))]
        for shape, share in ((shapes.arch, arch_share), (shapes.lump, odd_share)):
            if objects == "mixed" and share and random.random() < share:
                z, y, x = np.sort(random.uniform(*SIDES, 3))
                return Form(shape.__name__, shape(random, x, y, z), (x, y, z))
        return _draw_form(random, shapes.MIXED if objects == "mixed" else shapes.NOVEL)

    def draw_colour() -> tuple[float, float, float]:
        return colorsys.hsv_to_rgb(random.random(), random.uniform(0.2, 1), random.uniform(0.35, 1))

    return [Item(draw_form(), random.uniform(*MASSES), draw_colour()) for _ in range(count)]


def _draw_form(random: np.random.Generator, choices: Sequence[shapes.Shape]) -> Form:
    shape = choices[int(random.integers(len(choices)))]
    z, y, x = np.sort(random.uniform(*SIDES, 3))
    if shape in (shapes.can, shapes.hexagon, shapes.bottle) and random.random() < 0.3:
        x, z = y, x  # taller than wide, so that it tends to lie on its side
    parts = shape(x, y, z)
    return Form(shape.__name__, parts, (x, x, x if shape is shapes.ball else z), shape in shapes.FLAT_TOPPED)


def read_mesh(path: Path, unit: float) -> Form:
    """An STL or OBJ file as one object. The camera and the cup see its faces; contacts use its hull."""
    suffix = path.suffix.lower()
    if suffix not in (".stl", ".obj"):
        raise InputError(f"{path}: pick.meshes takes binary STL or OBJ files. Convert it to one of them.")
    spec = mujoco.MjSpec()
    spec.assets = {f"mesh{suffix}": read_bytes(path, 5 * MEGABYTE)}
    spec.add_mesh(name="mesh", file=f"mesh{suffix}", inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_CONVEX)
    try:
        model = spec.compile()
    except ValueError as error:
        reason = str(error).splitlines()[0].removeprefix("Error: ")
        raise InputError(f"{path}: is not a solid in binary STL or OBJ ({reason}).") from error
    # MuJoCo turns a mesh to its principal axes; turn it back, so that it stands as it was drawn.
    rotation = np.empty(9)
    mujoco.mju_quat2Mat(rotation, model.mesh_quat[0])
    vertices = unit * model.mesh_vert @ rotation.reshape(3, 3).T
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    x, y, z = high - low
    if not MESH_SIDES[0] <= max(x, y, z) <= MESH_SIDES[1]:
        raise InputError(
            f"{path}: is {max(x, y, z):.3g} m long with pick.mesh_unit = {unit:g}, but objects must be from "
            f"{MESH_SIDES[0]} to {MESH_SIDES[1]} m. Set pick.mesh_unit to the file's unit (0.001 for mm)."
        )
    vertices -= [(low[0] + high[0]) / 2, (low[1] + high[1]) / 2, low[2]]
    return Form(path.stem, [Part("mesh", vertices=vertices, faces=model.mesh_face.copy())], (x, y, z))
