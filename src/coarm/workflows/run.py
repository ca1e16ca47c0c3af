"""`coarm run`."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from coarm.cell.cell import Cell
from coarm.cell.loading import load_cell
from coarm.control.aim import Aim
from coarm.control.motion.route_reacher import RouteReacher
from coarm.control.reacher import IkReacher, PolicyReacher, Reacher, require_same_arm
from coarm.errors import InputError
from coarm.runs.folder import Run
from coarm.workflows.reach_goals import goal_rows, poses_of
from coarm.workflows.result import Result
from coarm.workflows.run_goals import run_goals

if TYPE_CHECKING:
    from coarm.workflows.reach_policy import ReachPolicy

ABOVE = 0.06


def run(
    run: Path,
    /,
    *,
    robot: str | None = None,
    goal: tuple[tuple[float, float, float], ...] = (),
    goals: Path | None = None,
    direction: tuple[float, float, float] | None = None,
    turn_deg: float | None = None,
    marker: int | None = None,
    follow: bool = False,
    seconds: float | None = None,
    above: float | None = None,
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
        goal: X Y Z in the controller's base frame. Repeat it for several.
        goals: A CSV file of goals, with the columns x,y,z, and if you like dx,dy,dz and turn_deg.
        direction: DX DY DZ along which the tool points at each goal, within 45 degrees of down.
        turn_deg: The tool's turn about that direction. At 0, its x axis lies along the base's.
        marker: In place of a goal: see this marker, reach above it, check that the arm hides it, go home.
        follow: Stay above the marker as it moves, until it leaves the workspace
        seconds: or this time is up. Left out: 20.
        above: How far above the marker. Left out: 0.06, or 0.25 with --follow.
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
    oriented = direction is not None or turn_deg is not None
    if (follow and (marker is None or grip or place or twin or home)) or (seconds is not None and not follow):
        raise InputError("--follow goes with --marker and --seconds, and not with --grip, --twin or --home.")
    if above is not None and marker is None:
        raise InputError("--above goes with --marker. To stop above a goal, add that height to its Z.")
    if oriented and not (len(goal) or goals):
        raise InputError("--direction and --turn-deg go with --goal or --goals.")
    present = trained.cell() if cell is None else load_cell(cell)
    options = {"speed": speed, "yes": yes, "step": step, "out": out}
    if trained.kind == "pick":
        from coarm.workflows.run_pick import run_pick

        if len(goal) or goals or marker is not None or grip or twin or ik or home:
            raise InputError(
                f"{run}: is a pick run. Leave out goals, --marker, --grip, --twin, --ik and --home."
            )
        return run_pick(trained, present, robot, place, objects, seed, **options)
    if objects is not None or seed is not None:
        raise InputError(f"--objects and --seed go with a pick run, and {run} is a {trained.kind} run.")
    require_same_arm(trained.cell(), present)
    if twin and ik:
        raise InputError("give --twin or --ik, not both: --ik uses no policy.")
    from coarm.workflows.reach_policy import ReachPolicy  # slow to import, and a refusal should be quick

    policy = ReachPolicy.open(trained, present)
    if twin and policy.is_routed:
        raise InputError("leave out --twin: a route is planned whole, so the twin would command the same.")
    reacher_for = functools.partial(choose_reacher, policy, twin=twin, ik=ik)
    if marker is not None and not (len(goal) or goals):
        from coarm.workflows.run_follow import run_follow
        from coarm.workflows.run_marker import run_marker

        if follow:
            return run_follow(marker, policy, robot, above, seconds, ik, **options)
        above = ABOVE if above is None else above
        return run_marker(marker, present, reacher_for, robot, above, grip, place, **options)
    if marker is not None or grip or place is not None:
        raise InputError("give --marker or goals, not both. --grip and --place go with --marker.")
    rows = goal_rows(goal, goals, direction, turn_deg, may_be_none=home)
    points = poses_of(present, rows, str(goals or "--goal"), policy.is_routed or ik) if len(rows) else rows
    return run_goals(points, home, present, reacher_for, robot, **options)


def choose_reacher(policy: "ReachPolicy", cell: Cell, twin: bool = False, ik: bool = False) -> Reacher:
    aim = Aim(policy.settings.tolerance, policy.settings.tilt_deg)
    if ik:
        return IkReacher(aim)
    if policy.is_routed:
        return RouteReacher(policy.in_cell(cell).router(), aim)
    return PolicyReacher(policy.network, policy.trained, cell, aim, twin)
