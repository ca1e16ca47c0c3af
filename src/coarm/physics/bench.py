"""Objects on a table, and a suction tool with no arm behind it. The origin is the middle of the floor."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import mujoco
import numpy as np

from coarm.physics.items import Item
from coarm.physics.pile import ITEM_PREFIX, Poses, add_pile, add_tote, bring_back, item_bodies, take_away
from coarm.physics.suction import Cup, Suction, Touch, Vector, add_suction, feel

KNOCK = 0.01  # moving another object further than this is a collision
OVERTRAVEL = 0.02  # how far past the expected surface the cup goes before it gives up
_APPROACH = 0.3
_LIFT, _LIFT_SECONDS = 0.12, 0.5
_PARKED = (0.0, 0.0, 5.0)
_AT_REST = 0.01
_RESTS_ON = 0.3  # the upward part of a contact's normal


@dataclass(frozen=True)
class Outcome:
    sealed: bool
    lifted: bool
    collided: bool
    off_centre: float  # level distance from the target's centre of mass; infinite with no target

    @property
    def centred(self) -> bool:
        return self.off_centre < 0.015


class Bench:
    def __init__(
        self,
        items: Sequence[Item],
        poses: Poses,
        cup: Cup,
        size: Sequence[float],
        tote_height: float = 0.0,
        colour: Sequence[float] = (0.5, 0.5, 0.5),
    ) -> None:
        self.items, self.cup, self.size = items, cup, np.array(size)
        spec = mujoco.MjSpec()
        spec.option.timestep = 0.005
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        spec.option.tolerance = 1e-5
        spec.default.geom.solref = (0.01, 1)
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), rgba=(*colour, 1))
        if tote_height:
            add_tote(spec, (0, 0, 0), size, tote_height, colour)
        add_pile(spec, items, poses)
        tool = spec.worldbody.add_body(name="tool", mocap=True, pos=_PARKED)
        tool.add_site(name="tip")
        # Each part reaches back along the whole approach, so one test finds all that it would sweep.
        for radius, start in ((cup.radius, 0), (cup.body_radius, cup.stem)):
            span = (0, 0, -start, 0, 0, -_APPROACH)
            tool.add_geom(
                type=mujoco.mjtGeom.mjGEOM_CYLINDER,
                size=(radius, 0, 0),
                fromto=span,
                contype=0,
                conaffinity=0,
            )
        add_suction(spec, "tool", [f"{ITEM_PREFIX}{index}" for index in range(len(items))])
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        self.remaining = item_bodies(self.model)
        self._tool = self.model.body("tool").id
        self._suction = Suction(self.model, self.data, "tip", cup)
        self._pour()

    def inside(self, point: Vector) -> bool:
        return bool((np.abs(point[:2]) <= self.size / 2).all())

    def touch(self, position: Vector, normal: Vector) -> Touch:
        """What the cup would meet on its way to `position`, with nothing moved."""
        return feel(self.model, self.data, self.cup, position + _APPROACH * normal, -normal, self._tool)

    def obstructed(self, tip: Vector, normal: Vector, target: int) -> bool:
        """Whether the tool would touch anything but `target` as it presses its cup down at `tip`."""
        mujoco.mju_quatZ2Vec(self.data.mocap_quat[0], -normal)
        self._move_tool(tip - self.cup.give * normal)
        touches = self._tool_touches_other_than(target)
        self._move_tool(np.array(_PARKED))
        return touches

    def attempt(self, position: Vector, normal: Vector) -> Outcome:
        """Come in along the normal until the cup touches, then lift straight up and take the object away."""
        touch = self.touch(position, normal)
        target, tip, off_centre = self._met(touch, position, normal)
        collided, lifted = self.obstructed(tip, normal, target), False
        sealed = bool(target) and touch.seals and (self.cup.holds_on_contact or not collided)
        if sealed:
            others = [body for body in self.remaining if body != target]
            before = self.data.xipos[others]
            lifted, collided = self._lift(target, tip), collided or self._tool_touches_other_than(target)
            if lifted:
                self.remaining.remove(target)
                take_away(self.model, self.data, target)
            self._settle()
            collided |= bool((np.linalg.norm(self.data.xipos[others] - before, axis=1) > KNOCK).any())
        self._move_tool(np.array(_PARKED))
        return Outcome(sealed, lifted, collided, off_centre)

    def try_seals(self, picks: Sequence[tuple[Vector, Vector]]) -> list[Outcome]:
        """Touch with the cup, and leave all as it lies. What bears another object counts as colliding."""
        mujoco.mj_collision(self.model, self.data)
        pairs, upwards = self.model.geom_bodyid[self.data.contact.geom], self.data.contact.frame[:, 2]
        # A contact's normal points from its first geom to its second.
        lower = np.where(upwards > 0, pairs[:, 0], pairs[:, 1])
        bearers = lower[(pairs > 0).all(axis=1) & (np.abs(upwards) > _RESTS_ON)]
        outcomes = []
        for position, normal in picks:
            touch = self.touch(position, normal)
            target, _, off_centre = self._met(touch, position, normal)
            outcomes.append(Outcome(bool(target) and touch.seals, False, target in bearers, off_centre))
        return outcomes

    def put_back(self, body: int, spot: Vector, yaw: float) -> None:
        """Drop an object that was taken away, upright, from just above a spot."""
        pose = [*spot[:2], spot[2] + 0.01, np.cos(yaw / 2), 0, 0, np.sin(yaw / 2)]
        bring_back(self.model, self.data, body, pose)
        self.remaining.append(body)
        self._settle()

    @contextlib.contextmanager
    def undone(self) -> Iterator[None]:
        """Whatever is tried inside is taken back."""
        model, data = self.model, self.data
        arrays = (
            data.qpos,
            data.qvel,
            data.qacc_warmstart,
            model.geom_contype,
            model.geom_conaffinity,
            model.dof_damping,
        )
        copies, remaining = [array.copy() for array in arrays], list(self.remaining)
        yield
        for array, copy in zip(arrays, copies, strict=True):
            array[:] = copy
        self.remaining = remaining
        mujoco.mj_kinematics(model, data)

    def _met(self, touch: Touch, position: Vector, normal: Vector) -> tuple[int, Vector, float]:
        """The target or 0, where the tip stops, and how far that is from the target's centre."""
        tip = position + max(_APPROACH - touch.distance, -OVERTRAVEL) * normal
        target = touch.body if touch.distance <= _APPROACH + OVERTRAVEL else 0
        return target, tip, float(np.linalg.norm((tip - self.data.xipos[target])[:2])) if target else np.inf

    def _move_tool(self, tip: Vector) -> None:
        self.data.mocap_pos[0] = tip
        mujoco.mj_kinematics(self.model, self.data)

    def _tool_touches_other_than(self, target: int) -> bool:
        bodies = self.model.geom_bodyid
        others = np.flatnonzero((bodies == 0) | np.isin(bodies, [b for b in self.remaining if b != target]))
        return any(
            mujoco.mj_geomDistance(self.model, self.data, part, other, 0.001, None) < 0
            for part in np.flatnonzero(bodies == self._tool)
            for other in others
        )

    def _lift(self, target: int, tip: Vector) -> bool:
        self._move_tool(tip)
        self._suction.on = True
        self._suction.attach(target)
        progress = np.linspace(0, 1, round(_LIFT_SECONDS / self.model.opt.timestep))
        for step, height in enumerate(_LIFT * (1 - np.cos(np.pi * progress)) / 2):
            self.data.mocap_pos[0, 2] = tip[2] + height
            mujoco.mj_step(self.model, self.data)
            if step % 2:
                self._suction.update()
            if not self._suction.holding:
                return False
        self._suction.release()
        return True

    def _pour(self) -> None:
        """Drag lets the objects down gently, so that they pile up instead of scattering."""
        self.model.dof_damping[:] = np.outer(
            self.model.body_mass[self.remaining], [20] * 3 + [0.02] * 3
        ).ravel()
        self._settle(most_seconds=1.0)
        self.model.dof_damping[:] = 0
        self._settle()

    def _settle(self, most_seconds: float = 3.0) -> None:
        speeds = self.data.qvel.reshape(-1, 6)
        moving = self.model.body_dofadr[self.remaining] // 6
        for _ in range(round(most_seconds / self.model.opt.timestep / 10)):
            mujoco.mj_step(self.model, self.data, 10)
            # Turning counts at the rim of an object, some 3 cm out.
            if (np.abs(speeds[moving]) * [1, 1, 1, 0.03, 0.03, 0.03] < _AT_REST / 2).all():
                break
        mujoco.mj_kinematics(self.model, self.data)
