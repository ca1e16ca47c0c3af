"""What the compiled loop needs of a task. Each method is a pure JAX function of one arm's state."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol, runtime_checkable

from jaxtyping import PyTree

from coarm.arm.arrays import Array
from coarm.errors import unknown_name


class Verdict(NamedTuple):
    """An episode succeeds if it never fails, and is at its goal for its last `hold_steps` steps."""

    at_goal: Array
    error: Array = 0.0  # how far off it is, for the learning curve
    failed: Array = False
    terminated: Array = False  # ends the episode early


class Reward(NamedTuple):
    """One named part of a reward: `weight * term(situation)`."""

    term: Callable[[Any], Array]
    weight: float = 1.0


class Task(Protocol):
    """Actions run from -1 to 1. A task that needs chance within an episode keeps a seed in its state."""

    @property
    def action_size(self) -> int: ...

    @property
    def episode_steps(self) -> int: ...

    @property
    def hold_steps(self) -> int: ...

    def reset(self, key: Array) -> PyTree: ...

    def step(self, state: PyTree, action: Array) -> PyTree: ...

    def observe(self, state: PyTree) -> Array: ...

    def rewards(self, state: PyTree, action: Array) -> dict[str, Array]:
        """The weighted terms, by name, for the state that the action led to."""

    def judge(self, state: PyTree) -> Verdict: ...


@runtime_checkable
class GoalTask(Task, Protocol):
    """A task that SAC and DDPG can learn in hindsight."""

    def relabel(self, state: PyTree, later: PyTree) -> PyTree:
        """The state, as if its goal had been what `later` achieved."""


def weighted(
    known: dict[str, Reward], weights: Mapping[str, float], own: Mapping[str, Reward]
) -> dict[str, Reward]:
    """A task's terms and the user's own, with the weights that the settings state."""
    terms = known | {name: term if isinstance(term, Reward) else Reward(term) for name, term in own.items()}
    for name, weight in weights.items():
        if name not in terms:
            raise unknown_name("reward term", name, terms)
        terms[name] = terms[name]._replace(weight=weight)
    return terms
