"""Training on any JAX task: reach, or a user's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

import jax
from jaxtyping import PyTree

from coarm.compiling import new_key
from coarm.errors import InputError
from coarm.learn.protocol import Learner, ModelLearner
from coarm.runs.folder import Progress, Run
from coarm.tasks.protocol import Task
from coarm.training.compiled import CompiledDriver
from coarm.training.settings import TaskSettings
from coarm.workflows.stepwise import Stepwise
from coarm.workflows.train_options import TrainOptions
from coarm.workflows.training import Trained


@dataclass(frozen=True)
class TrainedTask(Trained):
    model_success_rate: float  # on the task itself, at the last check
    mean_return: float
    steps_per_agent: int

    def __str__(self) -> str:
        return (
            f"On the task's own model: success rate {self.model_success_rate:.1%}, mean return "
            f"{self.mean_return:.1f}, after {self.steps_per_agent:,} steps.\nRun folder: {self.run}"
        )


def train_task(
    task: Task,
    /,
    *,
    algo: str | None = None,
    steps: int | None = None,
    arms_per_agent: int | None = None,
    from_: Path | None = None,
    learner: Learner | ModelLearner | None = None,
    **options: Unpack[TrainOptions],
) -> TrainedTask:
    """Train on a task of your own, in the compiled loop. The options are those of `train_reach`."""
    flags = {"algo": algo, "steps": steps, "arms_per_agent": arms_per_agent}
    training = Stepwise("task", TaskSettings, options, flags, learner, from_, own_code=["task"])
    prepare(training, task)
    run = training.start()
    _, progress = train_compiled(training, run, [task] * training.agents, task)
    last = progress.metrics[-1]
    result = TrainedTask(
        **training.outcome(run, progress),
        model_success_rate=last["success_rate"],
        mean_return=last["mean_return"],
        steps_per_agent=int(last["steps"]),
    )
    training.finish(run, progress, result, ("success_rate", "mean_return"), "Checks on the task itself.")
    return result


def prepare(training: Stepwise[Any], task: Task) -> None:
    observation = jax.eval_shape(lambda: task.observe(task.reset(new_key(0))))
    if observation.ndim != 1:
        raise InputError(f"a task's observation is one row of numbers, not of shape {observation.shape}.")
    training.prepare(observation.shape[0], task.action_size)


def train_compiled(
    training: Stepwise[Any], run: Run, tasks: Sequence[Task], exam: Task
) -> tuple[PyTree, Progress]:
    """One task for each agent."""
    learner, settings = training.learner, training.settings
    states = [training.first_state(k) if settings.start_apart else training.state for k in range(len(tasks))]
    driver, progress = training.train(
        run,
        training.schedule,
        member=lambda agent: CompiledDriver(
            [tasks[agent]], exam, learner, states[agent], settings, agent=agent
        ),
        vectorised=lambda consensus: CompiledDriver(tasks, exam, learner, states, settings, consensus),
    )
    training.save_weights(run, driver)
    return driver.policy(), progress
