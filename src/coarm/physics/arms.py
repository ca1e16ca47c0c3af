"""Many servoed arms in MuJoCo, each a little unlike the one that its controller expects."""

from typing import NamedTuple

import mujoco
import mujoco.batch
import numpy as np
from jaxtyping import Bool, Float

from coarm.arm.arrays import Array
from coarm.arm.models import JOINT_NAMES
from coarm.cell.cell import Cell
from coarm.physics.model import TIMESTEP, cell_spec, servo_gains

JOINT_NOISE = 3e-5  # radians, one standard deviation


class Mismatch(NamedTuple):
    """How each arm differs from the model. One row an arm."""

    delay: Float[Array, "arms"]  # seconds from a target to the servo
    lag: Float[Array, "arms"]  # the servo's time constant
    mass_scale: Float[Array, "arms 6"]
    load: Float[Array, "arms"]  # kg at the tool that the controller does not know of

    @classmethod
    def draw(cls, random: np.random.Generator, arms: int) -> "Mismatch":
        """From the ranges of the standard evaluation."""
        return cls(
            delay=random.uniform(0.02, 0.08, arms),
            lag=random.uniform(0.01, 0.05, arms),
            mass_scale=random.uniform(0.9, 1.1, (arms, 6)),
            load=random.uniform(0, 0.5, arms),
        )

    @classmethod
    def exact(cls, delay: float, lag: float) -> "Mismatch":
        """One arm with the model's own masses."""
        return cls(np.array([delay]), np.array([lag]), np.ones((1, 6)), np.zeros(1))


class Motion(NamedTuple):
    """What the arms did, after each servo step."""

    joints: Float[Array, "arms steps 6"]
    tool_position: Float[Array, "arms steps 3"]
    tool_axis: Float[Array, "arms steps 3"]
    touching: Bool[Array, "arms steps"]


class Arms:
    """`model` may be a `cell_spec` that has been added to and compiled."""

    def __init__(
        self,
        cell: Cell,
        starts: Float[Array, "arms 6"],
        mismatch: Mismatch,
        model: mujoco.MjModel | None = None,
    ) -> None:
        self.model = model or cell_spec(cell).compile()
        self.batch = mujoco.batch.Batch(self.model, len(starts), nthread=0 if len(starts) > 1 else 1)
        self._apply(cell, mismatch)
        self.batch.bind("qpos")[:, :6] = starts
        self._delay_steps = np.round(mismatch.delay / TIMESTEP).astype(int)
        self._on_the_way = np.repeat(np.asarray(starts, float)[:, None], self._delay_steps.max(), axis=1)

    @property
    def joints(self) -> Float[Array, "arms 6"]:
        return self.batch.bind("qpos")[:, :6].copy()

    def follow(self, targets: Float[Array, "arms steps 6"]) -> Motion:
        """Send each arm one target for each servo step of `TIMESTEP` seconds."""
        steps, waiting = targets.shape[1], self._on_the_way.shape[1]
        line = np.concatenate([self._on_the_way, targets], axis=1)
        due = np.arange(steps) + waiting - self._delay_steps[:, None]
        self._on_the_way = line[:, steps:]
        controls = line[np.arange(len(line))[:, None], due]
        record = self.batch.rollout(steps, controls, record=("qpos", "sensordata"))
        sensed = record["sensordata"]
        return Motion(record["qpos"][..., :6], sensed[..., 1:4], sensed[..., 4:7], sensed[..., 0] > 0)

    def _apply(self, cell: Cell, mismatch: Mismatch) -> None:
        bodies = [self.model.body(name).id for name in (*JOINT_NAMES, "tool")]
        declared = self.model.body_mass[bodies]
        masses = np.column_stack([declared[:6] * mismatch.mass_scale, declared[6] + mismatch.load])
        self.batch.expand("body_mass")[:, bodies] = masses
        self.batch.expand("body_inertia")[:, bodies] *= (masses / declared)[..., None]
        # The controller holds up only the mass that it knows of.
        self.batch.expand("body_gravcomp")[:, bodies] = declared / masses
        self.batch.expand("actuator_biasprm")[:, :6, :3] = servo_gains(cell, mismatch.lag)
        self.batch.set_const()
