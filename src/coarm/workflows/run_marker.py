"""`coarm run --marker`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coarm.cell.cell import Cell
from coarm.cell.reachability import describe, require_goals
from coarm.control.camera_guards import cell_with_box
from coarm.control.camera_lookout import Lookout, lookout_for
from coarm.control.marker_carry import Carry
from coarm.control.marker_job import MarkerJob, MarkerProgress, onto_line_of_sight
from coarm.control.marker_sighting import Sighting, is_in_view, sight_marker
from coarm.control.reacher import Reacher
from coarm.control.session import Session, open_session
from coarm.errors import CoarmError, InputError, require_range
from coarm.robots.cameras.scenery import CameraScenery, Marked, sample_marker
from coarm.robots.connect import SIM
from coarm.vision.poses import format_point
from coarm.workflows.moved import Moved, conclude, rehearsing

_UNMOVED = 0.005


@dataclass(frozen=True, kw_only=True)
class MarkerRun(Moved):
    marker: int
    position: np.ndarray | None
    """Of the marker, in the base frame. `error_mm` is measured from the goal above it."""
    hidden: bool | None
    placed: bool

    def __str__(self) -> str:
        lines = (
            [] if self.position is None else [f"Marker {self.marker} is at {format_point(self.position, 4)}."]
        )
        lines += ["The arm hid it from the camera."] * bool(self.hidden) + [
            "Its box was put down."
        ] * self.placed
        return "\n".join([*lines, super().__str__()])


def run_marker(
    marker: int,
    cell: Cell,
    reacher_for: Callable[[Cell], Reacher],
    robot: str | None,
    above: float,
    grip: bool,
    place: Sequence[float] | None,
    **session_options: Any,
) -> MarkerRun:
    require_range("--above, in metres,", above, 0.02, 0.5)
    _require_grip_options(cell, grip, place)
    is_sim = (robot or cell.robot.address) == SIM
    stand_ins = [CameraScenery(cell, [sample_marker(cell, marker, on_box=grip)])] if is_sim else []
    progress, seen = MarkerProgress(), None
    with (
        open_session(robot, cell, scenery=stand_ins, **session_options) as session,
        session.noting_a_stop(),
        lookout_for(session.robot, session.cell, stand_ins) as lookout,
    ):
        seen = sight_marker(lookout, marker, session.robot.read().joints)
        job = _plan(lookout, seen, above, place, reacher_for)
        mover = session.start(_rehearse(session, job, seen), grips=grip)
        # The question may have waited for minutes, with someone at the table.
        again = sight_marker(lookout, marker, mover.state.joints)
        if np.linalg.norm(again.position - seen.position) > _UNMOVED:
            raise CoarmError(f"marker {marker} has been moved since it was seen. Run the command again.")
        # A camera on the wrist comes along, so the arm never hides anything from it.
        watches = lookout.pose.mount == "fixed"
        job.do(mover, progress, (lambda: is_in_view(lookout, marker)) if watches else None)
    return MarkerRun(
        **vars(conclude(session, progress.outcomes, session.stop_reason or progress.fault)),
        marker=marker,
        position=None if seen is None else seen.position,
        hidden=progress.hidden,
        placed=progress.placed,
    )


def _require_grip_options(cell: Cell, grip: bool, place: Sequence[float] | None) -> None:
    if grip != (place is not None):
        raise InputError("--grip and --place X Y Z go together: say where to put the box down.")
    if grip and cell.tool.kind == "none":
        raise InputError("--grip needs a gripper: set tool.kind to epick, 2f-85 or vacuum in the cell.")
    low, high = (*cell.workspace.min[:2], cell.table.height), cell.workspace.max
    if place is not None and not (
        np.shape(place) == (3,) and (np.greater_equal(place, low) & np.less_equal(place, high)).all()
    ):
        raise InputError(
            f"--place must be X Y Z from {describe(np.array(low))} to {describe(np.array(high))}."
        )


def _plan(
    lookout: Lookout,
    seen: Sighting,
    above: float,
    place: Sequence[float] | None,
    reacher_for: Callable[[Cell], Reacher],
) -> MarkerJob:
    cell, camera = lookout.cell, lookout.pose
    # The box's size is unknown. It is taken to be at most twice as wide as its marker.
    around_box, goal = cell_with_box(cell, seen.position, seen.size), seen.position + np.array([0, 0, above])
    require_goals(around_box, goal[None], f"{above:g} m above marker {seen.id}")
    carry = None if place is None else Carry(cell, seen.pose, seen.size, np.array(place))
    sidestep = (
        onto_line_of_sight(around_box, seen.position, goal, camera.matrix[:3, 3])
        if camera.mount == "fixed"
        else None
    )
    return MarkerJob(goal, around_box, reacher_for(around_box), carry, sidestep)


def _rehearse(session: Session, job: MarkerJob, seen: Sighting) -> str:
    """What the arm will do, in words."""
    cell, progress = session.cell, MarkerProgress()
    x, y, z = seen.position
    box = Marked(0, x, y, z - cell.table.height, np.arctan2(*seen.pose[1::-1, 0]))
    with rehearsing():
        session.rehearse(
            lambda mover: job.do(mover, progress), [CameraScenery(cell, [box])] if job.carry else []
        )
    (outcome,) = progress.outcomes
    if session.robot.identity.real and (progress.fault or not outcome.reached):
        missed = f"the arm ended {outcome.error_mm:.1f} mm from the goal. Train for this cell, or use --ik."
        raise CoarmError(f"nothing has moved, since in the twin {progress.fault or missed}")
    carrying = f", put its box down at {describe(job.carry.place.round(4))}" if job.carry else ""
    hiding = "" if job.in_the_way is None else ", step towards the camera and back"
    return f"reach {describe(job.goal.round(4))}, above marker {seen.id}{hiding}{carrying}, then go home."
