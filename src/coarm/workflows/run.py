"""`coarm run`."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from coarm.cell.cell import Cell
from coarm.cell.loading import load_cell
from coarm.cell.reachability import describe, require_goals
from coarm.control.mover import Mover
from coarm.control.paths import PathBlocked
from coarm.control.reacher import Aim, IkReacher, Outcome, PolicyReacher, Reacher, require_same_arm
from coarm.control.session import Session, open_session
from coarm.errors import CoarmError, InputError
from coarm.runs.folder import Run
from coarm.tables import read_columns
from coarm.workflows.moved import conclude
from coarm.workflows.result import Result

MAX_GOALS = 1000


def run(
    run: Path,
    /,
    *,
    robot: str | None = None,
    goal: tuple[tuple[float, float, float], ...] = (),
    goals: Path | None = None,
    marker: int | None = None,
    above: float = 0.06,
    grip: bool = False,
    place: tuple[float, float, float] | None = None,
    objects: Literal["cubes", "mixed", "novel"] | None = None,
    seed: int | None = None,
    cell: Path | None = None,
    speed: float | None = None,
    twin: bool = False,
    ik: bool = False,
    home: bool = False,
    step: bool = False,
    yes: bool = False,
    out: Path | None = None,
) -> Result:
    """Run a trained policy on a robot: check it, rehearse in the twin, ask, then move.

    coarm is not a safety-rated system. Read docs/real-arm.md before the first run on a real arm.
    A pick policy takes no goal: it clears the cell's pick area.

    Args:
        run: The folder that `coarm train` made.
        robot: sim, ur://HOST, ros2:// or ros2://NAMESPACE. Left out: the cell's robot.address.
        goal: X Y Z in the controller's base frame. Repeat it for several: the arm goes home between them.
        goals: A CSV file of goals, with the columns x,y,z.
        marker: In place of a goal: see this marker, reach above it, check that the arm hides it, go home.
        above: How far above the marker.
        grip: Also pick up the box that the marker is on,
        place: and let go of it with the tool at X Y Z, or where it touches down on the way. A pick
            policy takes all objects there.
        objects: For a pick policy in sim: the heap to clear. Left out: the kind that it was trained on.
        seed: Chooses that heap.
        cell: The cell as it is now. Left out: the one that the policy was trained in.
        speed: A fraction of the cell's limits. Left out, a real arm moves at 0.25, and its tool at
            0.25 m/s at most.
        twin: Let the policy drive the MuJoCo twin, and the arm follow it without feedback.
        ik: Move by inverse kinematics and not by the policy, as a baseline.
        home: Return home at the end. Without a goal, only go home.
        step: Ask before each move.
        yes: Do not ask before the arm starts. Every check still runs.
        out: A new folder for the trace and the report. Left out: one in runs/.
    """
    trained = Run.open(run)
    present = trained.cell() if cell is None else load_cell(cell)
    if trained.kind == "pick":
        from coarm.workflows.run_pick import run_pick

        if len(goal) or goals or marker is not None or grip or twin or ik or home:
            raise InputError(
                f"{run}: is a pick run. Leave out goals, --marker, --grip, --twin, --ik and --home."
            )
        return run_pick(
            trained, present, robot, place, objects, seed, speed=speed, yes=yes, step=step, out=out
        )
    if objects is not None or seed is not None:
        raise InputError(f"--objects and --seed go with a pick run, and {run} is a {trained.kind} run.")
    require_same_arm(trained.cell(), present)
    if twin and ik:
        raise InputError("give --twin or --ik, not both: --ik uses no policy.")
    trained.require_kind("reach")
    if marker is not None and not (len(goal) or goals):
        from coarm.workflows.run_marker import run_marker

        reacher_for = functools.partial(choose_reacher, trained, twin=twin, ik=ik)
        return run_marker(
            marker, present, reacher_for, robot, above, grip, place, speed=speed, yes=yes, step=step, out=out
        )
    if marker is not None or grip or place is not None:
        raise InputError("give --marker or goals, not both. --grip and --place go with --marker.")
    points = _goals(present, goal, goals, may_be_none=home)

    outcomes: list[Outcome] = []
    stop_reason = None
    with open_session(robot, present, speed=speed, yes=yes, step=step, out=out) as session:
        try:
            reacher = choose_reacher(trained, session.cell, twin=twin, ik=ik)
            intent = _rehearse(session, reacher, points, home)
            _visit(session.start(intent), reacher, points, home, outcomes)
        except InputError:
            raise
        except CoarmError as stop:
            stop_reason = str(stop)
            session.robot.stop(stop_reason)
    return conclude(session, outcomes, stop_reason)


def choose_reacher(trained: Run, cell: Cell, twin: bool = False, ik: bool = False) -> Reacher:
    from coarm.training.settings import ReachSettings  # slow to import, and a refusal should be quick

    settings = trained.settings(ReachSettings)
    aim = Aim(settings.tolerance, settings.tilt_deg)
    return IkReacher(aim) if ik else PolicyReacher(trained.policy(), trained.cell(), cell, aim, twin)


def _goals(cell: Cell, given: Sequence, file: Path | None, may_be_none: bool) -> np.ndarray:
    try:
        points = np.array(given, float, ndmin=2) if len(given) else np.empty((0, 3))
    except ValueError:
        points = np.empty(0)
    if points.shape[1:] != (3,):
        raise InputError("--goal takes three numbers: X Y Z.")
    if file is not None:
        if len(points):
            raise InputError("give --goal or --goals, not both.")
        points = read_columns(file, ("x", "y", "z"))
    if len(points) > MAX_GOALS:
        raise InputError(f"there are {len(points):,} goals, and one run takes {MAX_GOALS:,} at most.")
    if len(points):
        require_goals(cell, points, str(file or "--goal"))
    elif not may_be_none:
        raise InputError("say where to go: --goal X Y Z, --goals CSV, --marker ID or --home.")
    return points


def _visit(mover: Mover, reacher: Reacher, goals: np.ndarray, home: bool, outcomes: list[Outcome]) -> None:
    for index, goal in enumerate(goals):
        if index:
            mover.go_home()
        outcomes.append(reacher.reach(mover, goal))
    if home:
        mover.go_home()


def _rehearse(session: Session, reacher: Reacher, goals: np.ndarray, home: bool) -> str:
    """What the arm will do, in words."""
    outcomes: list[Outcome] = []
    try:
        session.rehearse(lambda mover: _visit(mover, reacher, goals, home, outcomes))
    except PathBlocked as error:
        raise InputError(f"nothing has moved, since in the twin {error} Jog the arm nearer home.") from error
    missed = [outcome for outcome in outcomes if not outcome.reached]
    if missed and session.robot.identity.real:
        raise CoarmError(
            f"nothing has moved, since the twin ended {missed[0].error_mm:.1f} mm and "
            f"{missed[0].tilt_deg:.1f} degrees from the goal {describe(missed[0].goal)}. "
            "Train for this cell, or use --ik."
        )
    assert session.rehearsal is not None
    names = [move.name for move in session.rehearsal.moves]
    listed = names if len(names) <= 8 else [*names[:7], f"make {len(names) - 7} more moves"]
    seconds = session.rehearsal.seconds
    return f"{', then '.join(listed)}.\nIn the twin that took {seconds:.0f} s, with no contact."
