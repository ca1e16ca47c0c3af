"""`coarm train reach --anywhere` and `--moving`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coarm.cell.cell import Cell
from coarm.errors import InputError
from coarm.learn.protocol import Spaces
from coarm.progress import progress_bar, say
from coarm.runs.folder import Run
from coarm.runs.policies import save_policy
from coarm.tasks.follow import fits
from coarm.tasks.follow.courses import SPEED
from coarm.tasks.follow.task import FollowTask
from coarm.tasks.protocol import Reward, weighted
from coarm.tasks.route.rewards import REWARDS
from coarm.tasks.route.task import RouteTask
from coarm.training.compiled import CompiledDriver
from coarm.training.route_settings import PredictorSettings, RouteSettings
from coarm.workflows.eval_motion import FOLLOW_TOLERANCE, compare
from coarm.workflows.motion_summary import POLICY, Exam, MotionEvaluation
from coarm.workflows.reach_policy import PREDICTOR_FILE, ReachPolicy
from coarm.workflows.stepwise import Stepwise
from coarm.workflows.train_task import prepare, train_compiled
from coarm.workflows.trained_reach import EPISODES, TrainedReach, reach_outcome

_CROSSING_SECONDS = 4.0  # a small workspace gets slower goals, which take this long to cross it


@dataclass(frozen=True)
class TrainedRoutes(TrainedReach, MotionEvaluation):
    following: Mapping[str, Any] | None  # with --moving: the figures for goals that move

    @property
    def fell_short(self) -> bool:
        lags = self.following is not None and self.following["error_mm"]["median"] > 1000 * FOLLOW_TOLERANCE
        return super().fell_short or lags

    def figures(self) -> str:
        lines = [MotionEvaluation.__str__(self)]
        if following := self.following:
            lines.append(
                f"It follows goals at {following['goal_speed']:g} m/s with an error of "
                f"{following['error_mm']['median']:.2f} mm RMS in the median episode."
            )
        return "\n".join(lines)


def train_routes(
    training: Stepwise[RouteSettings], cell: Cell, rewards: Mapping[str, Reward]
) -> TrainedRoutes:
    settings = training.settings
    terms = weighted(REWARDS, settings.rewards, rewards)
    say("Drawing starts and goals to practise on.")
    task = RouteTask(cell, terms, settings.seed)
    prepare(training, task)
    run = training.start([cell])
    network, progress = train_compiled(training, run, [task] * training.agents, task)
    if settings.moving:
        _train_predictor(run, settings.seed)

    policy = ReachPolicy(run, settings, network, cell, cell)
    fixed = Exam(EPISODES, settings.seed, settings.tolerance, settings.tilt_deg)
    measured = compare(policy, fixed)
    following = _following(policy, fixed) if settings.moving else None
    result = TrainedRoutes(
        **vars(measured[POLICY].summary), **reach_outcome(training, run, progress), following=following
    )
    parts: Sequence[Any] = []
    if not training.brief:
        from coarm.report.motion import motion_parts

        parts = motion_parts(cell, measured)
    text = "Checks on pairs whose straight line is blocked, at a few points of each route and not in MuJoCo."
    training.finish(run, progress, result, ("success_rate", "mean_return"), text, parts)
    return result


def _following(policy: ReachPolicy, fixed: Exam) -> dict[str, Any] | None:
    span = np.subtract(policy.cell.workspace.max, policy.cell.workspace.min).max()
    speed = round(float(min(SPEED, span / _CROSSING_SECONDS)), 2)
    moving = fixed._replace(episodes=EPISODES // 2, tolerance=FOLLOW_TOLERANCE, goal_speed=speed)
    try:
        return vars(compare(policy, moving)[POLICY].summary)
    except InputError as error:  # a cramped cell has no room for the exam, yet the policy is sound
        say(f"Following was not measured: {error} That is a flag of `coarm eval`.")
        return None


def _train_predictor(run: Run, seed: int) -> None:
    """It takes seconds, so it has no checkpoints: a resume does it again."""
    settings = PredictorSettings.model_validate({"seed": seed})
    rounds = settings.steps // settings.arms_per_agent
    with progress_bar("Learning to predict", rounds) as show:
        task, learner = FollowTask(seed), settings.build_learner()
        state = learner.init(seed, Spaces(fits.OBSERVATION_SIZE, fits.ACTION_SIZE, rounds))
        driver = CompiledDriver([task], task, learner, state, settings)
        for done in range(0, rounds, 100):
            driver.advance(done, stop := min(done + 100, rounds))
            show(stop, "")
    save_policy(run.path / PREDICTOR_FILE, driver.policy())
