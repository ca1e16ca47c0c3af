"""Objects as MuJoCo bodies, the tote around them, and the ways they are laid out."""

from collections.abc import Sequence
from typing import Literal

import mujoco
import numpy as np
from jaxtyping import Float

from coarm.physics.items import Item

Layout = Literal["heap", "stacked", "half-stacked"]
Poses = Float[np.ndarray, "items 7"]  # position, then quaternion, as in a free joint

ITEM_PREFIX = "item"
WALL = 0.01
_FRICTION = (0.7, 0.003, 0.003)
_ROLLING = ("sphere", "ellipsoid", "cylinder")


def add_pile(spec: mujoco.MjSpec, items: Sequence[Item], poses: Poses) -> None:
    for index, (item, pose) in enumerate(zip(items, poses, strict=True)):
        body = spec.worldbody.add_body(name=f"{ITEM_PREFIX}{index}", pos=pose[:3], quat=pose[3:])
        body.add_freejoint()
        body.userdata = [item.porous, item.gloss]
        volumes = np.array([np.prod([half for half in part.size if half]) for part in item.form.parts])
        volumes *= [part.size[0] if part.kind == "cylinder" else 1 for part in item.form.parts]
        for number, (part, volume) in enumerate(zip(item.form.parts, volumes, strict=True)):
            geom = body.add_geom(
                type=getattr(mujoco.mjtGeom, f"mjGEOM_{part.kind.upper()}"),
                size=part.size,
                pos=part.position,
                mass=item.mass * volume / volumes.sum(),
                rgba=(*item.colour, 1),
                friction=_FRICTION,
                # Without rolling friction, round things never come to rest.
                condim=6 if part.kind in _ROLLING else 3,
            )
            if part.vertices is not None:
                faces = np.empty(0, int) if part.faces is None else part.faces.ravel()
                geom.meshname = f"{body.name}_{number}"
                spec.add_mesh(
                    name=geom.meshname,
                    uservert=part.vertices.ravel(),
                    userface=faces,
                    inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_CONVEX,
                    maxhullvert=64,
                )


def item_bodies(model: mujoco.MjModel) -> list[int]:
    return [body for body in range(model.nbody) if model.body(body).name.startswith(ITEM_PREFIX)]


def porous_and_gloss(model: mujoco.MjModel) -> Float[np.ndarray, "2 bodies"]:
    return model.body_user.T if model.nuser_body else np.zeros((2, model.nbody))


def take_away(model: mujoco.MjModel, data: mujoco.MjData, body: int) -> None:
    """It sinks slowly, far under the table, where it touches nothing and nothing sees it."""
    geoms, first = model.geom_bodyid == body, model.body_dofadr[body]
    model.geom_contype[geoms] = model.geom_conaffinity[geoms] = 0
    model.dof_damping[first : first + 3] = 10 * model.body_mass[body]
    data.qpos[model.jnt_qposadr[model.body_jntadr[body]] + 2] = -100.0


def bring_back(
    model: mujoco.MjModel, data: mujoco.MjData, body: int, pose: Sequence[float] | np.ndarray
) -> None:
    geoms, first = model.geom_bodyid == body, model.body_dofadr[body]
    model.geom_contype[geoms] = model.geom_conaffinity[geoms] = 1
    model.dof_damping[first : first + 6] = data.qvel[first : first + 6] = 0
    data.joint(model.body_jntadr[body]).qpos = pose


def tote_walls(size: Sequence[float], height: float) -> Float[np.ndarray, "4 2 3"]:
    """The low and high corner of each wall around an inside of `size`, from the middle of its floor."""
    x, y = size[0] / 2, size[1] / 2
    return np.array(
        [
            [(-x - WALL, -y - WALL, 0), (-x, y + WALL, height)],
            [(x, -y - WALL, 0), (x + WALL, y + WALL, height)],
            [(-x, -y - WALL, 0), (x, -y, height)],
            [(-x, y, 0), (x, y + WALL, height)],
        ]
    )


def add_tote(
    spec: mujoco.MjSpec, floor: Sequence[float], size: Sequence[float], height: float, colour: Sequence[float]
) -> None:
    for low, high in tote_walls(size, height) + floor:
        spec.worldbody.add_geom(
            type=mujoco.mjtGeom.mjGEOM_BOX, pos=(low + high) / 2, size=(high - low) / 2, rgba=(*colour, 1)
        )


def lay_out(
    random: np.random.Generator, items: Sequence[Item], layout: Layout, size: Sequence[float]
) -> Poses:
    """Where to let go of each item, from the middle of the floor."""
    if layout == "heap":
        return _heap(random, items, size)
    return _stacks(random, items, size, bridged=layout == "half-stacked")


def _heap(random: np.random.Generator, items: Sequence[Item], size: Sequence[float]) -> Poses:
    """Each is held at a random attitude near the middle, just clear of those before it."""
    centres: list[np.ndarray] = []
    radii = [float(np.linalg.norm(item.form.sides)) / 2 for item in items]
    poses = np.empty((len(items), 7))
    for pose, item, radius in zip(poses, items, radii, strict=True):
        spread = np.clip(np.array(size) / 2 - radius, 0, 0.075)
        centre = np.array([*random.uniform(-spread, spread), radius])
        while any(
            np.linalg.norm(centre - other) < 0.85 * (radius + r)
            for other, r in zip(centres, radii, strict=False)
        ):
            centre[2] += 0.01
        centres.append(centre)
        pose[3:] = random.normal(size=4)
        pose[3:] /= np.linalg.norm(pose[3:])
        mujoco.mju_rotVecQuat(pose[:3], np.array([0, 0, -item.form.sides[2] / 2]), pose[3:])
        pose[:3] += centre
    return poses


def _stacks(
    random: np.random.Generator, items: Sequence[Item], size: Sequence[float], bridged: bool
) -> Poses:
    """Groups of three in the quarters of the area: towers, or two side by side and one half on each."""
    order = sorted(range(len(items)), key=lambda i: (not items[i].form.flat_topped, -items[i].form.sides[0]))
    quarters = random.permutation([(-1, -1), (-1, 1), (1, -1), (1, 1)]) * np.array(size) / 4.4
    poses = np.empty((len(items), 7))
    for number, middle in enumerate(quarters):
        yaw = random.uniform(0, 2 * np.pi)
        along = np.array([np.cos(yaw), np.sin(yaw)])
        gap, top = random.uniform(0.005, 0.02), 0.0
        for level, index in enumerate(order[number :: len(quarters)]):
            length, _, height = items[index].form.sides
            beside = bridged and level < 2
            shift = (level - 0.5) * (length + gap) if beside else random.uniform(-0.003, 0.003)
            bottom = 0.0 if beside else top
            poses[index] = [*(middle + shift * along), bottom + 0.001, np.cos(yaw / 2), 0, 0, np.sin(yaw / 2)]
            top = max(top, bottom + height + 0.001)
    return poses
