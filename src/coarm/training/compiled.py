"""The compiled loop: rounds of a JAX task and a learner, for one agent or for many with their mixing."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import equinox as eqx
import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import PyTree

from coarm.arm.arrays import Array
from coarm.compiling import compile_ahead, jit, new_key
from coarm.consensus.exchange import Consensus, consensus_error
from coarm.learn.protocol import Learner, LearnerState, ModelLearner
from coarm.tasks.protocol import Task
from coarm.training.members import all_finite, row_of, stacked, team_row
from coarm.training.rollout import trial
from coarm.training.rounds import Surroundings, experience_round, horizon, model_round, new_surroundings
from coarm.training.settings import TaskSettings

_CHECK_STREAM = 2**31  # no agent has this number


class CompiledDriver:
    """With `consensus`, there is one task for each agent, and every array gains a leading axis of agents.

    Without, it is the one agent numbered `agent`. Checks play `exam` with the same episodes each time.
    A list of states gives each agent a start of its own.
    """

    def __init__(
        self,
        tasks: Sequence[Task],
        exam: Task,
        learner: Learner | ModelLearner,
        state: LearnerState | list[LearnerState],
        settings: TaskSettings,
        consensus: Consensus | None = None,
        agent: int = 0,
    ) -> None:
        self.learner, self.settings, self.consensus = learner, settings, consensus
        self.steps_per_round = settings.arms_per_agent * horizon(learner)
        hindsight = settings.hindsight > 0 and not isinstance(learner, ModelLearner)
        around = new_surroundings(tasks[0], settings.arms_per_agent, horizon(learner), hindsight)

        # A task's arrays are arguments, so that one compiled program serves every cell.
        arrays = [eqx.filter(task, eqx.is_array) for task in tasks]
        self._task_form = eqx.filter(tasks[0], eqx.is_array, inverse=True)
        self._exam, self._exam_form = eqx.partition(exam, eqx.is_array)
        if consensus:
            self._each: Callable[..., Any] = jax.vmap
            self._given = self._placed((stacked(arrays), np.arange(len(tasks))))
            states = state if isinstance(state, list) else [state] * len(tasks)
            self.restore(stacked([(own, around) for own in states]))
        else:
            self._each = lambda function: function
            self._given = self._placed((arrays[0], np.array(agent)))
            self.restore((state, around))

        self.seed = np.uint32(settings.seed)
        self._advance = jit(self._rounds, donate_argnums=0)
        self._check = compile_ahead(self._trial, self._exam, self._own(self.state.weights, 0), self.seed)

    def advance(self, start: int, stop: int) -> None:
        self.state, self._around = self._advance(self.snapshot(), self._given, self.seed, start, stop)

    def is_finite(self) -> bool:
        return all_finite(self.state.weights)

    def check(self) -> dict[str, float]:
        if not self.consensus:
            return self.check_agent(0)
        rows = [self.check_agent(agent) for agent in range(self.consensus.graph.agents)]
        weights = self.state.weights
        parts = weights.items() if self.settings.start_apart else ()
        return team_row(rows, weights) | {
            f"{name}_consensus_error": consensus_error(it) for name, it in parts
        }

    def snapshot(self) -> PyTree:
        return self.state, self._around

    def restore(self, snapshot: PyTree) -> None:
        self.state, self._around = self._placed(jax.tree.map(np.array, snapshot))

    def policy(self) -> PyTree:
        return self.learner.policy(self.weights())

    def weights(self) -> PyTree:
        return self._own(self.state.weights, 0)

    def _rounds(self, carry: tuple, given: tuple, seed: Array, start: Array, stop: Array) -> tuple:
        def one_round(number: Array, carry: tuple) -> tuple:
            state, around = self._each(functools.partial(self._agent_round, seed, number))(*given, *carry)
            return self._mixed(state, number), around

        return jax.lax.fori_loop(start, stop, one_round, carry)

    def _agent_round(
        self,
        seed: Array,
        number: Array,
        arrays: PyTree,
        agent: Array,
        state: LearnerState,
        around: Surroundings,
    ) -> tuple[LearnerState, Surroundings]:
        task = eqx.combine(arrays, self._task_form)
        key = new_key(seed, agent, number)
        if isinstance(self.learner, ModelLearner):
            return model_round(task, self.learner, state, around, key)
        return experience_round(task, self.learner, self.settings.hindsight, state, around, key)

    def _mixed(self, state: LearnerState, number: Array) -> LearnerState:
        if not (consensus := self.consensus):
            return state
        messages = jax.vmap(consensus.rule.message)(state)
        exchange = functools.partial(consensus.mix_all, exchange=number // consensus.every)
        if consensus.every == 1:
            return jax.vmap(consensus.rule.take_in)(state, exchange(messages))
        due = (number + 1) % consensus.every == 0
        return jax.vmap(consensus.rule.take_in)(
            state, jax.lax.cond(due, exchange, lambda same: same, messages)
        )

    def _trial(self, arrays: PyTree, weights: PyTree, seed: Array) -> dict[str, Array]:
        key = new_key(seed, _CHECK_STREAM)
        exam = eqx.combine(arrays, self._exam_form)
        return trial(exam, self.learner.policy(weights), key, self.settings.check_episodes)

    def check_agent(self, agent: int) -> dict[str, float]:
        result = jax.device_get(self._check(self._exam, self._own(self.state.weights, agent), self.seed))
        return {
            "success_rate": float(result["success"].mean()),
            "mean_return": float(result["return"].mean()),
            "median_error": float(np.median(result["error"])),
        }

    def _own(self, weights: PyTree, agent: int) -> PyTree:
        return row_of(weights, agent) if self.consensus else jax.tree.map(np.array, weights)

    def _placed(self, tree: PyTree) -> PyTree:
        """Agents are spread evenly over as many devices as divide them."""
        agents, devices = self.consensus.graph.agents if self.consensus else 1, jax.local_devices()
        count = max(count for count in range(1, len(devices) + 1) if agents % count == 0)
        if count == 1:
            return jax.device_put(tree)
        return jax.device_put(
            tree, NamedSharding(Mesh(devices[:count], ("agents",)), PartitionSpec("agents"))
        )
