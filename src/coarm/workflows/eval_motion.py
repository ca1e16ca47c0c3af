"""Measuring motion in MuJoCo: a policy beside its baselines, on the same episodes."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, get_args

import jax
import numpy as np

from coarm.arm.spline import DECISION_PERIOD
from coarm.control.motion import exam
from coarm.control.motion.baselines import Baseline, baseline_pilots
from coarm.control.motion.scores import Judge, Judged
from coarm.control.motion.tracking import Tracker, tuned_baseline
from coarm.errors import InputError, import_extra, unknown_name
from coarm.files import writing_whole
from coarm.progress import progress_bar
from coarm.tasks.follow.courses import SECONDS
from coarm.tasks.reach.episodes import EPISODE_STEPS
from coarm.workflows.eval_reach import write_traces
from coarm.workflows.motion_summary import POLICY, Exam, MotionEvaluation, summarise_motion
from coarm.workflows.reach_policy import ReachPolicy

FOLLOW_TOLERANCE = 0.005


class Measured(NamedTuple):
    summary: MotionEvaluation
    judged: Judged
    succeeded: np.ndarray
    sample: exam.Flown  # the first batch


def compare(
    policy: ReachPolicy, wanted: Exam, baselines: Sequence[Baseline] = (), trace: Path | None = None
) -> dict[str, Measured]:
    """The policy's result comes first, and its summary holds the others'."""
    _require_baselines(baselines, wanted)
    cell, routed = policy.cell, policy.is_routed
    course = (exam.goal_after_goal if routed else exam.from_home)(cell, wanted.goals)
    decisions = round(SECONDS / DECISION_PERIOD) if wanted.goal_speed is not None else None
    decisions = decisions or (exam.episode_decisions(cell) if routed else EPISODE_STEPS)

    def episodes(name: Any) -> Iterator[exam.Flown]:
        if wanted.goal_speed is not None:
            tracker = policy.tracker() if name == POLICY else Tracker(cell, tuned_baseline())
            return exam.moving_episodes(cell, tracker, wanted.goal_speed, wanted.episodes, wanted.seed)
        pilot_for = policy.pilot_for() if name == POLICY else baseline_pilots(name, cell, wanted.seed)
        return exam.fixed_episodes(cell, pilot_for, course, wanted.episodes, wanted.seed, decisions)

    judge = Judge(cell, wanted.tolerance, wanted.tilt_deg, oriented=routed)
    results = {
        name: measure_motion(name, episodes, judge, wanted, decisions, trace if name == POLICY else None)
        for name in dict.fromkeys((POLICY, *baselines))
    }
    own, planner = results[POLICY], results.get("rrt-connect")
    solved = own.succeeded[~planner.judged.motion.gave_up] if planner else ()
    summary = replace(
        own.summary,
        success_rate_of_solved=float(np.mean(solved)) if len(solved) else None,
        baselines={name: results[name].summary for name in baselines},
    )
    return results | {POLICY: own._replace(summary=summary)}


def measure_motion(
    name: str,
    episodes: Callable[[str], Iterator[exam.Flown]],
    judge: Judge,
    wanted: Exam,
    decisions: int,
    trace: Path | None = None,
) -> Measured:
    batches, done = [], 0
    with (
        progress_bar(f"Evaluating {name} in MuJoCo", wanted.episodes) as show,
        writing_whole(trace) if trace else contextlib.nullcontext() as file,
    ):
        for flown in episodes(name):
            if not done:
                sample = flown
            if file:
                write_traces(file, flown.episodes, done)
            batches.append(judge(flown))
            show(done := done + len(flown.starts), "")
    judged = jax.tree.map(lambda *parts: np.concatenate(parts), *batches)
    succeeded = judged.scores.successes(wanted.tolerance, wanted.tilt_deg)
    summary = summarise_motion(judge.cell, judged, succeeded, wanted, decisions * DECISION_PERIOD)
    return Measured(summary, judged, succeeded, sample)


def _require_baselines(names: Sequence[str], wanted: Exam) -> None:
    for name in names:
        if name not in (known := get_args(Baseline)):
            raise unknown_name("baseline", name, known)
        if name != "diff-ik":
            if wanted.goal_speed is not None:
                raise InputError(
                    f"{name} plans for a goal that stands still. Give --baseline diff-ik, or --fixed."
                )
            import_extra("ompl", "plan")
