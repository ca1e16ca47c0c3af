"""What the drivers need of a learner. All but `init` are pure JAX functions."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeVar, runtime_checkable

from jaxtyping import Float, PyTree

from coarm.arm.arrays import Array

Outcome = TypeVar("Outcome")
Act = Callable[[Array, Array], Array]  # (observations, key) -> actions


class Spaces(NamedTuple):
    observation_size: int
    action_size: int
    rounds: int  # how many calls of `update` the run will make, for schedules and buffers


class Steps(NamedTuple):
    """Experience, one row a step. Actions run from -1 to 1."""

    observation: Float[Array, "steps observation"]
    action: Float[Array, "steps action"]
    reward: Float[Array, "steps"]
    next_observation: Float[Array, "steps observation"]
    terminated: Float[Array, "steps"]  # 1 where nothing follows; running out of time does not count


class LearnerState(NamedTuple):
    """Every leaf is an array. Consensus mixes `weights` and `moments`; `private` never leaves its agent."""

    weights: dict[str, PyTree]
    moments: PyTree
    private: PyTree


class Learner(Protocol):
    """Learns from experience alone, so it works on any task or environment."""

    def init(self, seed: int, spaces: Spaces) -> LearnerState: ...

    def act(self, state: LearnerState, observations: Array, key: Array) -> Array:
        """Actions to learn from, one for each row."""

    def update(self, state: LearnerState, steps: Steps, key: Array) -> LearnerState:
        """Take in the newest step of each arm, and learn."""

    def policy(self, weights: dict[str, PyTree]) -> Callable[[Array], Array]:
        """What has been learned: a callable pytree from observations to actions, with no exploration."""


@runtime_checkable
class ModelLearner(Protocol):
    """Learns by differentiating through the task, so it needs a JAX task."""

    @property
    def horizon(self) -> int: ...

    def init(self, seed: int, spaces: Spaces) -> LearnerState: ...

    def update_through(
        self, state: LearnerState, rollout: Callable[[Act], tuple[Array, Outcome]]
    ) -> tuple[LearnerState, Outcome]:
        """`rollout` plays `horizon` steps. It returns their mean reward, and an outcome to hand back."""

    def policy(self, weights: dict[str, PyTree]) -> Callable[[Array], Array]: ...
