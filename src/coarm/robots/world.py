"""One arm in MuJoCo, a servo step at a time. `sim`, the twin and the emulator all stand on this."""

import threading
from collections import deque
from collections.abc import Sequence

import mujoco
import numpy as np

from coarm.cell.cell import Cell
from coarm.physics.model import TIMESTEP, cell_spec, servo_gains

DELAY = 0.03  # seconds from a target to the servo, with the time that a decision waits for its turn
LAG = 0.03  # the servo's time constant
PUSH_LIMIT = 50.0  # newtons against a loose object that count as a collision


class Scenery:
    """Something added to the world, such as objects, markers or suction. Override what you need."""

    def furnish(self, spec: mujoco.MjSpec) -> None:
        """Add to the cell before it is compiled."""

    def attach(self, world: "World") -> None:
        """Called once, when `world.model` and `world.data` exist."""

    def after_step(self, world: "World") -> None:
        """Called after each step, with `world.lock` held."""


class World:
    """A gripper sets `gripping`. Scenery that can be picked up answers in `sealed`."""

    def __init__(
        self,
        cell: Cell,
        start: np.ndarray | None = None,
        scenery: Sequence[Scenery] = (),
        delay: float = DELAY,
        lag: float = LAG,
    ) -> None:
        self.cell, self.scenery = cell, scenery
        self.lock = threading.Lock()  # hold it to read `data` from another thread
        self.gripping = self.sealed = False
        self.force = np.zeros(3)
        self.collision: str | None = None

        spec = cell_spec(cell)
        for part in scenery:
            part.furnish(spec)
        self.model = spec.compile()
        self.set_lag(lag)
        self.data = mujoco.MjData(self.model)
        self._arm_bodies = self.model.body_rootid == self.model.body("base").id
        self._arm_geoms = self._arm_bodies[self.model.geom_bodyid]
        self._solid_geoms = self._arm_geoms | (self.model.body_weldid[self.model.geom_bodyid] == 0)
        self._on_the_way: deque[np.ndarray] = deque(maxlen=round(delay / TIMESTEP) + 1)
        self.put(cell.home if start is None else start)
        for part in scenery:
            part.attach(self)

    @property
    def joints(self) -> np.ndarray:
        return self.data.qpos[:6].copy()

    @property
    def holding(self) -> bool:
        return self.gripping and self.sealed

    def set_lag(self, lag: float) -> None:
        self.model.actuator_biasprm[:6, :3] = servo_gains(self.cell, lag)

    def put(self, joints: np.ndarray) -> None:
        """Stand the arm at these joints, at rest."""
        with self.lock:
            self.data.qpos[:6], self.data.qvel[:6], self.data.ctrl[:6] = joints, 0, joints
            self._on_the_way.clear()
            self._on_the_way.append(self.joints)
            mujoco.mj_forward(self.model, self.data)

    def step(self, target: np.ndarray) -> None:
        """Advance by `TIMESTEP`."""
        with self.lock:
            self._on_the_way.append(target)
            self.data.ctrl[:6] = self._on_the_way[0]
            mujoco.mj_step(self.model, self.data)
            self._feel()
            for part in self.scenery:
                part.after_step(self)

    def _feel(self) -> None:
        self.force, self.collision = np.zeros(3), None
        if not self.data.nefc:
            return
        mujoco.mj_rnePostConstraint(self.model, self.data)
        self.force = self.data.cfrc_ext[self._arm_bodies, 3:].sum(axis=0)
        pairs = self.data.contact.geom
        hits = self._arm_geoms[pairs].any(axis=1) & self._solid_geoms[pairs].all(axis=1)
        if hits.any():
            first, second = (self.model.geom(geom).name or "scenery" for geom in pairs[hits.argmax()])
            self.collision = f"contact between {first} and {second}"
        elif (push := np.linalg.norm(self.force)) > PUSH_LIMIT:
            self.collision = f"a push of {push:.0f} N"
