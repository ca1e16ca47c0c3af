"""`coarm eval`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from jaxtyping import PyTree

from coarm.cell.loading import choose_cell
from coarm.cell.reachability import require_goals, require_reachable_workspace
from coarm.control.reach import ReachController
from coarm.control.thesis_loops import Loop
from coarm.errors import InputError, require_range
from coarm.files import require_new
from coarm.runs.folder import Run
from coarm.tables import read_columns
from coarm.training.settings import GymSettings, ReachSettings
from coarm.workflows.eval_preset import eval_preset, is_preset_run
from coarm.workflows.eval_reach import Decisions, ReachEvaluation, measure
from coarm.workflows.result import PYTHON_ONLY, Result
from coarm.workflows.train_gym import measure_gym, trusted

MAX_EPISODES = 1_000_000
MAX_TRACED_EPISODES = 10_000  # about 5 GB


def eval(
    run: Path,
    /,
    *,
    episodes: int | None = None,
    goals: Path | None = None,
    trace: Path | None = None,
    cell: Path | None = None,
    tolerance: float | None = None,
    tilt_deg: float | None = None,
    report: Path | None = None,
    loop: Loop | None = None,
    attempts: int | None = None,
    objects: Literal["cubes", "mixed", "novel"] | None = None,
    scene: Literal["heap", "stacked", "half-stacked"] | None = None,
    cube_side: float | None = None,
    camera: Literal["standard", "other"] | None = None,
    calibration_error: float | None = None,
    env: str | None = None,
    seed: int = 0,
    like: Annotated[PyTree, PYTHON_ONLY] = None,
) -> Result:
    """Measure a trained policy on episodes that it has not seen: reach and pick in MuJoCo.

    Args:
        run: The run folder.
        episodes: How many. 1,000 for reach and 100 for gym by default.
        goals: Reach: a CSV file with columns x,y,z, one episode a row, in place of random goals.
        trace: Reach: write every servo step to this CSV file.
        cell: Use this cell, not the run's own.
        tolerance: Reach: judge by these metres, not the run's.
        tilt_deg: Reach: judge by these degrees, not the run's.
        report: Reach and pick: write an HTML report to this file.
        loop: A reach preset: the arm follows a twin (the default), the policy sees the arm, the training
            model runs alone, or inverse kinematics takes the policy's place.
        attempts: Pick: play whole scenes until there are this many attempts. 500 by default.
        objects: Pick: by default the kind that it was trained on. No training sees novel ones.
        scene: Pick: how the objects lie. A heap by default.
        cube_side: Pick: cubes of this side, not 0.05.
        camera: Pick: other is 1280x720, with distortion and a separate depth lens, tilted by 15 degrees.
        calibration_error: Pick: the camera is this far from where the policy believes it to be.
        env: Gym: the run's environment, which you must give again if its name imports a module.
        seed: Chooses the episodes.
        like: For a learner of your own whose policy is not a dense network: any policy of the same form.
    """
    trained = Run.open(run)
    require_range("--seed", seed, 0, 2**31 - 1)
    if episodes is not None:
        require_range("--episodes", episodes, 1, MAX_EPISODES)
    given = locals().copy()
    if trained.kind == "gym":
        _only(trained, given, "episodes", "env")
        name = trusted(env or trained.settings(GymSettings).env, env)
        return measure_gym(name, trained.policy(like), episodes or 100, seed)
    if trained.kind == "pick":
        from coarm.workflows.eval_pick import eval_pick

        names: tuple[str, ...] = (
            "attempts",
            "objects",
            "scene",
            "cube_side",
            "camera",
            "calibration_error",
            "cell",
            "report",
        )
        _only(trained, given, *names)
        return eval_pick(trained, seed=seed, **{name: given[name] for name in names})
    trained.require_kind("reach")
    if is_preset_run(trained):
        names = ("episodes", "loop", "cell", "report")
        _only(trained, given, *names)
        return eval_preset(trained, trained.policy(like), seed=seed, **{name: given[name] for name in names})
    _only(trained, given, "episodes", "goals", "trace", "cell", "tolerance", "tilt_deg", "report")
    return _reach(
        trained, trained.policy(like), episodes, goals, trace, cell, tolerance, tilt_deg, report, seed
    )


def _only(trained: Run, given: dict[str, Any], *usable: str) -> None:
    for name, value in given.items():
        if value is not None and name not in ("run", "trained", "seed", "like", *usable):
            kind = "reach preset's" if is_preset_run(trained) else trained.kind
            raise InputError(f"--{name.replace('_', '-')} does not apply to {trained.path}, a {kind} run.")


def _reach(
    run: Run,
    policy: PyTree,
    episodes: int | None,
    goals_file: Path | None,
    trace: Path | None,
    cell_file: Path | None,
    tolerance: float | None,
    tilt_deg: float | None,
    report: Path | None,
    seed: int,
) -> ReachEvaluation:
    settings, trained = run.settings(ReachSettings), run.cell()
    tolerance = settings.tolerance if tolerance is None else tolerance
    tilt_deg = settings.tilt_deg if tilt_deg is None else tilt_deg
    require_range("--tolerance", tolerance, 1e-5, 1)
    require_range("--tilt-deg", tilt_deg, 1e-3, 180)
    cell = trained if cell_file is None else choose_cell(cell=cell_file)
    goals = None
    if goals_file is None:
        require_reachable_workspace(cell, str(cell_file or run.path))
    elif episodes is not None:
        raise InputError("give --goals or --episodes, not both: each row of goals is one episode.")
    else:
        goals = read_columns(goals_file, ("x", "y", "z"))
        require_goals(cell, goals, str(goals_file))
    count = (episodes or 1000) if goals is None else len(goals)
    for output in filter(None, (trace, report)):
        require_new(Path(output))
    if trace:
        require_range("with --trace, the number of episodes", count, 1, MAX_TRACED_EPISODES)

    controller = ReachController(policy, trained, cell)
    decide = Decisions(controller).of(controller)
    summary, scores, succeeded, sample = measure(
        cell, decide, tolerance, tilt_deg, count, seed, goals, trace and Path(trace)
    )
    if report:
        from coarm.report.page import write_page
        from coarm.report.reach import reach_parts

        write_page(
            Path(report), str(run.path), str(summary), reach_parts(cell, scores, succeeded, sample, tolerance)
        )
    return summary
