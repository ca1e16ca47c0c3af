"""What every robot and every gripper offers, whatever stands behind it."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from jaxtyping import Float

from coarm.robots.state import Identity, State

Plan = Float[np.ndarray, "knots 6"]


class Steps(NamedTuple):
    """A row for each servo step."""

    times: Float[np.ndarray, "steps"]  # since the robot was engaged
    measured: Float[np.ndarray, "steps 6"]
    commanded: Float[np.ndarray, "steps 6"]


Recorder = Callable[[Steps], None]


class Gripper(Protocol):
    """No fault and no `close` ever lets go of an object: only `release` does."""

    def activate(self) -> None:
        """Get ready. Fingers may move, unless the gripper is ready already."""

    def grip(self) -> None:
        """Start to grip, and return at once."""

    def release(self) -> None:
        """Let go, and return once it has."""

    def holding(self) -> bool:
        """Whether it detects an object. Quick enough to ask at every decision."""

    def close(self) -> None: ...


class Robot(Protocol):
    """Connecting only reads. After `engage`, each decision is a `wait` and then a `send`.

    Once anything has stopped the robot, it stays stopped, and these methods raise `RobotStopped`.
    """

    identity: Identity
    missed_cycles: int  # controller cycles that got no new target while the arm moved
    late_decisions: int  # plans that came too late, so that the arm began to brake

    def read(self) -> State:
        """The latest state, without waiting."""

    def gripper(self) -> Gripper | None:
        """The cell's gripper, if its tool is one."""

    def engage(self, record: Recorder) -> None:
        """Take control, and hold the arm where it is."""

    def wait(self) -> tuple[State, Plan]:
        """Block until a decision is due. The plan is the one that the next must continue."""

    def send(self, plan: Plan) -> None:
        """A plan that comes too late is dropped, and the arm goes on with the stop of the one before."""

    def stop(self, reason: str) -> None:
        """Refuse all further plans. Safe to call from a signal handler."""

    def close(self) -> None:
        """Let the arm come to rest, and give up control."""


def advanced(plan: Plan, periods: int) -> Plan:
    """What is left of a plan after some decision periods with no new one."""
    return plan[np.minimum(np.arange(len(plan)) + periods, len(plan) - 1)]


def is_at_rest(plan: Plan) -> bool:
    return bool(np.ptp(plan, axis=0).max() <= 5e-7)
