"""`coarm eval`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from jaxtyping import PyTree

from coarm.control.motion.baselines import Baseline
from coarm.control.thesis_loops import Loop
from coarm.errors import InputError, require_range, require_seed
from coarm.runs.folder import Run
from coarm.training.settings import GymSettings
from coarm.workflows.eval_preset import eval_preset, is_preset_run
from coarm.workflows.examine_reach import examine_reach
from coarm.workflows.result import PYTHON_ONLY, Result
from coarm.workflows.train_gym import measure_gym, trusted

MAX_EPISODES = 1_000_000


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
    baseline: tuple[Baseline, ...] = (),
    goal_speed: float | None = None,
    fixed: bool = False,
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
        goals: Reach: a CSV file with columns x,y,z, one episode a row, in place of random goals. For a
            policy that starts anywhere, also dx,dy,dz for the direction, and turn_deg.
        trace: Reach: write every servo step to this CSV file.
        cell: Use this cell, not the run's own.
        tolerance: Reach: judge by these metres, not the run's.
        tilt_deg: Reach: judge by these degrees, not the run's.
        report: Reach and pick: write an HTML report to this file.
        baseline: Reach: also measure this on the same episodes. Repeat it for several.
        goal_speed: A run trained with --moving: goals move at this speed, not at 0.25 m/s.
        fixed: Such a run: goals stand still, and are known exactly.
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
    given: dict[str, Any] = dict(locals()) | {"baseline": baseline or None, "fixed": fixed or None}
    trained = Run.open(run)
    require_seed(seed)
    if episodes is not None:
        require_range("--episodes", episodes, 1, MAX_EPISODES)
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
    names = ("episodes", "goals", "trace", "cell", "tolerance", "tilt_deg", "report")
    names += ("baseline", "goal_speed", "fixed")
    _only(trained, given, *names)
    return examine_reach(trained, like, seed, **{name: given[name] for name in names})


def _only(trained: Run, given: dict[str, Any], *usable: str) -> None:
    for name, value in given.items():
        if value is not None and name not in ("run", "seed", "like", *usable):
            kind = "reach preset's" if is_preset_run(trained) else trained.kind
            raise InputError(f"--{name.replace('_', '-')} does not apply to {trained.path}, a {kind} run.")
