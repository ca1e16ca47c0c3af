"""One reach decision: what the policy wants, as the limiter allows it."""

from collections.abc import Callable

import equinox as eqx
from jaxtyping import Bool, Float

from coarm.arm.arrays import Array
from coarm.arm.limiter import Limiter
from coarm.cell.cell import Cell
from coarm.tasks.reach.observation import observe


class ReachController(eqx.Module):
    """Its methods are pure JAX functions of one arm, to `jit` or `vmap`."""

    policy: Callable[[Array], Array]
    limiter: Limiter  # of the present cell
    home: Float[Array, "6"]  # of the cell in training, like the next
    speed: Float[Array, "6"]

    def __init__(self, policy: Callable[[Array], Array], trained: Cell, present: Cell | None = None) -> None:
        present = present or trained
        self.policy, self.limiter = policy, present.limiter
        self.home, self.speed = trained.home, trained.limiter.limits.speed

    def propose(
        self, plan: Float[Array, "knots 6"], measured: Float[Array, "6"], goal: Float[Array, "3"]
    ) -> Float[Array, "6"]:
        """The joint speeds that the policy wants. `plan` is the one whose segment has just run."""
        observation = observe(self.limiter.kinematics, self.home, self.speed, plan[1:4], measured, goal)
        return self.speed * self.policy(observation)

    def decide(
        self, plan: Float[Array, "knots 6"], measured: Float[Array, "6"], goal: Float[Array, "3"]
    ) -> tuple[Float[Array, "knots 6"], Bool[Array, ""]]:
        return self.limiter.decide(plan, self.propose(plan, measured, goal))
