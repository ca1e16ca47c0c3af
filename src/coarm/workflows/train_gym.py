"""`coarm train gym`."""

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Unpack

import numpy as np
from jaxtyping import PyTree

from coarm.compiling import jit
from coarm.errors import InputError
from coarm.learn.protocol import Learner, ModelLearner
from coarm.progress import progress_bar
from coarm.tasks.gym import episode_returns, make_environment
from coarm.training.gym import GymDriver, Programs
from coarm.training.settings import GymSettings
from coarm.workflows.result import PYTHON_ONLY, Result
from coarm.workflows.stepwise import Stepwise
from coarm.workflows.train_options import TrainOptions
from coarm.workflows.training import Trained

EPISODES = 20
_SIDE_BY_SIDE = 20


@dataclass(frozen=True)
class GymEvaluation(Result):
    env: str
    episodes: int
    mean_return: float
    return_deviation: float

    def __str__(self) -> str:
        return (
            f"{self.env}: mean return {self.mean_return:.1f} over {self.episodes:,} new episodes "
            f"(standard deviation {self.return_deviation:.1f})."
        )


@dataclass(frozen=True)
class TrainedGym(Trained, GymEvaluation):
    steps_per_agent: int
    target: float | None

    @property
    def fell_short(self) -> bool:
        return self.target is not None and self.mean_return < self.target

    def __str__(self) -> str:
        verdict = f" That MISSED the target of {self.target:g}." if self.fell_short else ""
        return (
            f"{GymEvaluation.__str__(self)}{verdict}\n"
            f"Trained for {self.steps_per_agent:,} steps an agent; {self.seconds:.1f} s in all.\n"
            f"Run folder: {self.run}\nReport: {self.run / 'report.html'}"
        )


def train_gym(
    env_id: str | None = None,
    /,
    *,
    algo: Literal["sac", "ddpg"] | None = None,
    steps: int | None = None,
    arms_per_agent: int | None = None,
    from_: Path | None = None,
    learner: Annotated[Learner | None, PYTHON_ONLY] = None,
    **options: Unpack[TrainOptions],
) -> TrainedGym:
    """Train on any Gymnasium environment with continuous actions.

    Args:
        env_id: Such as Pendulum-v1, or my_module:MyEnv-v0 to import your module first.
        algo: sac by default.
        steps: Environment steps for each agent. 20,000 by default.
        arms_per_agent: Copies of the environment that each agent steps side by side.
        from_: Start from the weights of this run.
        learner: A learner of your own, or one of coarm's with other settings.
    """
    if env_id is None and not (options.get("resume") or options.get("config")):
        raise InputError("name the environment, as in: coarm train gym Pendulum-v1")
    if isinstance(learner, ModelLearner):
        raise InputError(
            "this learner differentiates through its task, which a Gymnasium environment cannot do."
        )
    flags = {"env": env_id, "algo": algo, "steps": steps, "arms_per_agent": arms_per_agent}
    training = Stepwise("gym", GymSettings, options, flags, learner, from_)
    settings = training.settings
    with make_environment(trusted(settings.env, env_id)) as env:
        training.prepare(env.observation_space.shape[0], env.action_space.shape[0])  # type: ignore[index]
    run = training.start()

    programs, state = Programs(training.learner), training.state
    driver, progress = training.train(
        run, training.schedule, lambda k: GymDriver(programs, state, settings, k)
    )
    training.save_weights(run, driver)
    summary = measure_gym(settings.env, driver.policy(), EPISODES, settings.seed)
    result = TrainedGym(
        **vars(summary),
        **training.outcome(run, progress),
        steps_per_agent=int(progress.metrics[-1]["steps"]),
        target=settings.until,
    )
    training.finish(run, progress, result, ["mean_return"], "Each check plays the same ten episodes.")
    return result


def trusted(env_id: str, typed: str | None) -> str:
    """Gymnasium imports the module before a colon, and a name from a file must not run code."""
    if ":" in env_id and env_id != typed:
        raise InputError(
            f"the settings name {env_id}, which imports a module. If you trust it, give it yourself."
        )
    return env_id


def measure_gym(env_id: str, policy: PyTree, episodes: int, seed: int) -> GymEvaluation:
    seeds = np.random.default_rng([seed, 2]).integers(2**31, size=episodes)
    act, returns = jit(lambda seen: policy(seen)), []
    with contextlib.ExitStack() as stack, progress_bar("Evaluating", episodes) as show:
        envs = [stack.enter_context(make_environment(env_id)) for _ in range(min(episodes, _SIDE_BY_SIDE))]
        for batch in np.split(seeds, range(len(envs), episodes, len(envs))):
            returns += episode_returns(envs[: len(batch)], act, batch).tolist()
            show(len(returns), "")
    return GymEvaluation(env_id, episodes, float(np.mean(returns)), float(np.std(returns)))
