"""A suction cup that can fail: the rim must seal on one surface, and the load must not peel it off."""

from dataclasses import dataclass, replace

import mujoco
import numpy as np
from jaxtyping import Float

from coarm.physics.pile import item_bodies, porous_and_gloss

Vector = Float[np.ndarray, "3"]

_RIM_POINTS = 16
_ANGLES = 2 * np.pi * np.arange(_RIM_POINTS) / _RIM_POINTS
_CIRCLE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)
# The middle first, then a ring halfway out, then the rim.
_PROBES = np.concatenate([[(0, 0)], 0.5 * _CIRCLE[::4], _CIRCLE])
_VISIBLE = (np.arange(mujoco.mjNGROUP) < 3).astype(np.uint8)
_DRAWS_IN = 0.001  # the vacuum closes a gap of this much
_LOAD_LAG = 0.03  # seconds: the rubber rides out a shorter jolt


@dataclass(frozen=True)
class Cup:
    radius: float = 0.012
    give: float = 0.0015
    force: float = 15.0
    depth: float = 0.004  # how far a surface may bulge into it
    friction: float = 0.8
    stem: float = 0.045  # from the tip to the gripper's body
    body_radius: float = 0.042
    holds_on_contact: bool = False  # the theses' simulated suction, for their presets

    def resized(self, radius: float, give: float) -> "Cup":
        """At the same vacuum, its force grows with its area."""
        return replace(self, radius=radius, give=give, force=self.force * (radius / self.radius) ** 2)


@dataclass(frozen=True)
class Touch:
    """What the cup meets as it moves along its axis."""

    body: int  # under its middle, or 0
    distance: float  # to the first contact
    seals: bool


def feel(
    model: mujoco.MjModel, data: mujoco.MjData, cup: Cup, tip: Vector, axis: Vector, tool_body: int
) -> Touch:
    """The seal test. `axis` points out of the cup, whose rim is a circle around `tip`."""
    side = np.cross(axis, [1.0, 0, 0] if abs(axis[0]) < 0.9 else [0, 1.0, 0])
    side /= np.linalg.norm(side)
    starts = tip + cup.radius * _PROBES @ np.stack([side, np.cross(axis, side)])
    geoms = np.empty((len(starts), 1), np.int32)
    gaps = np.array(
        [
            mujoco.mj_ray(model, data, s, axis, _VISIBLE, True, tool_body, g, None)
            for s, g in zip(starts, geoms, strict=True)
        ]
    )
    gaps[gaps < 0] = 10.0
    bodies = np.where(geoms[:, 0] < 0, 0, model.geom_bodyid[geoms[:, 0]])
    rim = gaps[-_RIM_POINTS:]
    on_one_surface = (bodies == bodies[0]).all() and np.ptp(rim) <= cup.give
    is_tight = on_one_surface and not porous_and_gloss(model)[0, bodies[0]]
    seals = cup.holds_on_contact or (is_tight and rim.min() - gaps.min() <= cup.depth)
    return Touch(int(bodies[0]), float(gaps.min()), bool(seals))


def bears(cup: Cup, force: Vector, torque: Vector, axis: Vector) -> bool:
    """Whether the cup can put this force and this torque about its tip on the object."""
    pull, twist = -force @ axis, torque @ axis
    pressing = cup.force - pull  # what is left to keep the rim on the surface
    peel = np.linalg.norm(torque - twist * axis) / cup.radius
    slip = np.hypot(np.linalg.norm(force + pull * axis), twist / cup.radius)
    return cup.holds_on_contact or bool(peel <= pressing and slip <= cup.friction * pressing)


def add_suction(spec: mujoco.MjSpec, tool_body: str, item_names: list[str]) -> None:
    for name in item_names:
        spec.add_equality(
            name=f"suction_{name}",
            type=mujoco.mjtEq.mjEQ_WELD,
            objtype=mujoco.mjtObj.mjOBJ_BODY,
            name1=tool_body,
            name2=name,
            active=False,
            solref=(0.01, 1),
            solimp=(0.99, 0.99, 0.001, 0.5, 2),
        )


class Suction:
    """The cup in a running simulation. The site is at its tip, with z out of the cup."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, site: str, cup: Cup) -> None:
        self.model, self.data, self.cup = model, data, cup
        self.on = False
        self.held: int | None = None
        self._site = model.site(site).id
        self._tool = int(model.site_bodyid[self._site])
        self._welds = {
            body: model.equality(f"suction_{model.body(body).name}").id for body in item_bodies(model)
        }
        self._load, self._load_time = np.zeros((2, 3)), 0.0

    @property
    def holding(self) -> bool:
        return self.held is not None

    def update(self) -> None:
        """Call after each step, or each few."""
        if self.held is None:
            if self.on:
                self._try_to_seal()
        elif not (self.on and self._bears_load(self.held)):
            self.release()

    def attach(self, body: int) -> None:
        data, weld = self.data, self._welds[body]
        inverse, relative = np.empty(4), np.empty(4)
        mujoco.mju_negQuat(inverse, data.xquat[self._tool])
        mujoco.mju_mulQuat(relative, inverse, data.xquat[body])
        # The weld is a little soft, so it must give where the rubber does: at the tip.
        in_item, in_tool = (
            (self._tip()[0] - data.xpos[b]) @ data.xmat[b].reshape(3, 3) for b in (body, self._tool)
        )
        self.model.eq_data[weld, :11] = [*in_item, *in_tool, *relative, 0.1]
        data.eq_active[weld] = True
        self.held, self._load, self._load_time = body, np.zeros((2, 3)), data.time

    def release(self) -> None:
        if self.held is not None:
            self.data.eq_active[self._welds[self.held]] = False
        self.held = None

    def _tip(self) -> tuple[Vector, Vector]:
        return self.data.site_xpos[self._site], self.data.site_xmat[self._site][2::3].copy()

    def _try_to_seal(self) -> None:
        tip, axis = self._tip()
        inside = 0.01  # rays start inside the cup, in case it is pressed into the surface
        touch = feel(self.model, self.data, self.cup, tip - inside * axis, axis, self._tool)
        if touch.seals and touch.body in self._welds and touch.distance <= inside + _DRAWS_IN:
            self.attach(touch.body)

    def _bears_load(self, body: int) -> bool:
        model, data = self.model, self.data
        ours = (data.efc_type == int(mujoco.mjtConstraint.mjCNSTR_EQUALITY)) & (
            data.efc_id == self._welds[body]
        )
        generalised = np.zeros(model.nv)
        mujoco.mj_mulJacTVec(model, data, generalised, data.efc_force * ours)
        first = model.body_dofadr[body]
        force, torque = generalised[first : first + 3], np.empty(3)
        tip, axis = self._tip()
        mujoco.mju_cross(torque, data.xpos[body] - tip, force)
        torque += data.xmat[body].reshape(3, 3) @ generalised[first + 3 : first + 6]
        elapsed, self._load_time = data.time - self._load_time, data.time
        self._load += min(elapsed / _LOAD_LAG, 1) * (np.array([force, torque]) - self._load)
        return bears(self.cup, self._load[0], self._load[1], axis)
