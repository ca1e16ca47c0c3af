"""`coarm eval` of a reach run: from its options to the right exam."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jaxtyping import PyTree

from coarm.cell.loading import choose_cell
from coarm.cell.reachability import require_reachable_workspace
from coarm.control.motion.baselines import Baseline
from coarm.control.reach import ReachController
from coarm.errors import InputError, require_range
from coarm.files import require_new
from coarm.runs.folder import Run
from coarm.tasks.follow.courses import SPEED
from coarm.tasks.reach.task import require_tolerances
from coarm.workflows.eval_motion import FOLLOW_TOLERANCE, compare
from coarm.workflows.eval_reach import Decisions, ReachEvaluation, measure
from coarm.workflows.motion_summary import POLICY, Exam
from coarm.workflows.reach_goals import poses_of, read_goals
from coarm.workflows.reach_policy import ReachPolicy

MAX_TRACED_EPISODES = 10_000  # about 5 GB


def examine_reach(
    run: Run,
    like: PyTree,
    seed: int,
    *,
    episodes: int | None,
    goals: Path | None,
    trace: Path | None,
    cell: Path | None,
    tolerance: float | None,
    tilt_deg: float | None,
    report: Path | None,
    baseline: Sequence[Baseline] | None,
    goal_speed: float | None,
    fixed: bool | None,
) -> ReachEvaluation:
    policy = ReachPolicy.open(run, None if cell is None else choose_cell(cell=cell), like)
    goal_speed = _goal_speed(policy, goal_speed, bool(fixed or goals))
    usual = policy.settings.tolerance if goal_speed is None else FOLLOW_TOLERANCE
    tolerance = usual if tolerance is None else tolerance
    tilt_deg = policy.settings.tilt_deg if tilt_deg is None else tilt_deg
    require_tolerances(tolerance, tilt_deg)
    poses = None
    if goals is None:
        require_reachable_workspace(policy.cell, str(cell or run.path))
    elif episodes is not None:
        raise InputError("give --goals or --episodes, not both: each row of goals is one episode.")
    else:
        poses = poses_of(policy.cell, read_goals(goals), str(goals), policy.is_routed)
    count = (episodes or 1000) if poses is None else len(poses)
    for output in filter(None, (trace, report)):
        require_new(Path(output))
    if trace:
        require_range("with --trace, the number of episodes", count, 1, MAX_TRACED_EPISODES)

    wanted, trace = Exam(count, seed, tolerance, tilt_deg, poses, goal_speed), Path(trace) if trace else None
    baselines: Any = [baseline] if isinstance(baseline, str) else baseline or ()
    if policy.is_routed or baselines:
        measured = compare(policy, wanted, baselines, trace)
        summary: ReachEvaluation = measured[POLICY].summary
        if report:
            from coarm.report.motion import motion_parts

            _write(report, run, summary, motion_parts(policy.cell, measured))
        return summary

    controller = ReachController(policy.network, policy.trained, policy.cell)
    points = None if poses is None else poses[:, :3, 3]
    summary, scores, succeeded, sample = measure(
        policy.cell, Decisions(controller).of(controller), tolerance, tilt_deg, count, seed, points, trace
    )
    if report:
        from coarm.report.reach import reach_parts

        _write(report, run, summary, reach_parts(policy.cell, scores, succeeded, sample, tolerance))
    return summary


def _goal_speed(policy: ReachPolicy, speed: float | None, fixed: bool) -> float | None:
    if speed is None:
        return SPEED if policy.can_follow and not fixed else None
    if fixed:
        raise InputError("--goal-speed is for goals that move. Leave out --fixed and --goals.")
    require_range("--goal-speed, in m/s,", speed, 0, 0.5)
    policy.predictor()  # says how to train one
    return speed


def _write(report: Path, run: Run, summary: ReachEvaluation, parts: list) -> None:
    from coarm.report.page import write_page

    write_page(Path(report), str(run.path), ReachEvaluation.__str__(summary), parts)
